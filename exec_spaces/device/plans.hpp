// The host's choices for a launch: tiles, team sizes and memory. None depends on a kernel's type.
#pragma once

#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/team_policy.hpp>
#include <cohort/exec_spaces/device/submission.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace cohort::detail::device {

/// Divides by a number that is fixed for a launch. A GPU has no instruction for division.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint64_t divisor);

  /// Leaves the quotient in `number`, which must be below 2^63, and returns the remainder.
  COHORT_FORCEINLINE_FUNCTION std::uint64_t divide(std::uint64_t& number) const {
    const std::uint64_t dividend = number;
    const auto high = static_cast<std::uint64_t>(__uint128_t{dividend} * multiplier_ >> 64);
    number = (high + dividend) >> shift_;
    return dividend - number * divisor_;
  }

 private:
  std::uint64_t divisor_ = 1;
  std::uint64_t multiplier_ = 0;
  std::uint32_t shift_ = 0;
};

/// One dimension of a box that is cut into tiles, each with a point for every thread of a block.
struct TiledAxis {
  Axis axis;
  unsigned bits = 0;  ///< A tile spans 2^bits indices.
  Divisor tiles;
};

/// The work of one block is a stack of 2^height_bits tiles along the slowest axis.
struct Stacks {
  std::uint64_t count = 0;
  unsigned height_bits = 0;
};

/// Cuts `rank` axes, fastest first, into tiles of at most `threads` points, which it lowers to the
/// size of a tile. `hints` are the user's tile sizes, or 0.
Stacks plan_tiles(const vendor::DeviceFacts& device, TiledAxis* axes, const std::int64_t* hints,
                  int rank, unsigned& threads);

/// How one block's scratch at one level is laid out: the team's part, and then each thread's.
struct ScratchLayout {
  std::size_t per_team = 0;
  std::size_t per_thread = 0;
  std::size_t first_thread = 0;
  std::size_t thread_spacing = 0;
  std::size_t total = 0;
};

struct TeamLayout {
  int league_size = 0;
  int team_size = 1;
  unsigned vector_bits = 0;  ///< The vector length is 2^vector_bits.
  ScratchLayout scratch[2];
  char* level_1 = nullptr;  ///< The level 1 scratch of all blocks.
};

struct TeamRequest {
  int league_size;
  int team_size;  ///< 0 leaves the choice to the plan.
  int vector_length;
  std::function<ScratchRequest(int team_size)> scratch;
};

/// 0 if not even a team of one thread fits.
int largest_team(const TeamRequest& request, unsigned warp_size, vendor::KernelFacts kernel);
int recommended_team(const TeamRequest& request, unsigned warp_size, vendor::KernelFacts kernel);

/// Fails, and says what would fit, if the team or its scratch is too large. `shape` gets the most
/// blocks that can be of use.
TeamLayout plan_teams(const Submission& submission, vendor::Entry entry, const TeamRequest& request,
                      vendor::Shape& shape);

/// How many copies of a value of `bytes` bytes a reduction or scan may keep in device memory.
std::uint64_t affordable_values(std::size_t bytes);

/// The value of a reduction that does not fit registers.
struct ValueSize {
  std::size_t elements;
  std::size_t element_bytes;
  std::size_t alignment;
  bool is_on_stack;  ///< Each thread keeps its value on its stack, rather than in a slot.
};

/// Where a block keeps values to join them: in shared memory if they fit, or else in its scratch.
/// The block's total ends up at the start of its scratch. Distances are in elements.
struct ValueSlots {
  unsigned count = 0;
  unsigned shared_offset = 0;  ///< In bytes; 0 if the slots are in scratch.
  std::size_t spacing = 0;
  std::size_t scratch_per_block = 1;
};

/// A power of two up to `most`: the block size at which each thread can have a slot.
unsigned threads_for(const vendor::DeviceFacts& device, const ValueSize& size, unsigned most);

/// For blocks of `shape`, in which `lanes` threads in a row have the same value. It adds to the
/// shape's shared memory, and lowers its blocks to what scratch can hold.
ValueSlots plan_slots(const Submission& submission, vendor::Entry entry, const ValueSize& size,
                      unsigned lanes, vendor::Shape& shape);

/// Scratch for `count` values of `elements` each.
void* value_scratch(Submission& submission, std::uint64_t count, std::size_t elements,
                    std::size_t element_bytes);

}  // namespace cohort::detail::device
