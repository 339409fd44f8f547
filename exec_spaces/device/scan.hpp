// A scan in one pass over memory, with the same bits in every run.
//
// Blocks take tiles in order. The tiles are the leaves of a tree with 32 children to a node, and
// the block that has a node's last tile publishes that node's total. A tile's prefix is then the
// join of the left siblings of its ancestors: a fixed expression, and a wait of one step for each
// level rather than one for each tile before it.
#pragma once

#include <cohort/exec_spaces/device/reduce.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

namespace cohort::detail::device {

template <class Space, class Index, class Functor, class Adapter, unsigned Threads>
struct TileScanKernel {
  using Value = typename Adapter::value_type;
  using Join = JoinValues<Adapter, Functor>;

  /// The indices of one thread in a tile. Their terms stay in registers.
  static constexpr unsigned rows = sizeof(Value) <= 8 ? 8 : sizeof(Value) <= 16 ? 4 : 1;
  static constexpr unsigned radix = 32;

  Functor functor;
  Adapter reduction;
  std::uint64_t begin;
  std::uint64_t count;
  std::uint64_t tiles = 0;
  Value* totals = nullptr;  ///< Of the complete nodes, level after level, each with a flag.
  Signals signals = {};
  Delivery<Space, Adapter> delivery = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    for (std::uint64_t tile = take_tile(); tile < tiles; tile = take_tile()) scan_tile(tile);
  }

 private:
  /// Since tiles are taken in order, every tile that this one waits for has a running block.
  /// The counter is relaxed, because it publishes nothing. The last to take from it resets it.
  COHORT_FORCEINLINE_FUNCTION std::uint64_t take_tile() const {
    unsigned long long tile = 0;
    if (vendor::thread_index() == 0) {
      tile = hardware::fetch_add(signals.counter, 1ULL);
      if (tile + 1 == tiles + vendor::grid_size()) hardware::store(signals.counter, 0ULL);
    }
    device::block_broadcast(tile, 0);
    return tile;
  }

  COHORT_FORCEINLINE_FUNCTION void scan_tile(std::uint64_t tile) const {
    const Join join{reduction, functor};
    Value identity;
    reduction.init(functor, &identity);

    // A warp takes consecutive rows, and its lanes consecutive indices in each.
    const Lanes lanes{0, Threads < vendor::warp_size() ? Threads : vendor::warp_size()};
    const std::uint64_t first = (tile * Threads + warp_index() * lanes.count) * rows + lane_index();
    Value terms[rows];
    COHORT_UNROLL_ON_DEVICE
    for (unsigned row = 0; row != rows; ++row) {
      terms[row] = identity;
      const std::uint64_t k = first + row * lanes.count;
      if (k < count) reduction.apply_scan(functor, &terms[row], index(k), false);
    }

    // Each term becomes the total of those before it in the warp.
    Value warp_total = identity;
    COHORT_UNROLL_ON_DEVICE
    for (unsigned row = 0; row != rows; ++row) {
      Value inclusive = terms[row];
      device::lanes_scan(inclusive, join, lanes);
      terms[row] = warp_total;
      device::join_lower_lanes(terms[row], inclusive, join, lanes);
      join(warp_total, device::shuffle(inclusive, lanes.count - 1, lanes));
    }

    Value before_warp = identity;
    Value tile_total = identity;
    device::visit_warp_totals(warp_total, 1, [&](unsigned warp, const Value& total) {
      if (warp == warp_index()) before_warp = tile_total;
      join(tile_total, total);
    });
    Value prefix = identity;
    if (vendor::thread_index() < radix) prefix = look_back(tile, tile_total, identity);
    device::block_broadcast(prefix, 0);
    join(prefix, before_warp);

    COHORT_UNROLL_ON_DEVICE
    for (unsigned row = 0; row != rows; ++row) {
      const std::uint64_t k = first + row * lanes.count;
      if (k >= count) break;
      Value value = prefix;
      join(value, terms[row]);
      reduction.apply_scan(functor, &value, index(k), true);
      terms[0] = value;
    }
    // The total is what the last index left, to the bit.
    const std::uint64_t distance = count - 1 - first;
    const bool has_last = distance < rows * lanes.count && distance % lanes.count == 0;
    if (count == 0 ? first == 0 : has_last) delivery.send(reduction, &terms[0]);
  }

  /// Publishes the totals that `tile` completes, and returns the total of the tiles before it.
  COHORT_FORCEINLINE_FUNCTION Value look_back(std::uint64_t tile, Value total,
                                              const Value& identity) const {
    const Join join{reduction, functor};
    const Lanes lanes{0, radix};
    const unsigned lane = vendor::thread_index();
    Value prefix = identity;
    bool completes = true;
    std::uint64_t level = 0;
    for (std::uint64_t node = tile, width = tiles;; level += width, node /= radix, width /= radix) {
      if (completes && lane == 0) {
        ::new (totals + level + node) Value(total);
        hardware::store_release(signals.flags + level + node, signals.stamp);
      }
      vendor::warp_barrier(lanes);
      if (node == 0) return prefix;

      const auto siblings = static_cast<unsigned>(node % radix);
      Value left = identity;
      if (lane < siblings) {
        const std::uint64_t sibling = level + node - siblings + lane;
        // Relaxed while it waits. The fence then pairs with the release of the flag.
        while (hardware::load(signals.flags + sibling) != signals.stamp) vendor::pause();
        hardware::acquire_fence();
        left = totals[sibling];
      }
      device::lanes_reduce(left, join, lanes);

      completes = completes && siblings == radix - 1;
      if (completes) {
        Value parent = left;
        join(parent, total);
        total = parent;
      }
      join(left, prefix);
      prefix = left;
    }
  }

  COHORT_FORCEINLINE_FUNCTION Index index(std::uint64_t k) const {
    return static_cast<Index>(begin + k);
  }
};

/// For values that do not fit registers: each thread takes one chunk. The first launch finds the
/// chunks' prefixes, and the second makes the final calls.
template <class Space, class Index, class Functor, class Adapter>
struct ChunkScanKernel {
  using Value = typename Adapter::value_type;

  static constexpr std::uint64_t max_chunks = 2048;

  Functor functor;
  Adapter reduction;
  std::uint64_t begin;
  std::uint64_t count;
  std::uint64_t chunk_size = 0;
  std::uint64_t chunks = 0;
  Value* scratch = nullptr;  ///< The prefixes of the chunks, then their totals.
  unsigned long long* counter = nullptr;
  bool is_final = false;
  Delivery<Space, Adapter> delivery = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    if (const std::uint64_t chunk = global_thread_index(); chunk < chunks) {
      Value* const value = slot(is_final ? chunk : chunks + chunk);
      if (!is_final) reduction.init(functor, value);
      for (std::uint64_t k = chunk * chunk_size; k < (chunk + 1) * chunk_size && k < count; ++k) {
        reduction.apply_scan(functor, value, static_cast<Index>(begin + k), is_final);
      }
      if (is_final && chunk + 1 == chunks) delivery.send(reduction, value);
    }
    if (is_final) return;
    collective_barrier();
    if (!is_last_block(counter) || vendor::thread_index() != 0) return;
    for (std::uint64_t chunk = 0; chunk != chunks; ++chunk) {
      reduction.init(functor, slot(chunk));
      if (chunk == 0) continue;
      reduction.join(functor, slot(chunk), slot(chunk - 1));
      reduction.join(functor, slot(chunk), slot(chunks + chunk - 1));
    }
  }

 private:
  COHORT_FORCEINLINE_FUNCTION Value* slot(std::uint64_t k) const {
    return scratch + k * reduction.count();
  }
};

template <class Policy, class Functor, class Adapter>
void scan(Launch& launch, const Policy& policy, const Functor& functor, const Adapter& reduction) {
  using Space = typename Policy::execution_space;
  using Index = PolicyCounter<Policy, Functor, typename Adapter::scan_arguments>;
  using Value = typename Adapter::value_type;
  constexpr unsigned threads = flat_block_size<typename Policy::launch_bounds>;
  using ByTiles = TileScanKernel<Space, Index, Functor, Adapter, threads>;
  constexpr bool by_tiles = fits_registers<Adapter> && threads >= 32;
  using Kernel =
      std::conditional_t<by_tiles, ByTiles, ChunkScanKernel<Space, Index, Functor, Adapter>>;

  const vendor::Entry entry =
      device::entry_of<Kernel, FlatBounds<typename Policy::launch_bounds>>();
  const std::uint64_t count = policy.impl_points();
  const std::size_t bytes = device::value_bytes(reduction);
  Kernel kernel{detail::borrowed_copy(functor), detail::borrowed_copy(reduction),
                static_cast<std::uint64_t>(policy.impl_axes()->begin), count};
  launch.require_enough_tokens(count);
  const auto pieces = [](std::uint64_t total, std::uint64_t size) {
    return total == 0 ? 1 : (total - 1) / size + 1;
  };
  vendor::Shape shape{1, threads, staging_bytes};
  kernel.delivery.prepare(launch, reduction);

  if constexpr (by_tiles) {
    kernel.tiles = pieces(count, threads * Kernel::rows);
    const std::uint64_t nodes = kernel.tiles + kernel.tiles / (Kernel::radix - 1);
    kernel.totals = static_cast<Value*>(value_scratch(launch, nodes, bytes));
    kernel.signals = launch.signals(nodes);
    shape.blocks = blocks_within(kernel.tiles, launch.resident_blocks(entry, shape));
  } else {
    const std::uint64_t room = std::uint64_t{launch.device().max_blocks} * threads;
    kernel.chunk_size =
        pieces(count, blocks_within(affordable_values(bytes) / 2,
                                    room < Kernel::max_chunks ? room : Kernel::max_chunks));
    kernel.chunks = pieces(count, kernel.chunk_size);
    kernel.scratch = static_cast<Value*>(value_scratch(launch, 2 * kernel.chunks, bytes));
    kernel.counter = launch.signals(0).counter;
    shape.blocks = static_cast<unsigned>(pieces(kernel.chunks, threads));
    device::run(launch, entry, shape, kernel);
    kernel.is_final = true;
  }
  device::run(launch, entry, shape, kernel);
  // The total can arrive while other blocks still write their prefixes.
  kernel.delivery.receive(launch, reduction, Launch::Until::kernel_ends);
}

}  // namespace cohort::detail::device
