#include <cohort/exec_spaces/device/plans.hpp>

#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/device/collectives.hpp>

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

namespace cohort::detail::device {
namespace {

/// The threads of a block under AUTO: small enough to fill a multiprocessor in many ways.
constexpr int auto_block_size = 128;
/// Larger sizes stop here instead of wrapping round, and no device has that much.
constexpr std::size_t too_much = std::size_t{1} << 52;

unsigned bits_to_span(std::uint64_t count) {
  return static_cast<unsigned>(std::bit_width(std::max<std::uint64_t>(count, 1) - 1));
}

std::size_t padded(std::size_t bytes) { return (std::min(bytes, too_much) + 15) / 16 * 16; }

ScratchLayout lay_out(const ScratchRequest& request, int level, int team_size) {
  ScratchLayout layout{request.per_team[level], request.per_thread[level]};
  layout.first_thread = padded(layout.per_team);
  layout.thread_spacing = padded(layout.per_thread);
  layout.total = layout.first_thread + layout.thread_spacing * static_cast<unsigned>(team_size);
  return layout;
}

/// Lanes come in powers of two within one warp. Fewer than asked for give the same results.
unsigned vector_bits(const TeamRequest& request, unsigned warp_size) {
  const unsigned length = std::min(static_cast<unsigned>(request.vector_length), warp_size);
  return static_cast<unsigned>(std::bit_width(length)) - 1;
}

bool scratch_fits(const TeamRequest& request, int team_size, vendor::KernelFacts kernel) {
  return staging_bytes + lay_out(request.scratch(team_size), 0, team_size).total <=
         kernel.shared_bytes;
}

std::size_t capped_product(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? too_much : std::min(product, too_much);
}

/// An odd number of elements, so that neighbouring slots start in different memory banks.
std::size_t shared_spacing(const ValueSize& size) { return size.elements | 1; }

std::size_t shared_slot_bytes(const ValueSize& size, unsigned count) {
  if (size.alignment > 16) return too_much;
  return capped_product(capped_product(shared_spacing(size), size.element_bytes), count);
}

}  // namespace

// Granlund and Montgomery's method.
Divisor::Divisor(std::uint64_t divisor) : divisor_(divisor), shift_(bits_to_span(divisor)) {
  const __uint128_t excess = (std::uint64_t{1} << shift_) - divisor;
  multiplier_ = static_cast<std::uint64_t>((excess << 64) / divisor + 1);
}

Stacks plan_tiles(const vendor::DeviceFacts& device, TiledAxis* axes, const std::int64_t* hints,
                  int rank, unsigned& threads) {
  unsigned spare = bits_to_span(threads);
  const auto widen = [&](int r, unsigned bits) {
    const auto extent = static_cast<std::uint64_t>(axes[r].axis.extent);
    const unsigned added = std::min({bits, spare, bits_to_span(extent) - axes[r].bits});
    axes[r].bits += added;
    spare -= added;
  };
  // Whole cache lines along the fastest axis, then neighbours for a stencil: 32 x 4 x 2.
  constexpr unsigned preferred[] = {5, 2, 1, 0};
  for (int r = 0; r != rank; ++r) {
    widen(r, hints[r] > 0 ? bits_to_span(static_cast<std::uint64_t>(hints[r]))
                          : preferred[std::min(r, 3)]);
  }
  // A hint that was meant for a CPU must not leave most of a warp idle.
  const bool is_hinted = std::all_of(hints, hints + rank, [](auto hint) { return hint > 0; });
  if (!is_hinted || threads >> spare < 64) {
    for (int r = 0; r != rank; ++r) widen(r, spare);
  }
  threads >>= spare;

  const auto tiles_along = [&](int r) {
    return pieces_of(static_cast<std::uint64_t>(axes[r].axis.extent), 1U << axes[r].bits);
  };
  std::uint64_t columns = 1;
  for (int r = 0; r + 1 != rank; ++r) {
    if (tiles_along(r) == 0) return {};
    axes[r].tiles = Divisor(tiles_along(r));
    columns *= tiles_along(r);
  }
  // Most of a light kernel's instructions go on finding its point. So if there are enough tiles to
  // fill the device anyway, a thread does that once for four points.
  const std::uint64_t layers = tiles_along(rank - 1);
  const unsigned height_bits =
      columns * layers > std::uint64_t{512} * device.multiprocessors ? 2 : 0;
  return {columns * pieces_of(layers, 1U << height_bits), height_bits};
}

int largest_team(const TeamRequest& request, unsigned warp_size, vendor::KernelFacts kernel) {
  auto size = static_cast<int>(kernel.max_threads >> vector_bits(request, warp_size));
  while (size > 0 && !scratch_fits(request, size, kernel)) --size;
  return size;
}

int recommended_team(const TeamRequest& request, unsigned warp_size, vendor::KernelFacts kernel) {
  kernel.max_threads = std::min<unsigned>(kernel.max_threads, auto_block_size);
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(largest_team(request, warp_size, kernel))));
}

TeamLayout plan_teams(const Submission& submission, vendor::Entry entry, const TeamRequest& request,
                      vendor::Shape& shape) {
  const vendor::DeviceFacts& device = submission.device();
  const vendor::KernelFacts kernel = submission.kernel(entry);
  TeamLayout layout;
  layout.league_size = request.league_size;
  layout.vector_bits = vector_bits(request, device.warp_size);
  layout.team_size = request.team_size != 0
                         ? request.team_size
                         : std::max(recommended_team(request, device.warp_size, kernel), 1);
  if (static_cast<unsigned>(layout.team_size) > kernel.max_threads >> layout.vector_bits) {
    fail(
        "the kernel \"%s\" asks for a team size of %d with %u vector lanes, but a team of it can "
        "have %u threads and lanes in all. Use AUTO, or stay within team_size_max().",
        std::string(submission.label()).c_str(), layout.team_size, 1U << layout.vector_bits,
        kernel.max_threads);
  }
  const ScratchRequest scratch = request.scratch(layout.team_size);
  for (const int level : {0, 1}) layout.scratch[level] = lay_out(scratch, level, layout.team_size);
  if (!scratch_fits(request, layout.team_size, kernel)) {
    fail(
        "the kernel \"%s\" asks for %zu bytes of level 0 scratch for each team, but this device "
        "has %zu. Move some of it to level 1.",
        std::string(submission.label()).c_str(), layout.scratch[0].total,
        kernel.shared_bytes - staging_bytes);
  }

  shape.threads = static_cast<unsigned>(layout.team_size) << layout.vector_bits;
  shape.shared_bytes = staging_bytes + layout.scratch[0].total;
  shape.blocks = std::clamp(static_cast<unsigned>(request.league_size), 1U, device.max_blocks);
  if (const std::size_t bytes = layout.scratch[1].total; bytes != 0) {
    // Each block needs level 1 scratch of its own. So there are few blocks, and each loops over
    // several league ranks.
    const std::size_t affordable = std::max<std::size_t>(device.memory_bytes / 16 / bytes, 1);
    shape.blocks = static_cast<unsigned>(std::min<std::size_t>(
        {shape.blocks, submission.resident_blocks(entry, shape), affordable}));
  }
  return layout;
}

std::uint64_t affordable_values(std::size_t bytes) {
  constexpr std::size_t budget = 128 << 20;
  return std::max<std::size_t>(budget / std::max<std::size_t>(bytes, 1), 1);
}

unsigned threads_for(const vendor::DeviceFacts& device, const ValueSize& size, unsigned most) {
  // Prefer a block that takes at most a quarter of the shared memory, so that several fit a
  // multiprocessor. Failing that, one warp may take all of it.
  const unsigned fewest = std::min(most, device.warp_size);
  for (unsigned threads = most; threads >= fewest; threads /= 2) {
    const std::size_t room = device.shared_bytes / (threads == fewest ? 1 : 4);
    if (staging_bytes + shared_slot_bytes(size, threads) <= room) return threads;
  }
  const std::uint64_t values = affordable_values(capped_product(size.elements, size.element_bytes));
  return static_cast<unsigned>(std::bit_floor(std::min<std::uint64_t>(values, most)));
}

ValueSlots plan_slots(const Submission& submission, vendor::Entry entry, const ValueSize& size,
                      unsigned lanes, vendor::Shape& shape) {
  // Keep the slots few: shared memory comes out of the L1 cache, which also serves the stacks.
  constexpr unsigned slots_for_stacks = 32;
  ValueSlots slots;
  slots.count =
      size.is_on_stack ? std::min(shape.threads / lanes, slots_for_stacks) : shape.threads;
  const std::size_t end = shape.shared_bytes + shared_slot_bytes(size, slots.count);
  if (end <= submission.kernel(entry).shared_bytes) {
    slots.shared_offset = static_cast<unsigned>(std::exchange(shape.shared_bytes, end));
    slots.spacing = shared_spacing(size);
    slots.scratch_per_block = size.elements;
  } else {
    slots.spacing = size.elements;
    slots.scratch_per_block = capped_product(size.elements, slots.count);
  }
  const std::size_t bytes = capped_product(slots.scratch_per_block, size.element_bytes);
  shape.blocks = blocks_within(shape.blocks, affordable_values(bytes));
  if (size.is_on_stack) {
    // Fill only half of each multiprocessor. More threads would cost more in making and joining
    // their values than they gain by hiding latency.
    const unsigned each =
        std::max(submission.device().threads_per_multiprocessor / 2 / shape.threads, 1U);
    shape.blocks =
        blocks_within(shape.blocks, std::uint64_t{each} * submission.device().multiprocessors);
  }
  return slots;
}

void* value_scratch(Submission& submission, std::uint64_t count, std::size_t elements,
                    std::size_t element_bytes) {
  return submission.scratch(Submission::values,
                            capped_product(capped_product(count, elements), element_bytes));
}

}  // namespace cohort::detail::device
