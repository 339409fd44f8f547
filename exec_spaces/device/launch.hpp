// From a kernel object to a launch. A kernel is a struct whose call operator every thread runs.
#pragma once

#include <cohort/exec_spaces/device/handle.hpp>
#include <cohort/memory_spaces/vendor/kernel.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort::detail::device {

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
