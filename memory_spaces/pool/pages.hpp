// The host pool's memory: anonymous mappings, resident only once touched.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/memory_spaces/pool.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <map>
#include <string_view>

namespace cohort::detail {

/// Whether one of the kernel's lists, such as "0-3" or "0,8", has more than one number.
bool lists_several(std::string_view numbers);

/// Decides which pages are huge, and which are placed anew on a NUMA node. A huge page is resident
/// as a whole, so it is used only where all of it has been written or is about to be.
class Pages {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Pages(bool has_numa_nodes) : has_numa_nodes_(has_numa_nodes) {}

  /// The functions through which a pool uses this object, which must outlive it.
  Upstream upstream();

  /// Asks for huge pages under a range that is about to be written, if it lies in a large array.
  void expect_writes(char* pointer, std::size_t bytes);

  /// Turns what the program has filled by itself into huge pages. That copies them, so it takes
  /// only a small share of the time since its last call. It is cheap when there is nothing to do.
  void promote() {
    if (next_promotion_.load() != Clock::time_point::max()) promote_if_due();
  }

 private:
  /// The large array that a range holds, or held last.
  struct Array {
    std::size_t bytes;
    Clock::time_point born;
    Clock::time_point next_look;  ///< The end of time once it has all the huge pages that it can.
    std::size_t looked_at = 0;    ///< The huge pages that the present look has passed.
    bool has_gaps = false;        ///< Whether one of those is worth another look.
    bool is_huge_inside = false;  ///< Whether only the pages at its two ends need a look.
  };

  /// An array that was freed too soon for its placement to repay its page faults.
  struct Temporary {
    std::size_t label_hash = 0;
    std::size_t bytes = 0;
  };

  void* map(std::size_t bytes);
  void unmap(char* pointer, std::size_t bytes);
  void decommit(char* pointer, std::size_t bytes);
  void begin_array(char* pointer, std::size_t bytes, std::string_view label);
  void end_array(char* pointer, std::string_view label);
  void promote_if_due();

  // These need the lock.
  std::map<char*, Array>::iterator first_past(char* pointer);
  void forget(char* pointer, std::size_t bytes);
  void look_at(char* pointer, Array& array, int page_map, Clock::time_point deadline);

  const bool has_numa_nodes_;
  ForkSafeMutex mutex_;
  std::size_t mappings_ = 0;
  std::map<char*, Array> arrays_;
  std::array<Temporary, 64> temporaries_;  ///< The latest ones, in a ring.
  std::size_t temporary_count_ = 0;

  std::atomic<Clock::time_point> next_promotion_ = Clock::time_point::max();
  Clock::time_point last_promotion_ = Clock::now();
  Clock::time_point pauses_until_ = {};
};

}  // namespace cohort::detail
