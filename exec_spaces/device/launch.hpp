// From a kernel object to a launch. A kernel is a struct whose call operator every thread runs.
#pragma once

#include <cohort/devices/kernel.hpp>
#include <cohort/exec_spaces/device/handle.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace cohort::detail::device {

/// Host memory that a kernel writes its result to, and then `stamp` to `*arrived`.
struct Mailbox {
  void* contents = nullptr;
  unsigned long long* arrived = nullptr;
  unsigned long long stamp = 0;
};

/// Words that the blocks of a grid signal each other with.
struct Signals {
  unsigned long long* counter;  ///< Zero at the start. The kernel must leave it so.
  unsigned long long* flags;    ///< None equals `stamp` at the start.
  unsigned long long stamp;
};

/// Holds an instance for one launch, so that several host threads can share its scratch.
class Launch {
 public:
  Launch(const Handle& handle, std::string_view label);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  std::string_view label() const { return label_; }
  const vendor::DeviceFacts& device() const;

  vendor::KernelFacts kernel(vendor::Entry entry) const;
  /// How many blocks of this shape the whole device holds at once; at least 1.
  unsigned resident_blocks(vendor::Entry entry, vendor::Shape shape) const;

  // Call these after copying the functor; core/patterns/device_tokens.hpp has the reason for them.

  /// `threads`, or a smaller power of two if the functor holds a UniqueToken with few values.
  unsigned fit_to_tokens(unsigned threads) const;
  /// For a kernel whose blocks cannot shrink: throws unless its `points` can do as they are.
  void require_enough_tokens(std::uint64_t points) const;

  /// Device memory for this kernel, aligned to 256 bytes.
  enum Region { values, team_scratch };
  void* scratch(Region region, std::size_t bytes) const;
  Signals signals(std::size_t flag_count) const;
  Mailbox mailbox(std::size_t bytes) const;

  /// Puts a kernel that is too large for an argument in device memory.
  const void* upload(const void* kernel, std::size_t bytes) const;

  void run(vendor::Entry entry, vendor::Shape shape, const void* argument, std::size_t bytes);

  /// Waits for the kernel to fill `mailbox`. Mail arrives sooner than a fence would return, and
  /// that is enough for a kernel that sends it last of all.
  enum class Until { mail_arrives, kernel_ends };
  void await(const Mailbox& mailbox, Until until) const;

 private:
  Instance& instance_;
  std::string_view label_;
  std::uint64_t position_ = 0;  ///< All work up to here is done once the kernel is.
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

/// What a kernel without teams is compiled for.
template <class Bounds>
struct FlatBounds {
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

template <class Kernel>
void run(Launch& launch, vendor::Entry entry, vendor::Shape shape, const Kernel& kernel) {
  if constexpr (std::is_same_v<Argument<Kernel>, Kernel>) {
    launch.run(entry, shape, &kernel, sizeof kernel);
  } else {
    const Uploaded<Kernel> argument{
        static_cast<const Kernel*>(launch.upload(&kernel, sizeof kernel))};
    launch.run(entry, shape, &argument, sizeof argument);
  }
}

/// `wanted` blocks, but at least one and at most `limit`.
inline unsigned blocks_within(std::uint64_t wanted, std::uint64_t limit) {
  const std::uint64_t blocks = wanted < limit ? wanted : limit;
  return blocks == 0 ? 1 : static_cast<unsigned>(blocks);
}

COHORT_FORCEINLINE_FUNCTION std::uint64_t global_thread_index() {
  return std::uint64_t{vendor::block_index()} * vendor::block_size() + vendor::thread_index();
}

}  // namespace cohort::detail::device
