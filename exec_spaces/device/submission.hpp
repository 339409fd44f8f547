// Sends a kernel to a stream. Here a kernel is a struct whose call operator every GPU thread runs.
//
// Each pattern goes in two steps. Its static prepare() chooses the entry point and the shape, and
// queues nothing. The result's enqueue() gives the kernel the instance's scratch and queues it, as
// often as it is called. The prepared kernel borrows the functor's Views, so their owner must
// outlive it.
#pragma once

#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/utility/copier.hpp>
#include <cohort/devices/kernel.hpp>
#include <cohort/exec_spaces/device/handle.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace cohort::detail::device {

class Recording;
struct Workspace;

/// Host memory that a kernel writes its result to, and then `stamp` to `*arrived`.
struct ResultSlot {
  void* contents = nullptr;
  unsigned long long* arrived = nullptr;
  unsigned long long stamp = 0;
};

/// Words that the blocks of a grid signal each other with. All are zero when a kernel starts, and
/// it must leave them so. That makes it right to run the same kernel again, as a graph does.
struct Signals {
  unsigned long long* finished_blocks = nullptr;
  unsigned long long* next_ticket = nullptr;
  unsigned long long* words = nullptr;
};

/// Holds an instance while one thread prepares or enqueues a kernel, so that several host threads
/// can share its scratch.
class Submission {
 public:
  Submission(const Handle& handle, std::string_view label);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission();

  std::string_view label() const { return label_; }
  const vendor::DeviceFacts& device() const;

  vendor::KernelFacts kernel(vendor::Entry entry) const;
  /// How many blocks of this shape the whole device holds at once; at least 1.
  unsigned resident_blocks(vendor::Entry entry, vendor::Shape shape) const;

  // Call these after copying the functor; core/patterns/device_tokens.hpp has the reason for them.

  /// `threads`, or a smaller power of two if the functor holds a UniqueToken with few values.
  unsigned fit_to_tokens(unsigned threads) const;
  /// For a kernel with a fixed block size. Throws if its functor holds a UniqueToken with so few
  /// values that the lanes of a warp would deadlock on `points` points.
  void require_enough_tokens(std::uint64_t points) const;

  /// Device memory for this kernel, aligned to 256 bytes.
  enum Region { values, team_scratch };
  void* scratch(Region region, std::size_t bytes);
  Signals signals(std::size_t word_count);
  ResultSlot result_slot(std::size_t bytes);

  /// Puts a kernel that is too large for an argument in device memory.
  const void* upload(const void* kernel, std::size_t bytes);

  /// Calls `enqueue`, whose grids tools then see as one kernel.
  void timed(const std::function<void()>& enqueue);

  /// Whether the kernel is to be a node of a Graph. Then record() takes the place of timed(), and
  /// the graph keeps a copy of each of `objects`.
  bool is_recorded() const { return recording_ != nullptr; }
  struct Object {
    const void* address;
    Copier copier;
  };
  void record(KernelKind kind, const std::function<void()>& enqueue,
              std::initializer_list<Object> objects);

  void run_grid(vendor::Entry entry, vendor::Shape shape, const void* argument, std::size_t bytes);

  /// Waits for the kernel to fill `slot`. Polling the slot is quicker than a fence, and is enough
  /// if sending the result is the kernel's last act. Otherwise wait until the kernel ends.
  enum class Until { result_arrives, kernel_ends };
  void await(const ResultSlot& slot, Until until) const;

 private:
  /// Whether the user is recording the stream into a graph of the vendor's.
  bool is_captured();
  /// The graph's workspace while one is being recorded, and otherwise the instance's.
  Workspace& buffers();
  /// Gives `buffer` at least `bytes`, and returns whether that took new memory.
  bool reserve(Buffer& buffer, std::size_t bytes);
  void refuse_if_captured(const char* problem, const char* remedy);

  Instance& instance_;
  std::string_view label_;
  Recording* recording_;
  std::uint64_t position_ = 0;  ///< All work up to here is done once the kernel is.
  enum class Capture { unknown, no, yes } capture_ = Capture::unknown;
};

/// A block of this size can be launched whatever registers its kernel uses.
inline constexpr unsigned safe_block_size = 256;

/// The block size of kernels that have no teams: a power of two within the user's LaunchBounds.
template <class Bounds>
inline constexpr unsigned flat_block_size = [] {
  unsigned threads = safe_block_size;
  while (Bounds::maxTperB != 0 && threads > Bounds::maxTperB) threads /= 2;
  return threads;
}();

/// The user's launch bounds or, without any, those of a block of the safe size.
template <class Bounds>
struct SafeBounds {
  static constexpr unsigned maxTperB = Bounds::maxTperB != 0 ? Bounds::maxTperB : safe_block_size;
  static constexpr unsigned minBperSM = Bounds::minBperSM;
};

/// Stands in for a kernel that is too large to be an argument.
template <class Kernel>
struct Uploaded {
  const Kernel* kernel;
  COHORT_FORCEINLINE_FUNCTION void operator()() const { (*kernel)(); }
};

template <class Kernel>
using Argument =
    std::conditional_t<sizeof(Kernel) <= vendor::max_argument_bytes, Kernel, Uploaded<Kernel>>;

template <class Kernel, class Bounds>
vendor::Entry entry_of() {
  return vendor::entry_of<Argument<Kernel>, Bounds::maxTperB, Bounds::minBperSM>();
}

/// The entry point for blocks of `threads`. HIP limits a kernel without launch bounds to the
/// registers that the largest block can have. So there, smaller blocks get a second version with
/// bounds, which may use more.
template <class Kernel, class Bounds>
vendor::Entry entry_for([[maybe_unused]] unsigned threads) {
  if constexpr (vendor::assumes_largest_block && Bounds::maxTperB == 0) {
    if (threads <= safe_block_size) return device::entry_of<Kernel, SafeBounds<Bounds>>();
  }
  return device::entry_of<Kernel, Bounds>();
}

template <class Kernel>
void run_grid(Submission& submission, vendor::Entry entry, vendor::Shape shape,
              const Kernel& kernel) {
  if constexpr (std::is_same_v<Argument<Kernel>, Kernel>) {
    submission.run_grid(entry, shape, &kernel, sizeof kernel);
  } else {
    const Uploaded<Kernel> argument{
        static_cast<const Kernel*>(submission.upload(&kernel, sizeof kernel))};
    submission.run_grid(entry, shape, &argument, sizeof argument);
  }
}

/// `wanted` blocks, but at least one and at most `limit`.
inline unsigned blocks_within(std::uint64_t wanted, std::uint64_t limit) {
  const std::uint64_t blocks = wanted < limit ? wanted : limit;
  return blocks == 0 ? 1 : static_cast<unsigned>(blocks);
}

/// How many pieces of `size` cover `total`.
COHORT_FORCEINLINE_FUNCTION std::uint64_t pieces_of(std::uint64_t total, std::uint64_t size) {
  return (total + size - 1) / size;
}

COHORT_FORCEINLINE_FUNCTION std::uint64_t global_thread_index() {
  return std::uint64_t{vendor::block_index()} * vendor::block_size() + vendor::thread_index();
}

}  // namespace cohort::detail::device
