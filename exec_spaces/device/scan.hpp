// A scan in one pass over memory, with the same bits in every run.
//
// Blocks take tiles in order. The tiles are the leaves of a tree with 32 children to a node, and
// the block that has a node's last tile publishes that node's total. A tile's prefix is then the
// join of the left siblings of its ancestors: a fixed expression, whose levels the warps of a block
// fetch side by side.
#pragma once

#include <cohort/exec_spaces/device/reduce.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

namespace cohort::detail::device {

/// A value that one block passes to others through Signals::words. Each word has 32 bits of the
/// value and a flag, so a reader that sees every flag has the value, and nobody needs a fence.
template <class T>
struct Published {
  static constexpr unsigned words = (sizeof(T) + 3) / 4;
  static constexpr unsigned long long flag = 1ULL << 32;

  COHORT_FORCEINLINE_FUNCTION static void write(unsigned long long* place, const T& value) {
    std::uint32_t parts[words] = {};
    __builtin_memcpy(parts, static_cast<const void*>(&value), sizeof(T));
    for (unsigned w = 0; w != words; ++w) hardware::store(place + w, flag | parts[w]);
  }

  COHORT_FORCEINLINE_FUNCTION static void await(const unsigned long long* place, T& value) {
    std::uint32_t parts[words];
    while (true) {
      unsigned long long common = flag;
      for (unsigned w = 0; w != words; ++w) {
        const unsigned long long word = hardware::load(place + w);
        parts[w] = static_cast<std::uint32_t>(word);
        common &= word;
      }
      if (common != 0) break;
      vendor::pause();
    }
    __builtin_memcpy(static_cast<void*>(&value), parts, sizeof(T));
  }
};

template <class Space, class Index, class Functor, class Adapter, unsigned Threads>
struct TileScanKernel {
  using Value = typename Adapter::value_type;
  using Join = JoinValues<Adapter, const Functor&>;
  using Count = Offset<Index>;

  /// The indices of one thread in a tile. An odd number spreads a warp over the memory banks.
  static constexpr unsigned per_thread = sizeof(Value) <= 4    ? 15
                                         : sizeof(Value) <= 8  ? 11
                                         : sizeof(Value) <= 16 ? 5
                                                               : 1;
  static constexpr unsigned tile_size = Threads * per_thread;
  static constexpr unsigned radix_bits = 5;
  static constexpr unsigned radix = 1 << radix_bits;

  // Shared memory holds the terms of the tile, and then two values for each warp.
  static constexpr unsigned warp_totals = tile_size;
  static constexpr unsigned level_totals = warp_totals + Threads / 32;
  static constexpr std::size_t shared_bytes = shared_bytes_for<Value>(level_totals + Threads / 32);

  Functor functor;
  Adapter reduction;
  Count begin;
  Count count;
  Count tiles = 0;
  unsigned levels = 0;      ///< Of the tree, without its root.
  std::uint64_t words = 0;  ///< They hold the totals of the nodes, level after level.
  Signals signals = {};
  Delivery<Space, Adapter> delivery = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    detail::require_device_rules(reduction);
    for (Count tile = take_tile(); tile < tiles; tile = take_tile()) scan_tile(tile);
    if (tiles > 1 && !is_last_block(signals.finished_blocks)) return;
    if (vendor::thread_index() == 0) hardware::store(signals.next_ticket, 0ULL);
    COHORT_KEEP_LOOP_ON_DEVICE
    for (std::uint64_t word = vendor::thread_index(); word < words; word += Threads) {
      hardware::store(signals.words + word, 0ULL);
    }
  }

 private:
  COHORT_FORCEINLINE_FUNCTION static LaneGroup lanes() {
    return {0, Threads < vendor::warp_size() ? Threads : vendor::warp_size()};
  }
  COHORT_FORCEINLINE_FUNCTION static unsigned warps() { return Threads / lanes().count; }

  COHORT_FORCEINLINE_FUNCTION Value identity() const {
    Value value;
    reduction.init(functor, &value);
    return value;
  }

  /// Since tiles are taken in order, every tile that this one waits for has a running block. The
  /// ticket is relaxed, because it publishes nothing.
  COHORT_FORCEINLINE_FUNCTION Count take_tile() const {
    Count tile = 0;
    if (vendor::thread_index() == 0) {
      tile = static_cast<Count>(hardware::fetch_add(signals.next_ticket, 1ULL));
    }
    device::block_broadcast(tile, 0);
    return tile;
  }

  /// Calls `visit(index, slot)` for this thread's indices in `tile`, with the shared slot of each.
  /// A warp takes consecutive rows, and its lanes consecutive indices in each. Only the last tile
  /// can reach past the range, and calls `past_end(slot)` there.
  template <bool IsLast, class Visit, class PastEnd>
  COHORT_FORCEINLINE_FUNCTION void for_each_term(Count tile, const Visit& visit,
                                                 const PastEnd& past_end) const {
    const unsigned first_slot = warp_index() * lanes().count * per_thread + lane_index();
    const Count start = tile * tile_size;
    const Count first = begin + start + first_slot;
    if constexpr (IsLast) {
      COHORT_KEEP_LOOP_ON_DEVICE
      for (unsigned step = 0; step != per_thread * lanes().count; step += lanes().count) {
        if (first_slot + step < count - start) {
          visit(static_cast<Index>(first + step), first_slot + step);
        } else {
          past_end(first_slot + step);
        }
      }
    } else {
      COHORT_UNROLL_ON_DEVICE
      for (unsigned row = 0; row != per_thread; ++row) {
        const unsigned step = row * lanes().count;
        visit(static_cast<Index>(static_cast<Index>(first) + static_cast<Index>(step)),
              first_slot + step);
      }
    }
  }

  COHORT_FORCEINLINE_FUNCTION void scan_tile(Count tile) const {
    const Join join{reduction, functor};
    const DeviceCall<Functor> call{functor};
    const bool is_last = tile + 1 == tiles;

    const auto find_term = [&](Index index, unsigned slot) {
      Value term = identity();
      reduction.apply_scan(call, &term, index, false);
      device::put_shared(slot, term);
    };
    const auto pad = [&](unsigned slot) { device::put_shared(slot, identity()); };
    if (is_last) {
      for_each_term<true>(tile, find_term, pad);
    } else {
      for_each_term<false>(tile, find_term, pad);
    }
    vendor::warp_barrier(lanes());
    scan_within_warp();
    collective_barrier();

    Value before_warp = identity();
    Value tile_total = identity();
    COHORT_UNROLL_ON_DEVICE
    for (unsigned warp = 0; warp != warps(); ++warp) {
      if (warp == warp_index()) before_warp = tile_total;
      join(tile_total, device::get_shared<Value>(warp_totals + warp));
    }
    if (warp_index() + 1 == warps() && !is_last) publish(tile, tile_total);
    Value prefix = total_before(tile);
    join(prefix, before_warp);

    const auto finish_term = [&](Index index, unsigned slot) {
      Value value = prefix;
      join(value, device::get_shared<Value>(slot));
      reduction.apply_scan(call, &value, index, true);
      return value;
    };
    if (is_last) {
      // The total is what the last index left, to the bit.
      const auto finish_and_send = [&](Index index, unsigned slot) {
        const Value value = finish_term(index, slot);
        if (tile * tile_size + slot + 1 == count) delivery.send(reduction, &value);
      };
      for_each_term<true>(tile, finish_and_send, [](unsigned) {});
      if (count == 0 && vendor::thread_index() == 0) delivery.send(reduction, &prefix);
    } else {
      for_each_term<false>(tile, finish_term, pad);
    }
  }

  /// Replaces each term by the total of those before it in its warp. Here a thread takes
  /// consecutive terms, so that the warp shuffles once for all of them.
  COHORT_FORCEINLINE_FUNCTION void scan_within_warp() const {
    const Join join{reduction, functor};
    const unsigned first_slot = vendor::thread_index() * per_thread;
    Value terms[per_thread];
    Value inclusive = terms[0] = device::get_shared<Value>(first_slot);
    COHORT_UNROLL_ON_DEVICE
    for (unsigned k = 1; k != per_thread; ++k) {
      terms[k] = device::get_shared<Value>(first_slot + k);
      join(inclusive, terms[k]);
    }
    device::lanes_scan(inclusive, join, lanes());
    if (lane_index() + 1 == lanes().count)
      device::put_shared(warp_totals + warp_index(), inclusive);

    Value running = identity();
    device::join_lower_lanes(running, inclusive, join, lanes());
    COHORT_UNROLL_ON_DEVICE
    for (unsigned k = 0; k != per_thread; ++k) {
      device::put_shared(first_slot + k, running);
      join(running, terms[k]);
    }
  }

  /// The words of `node` at `level`, where the tiles are level 0.
  COHORT_FORCEINLINE_FUNCTION unsigned long long* place_of(unsigned level, Count node) const {
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned below = 0; below != level; ++below) node += tiles >> (below * radix_bits);
    return signals.words + std::uint64_t{node} * Published<Value>::words;
  }

  /// A whole warp calls this, and gets the total of the left siblings of `node`.
  COHORT_FORCEINLINE_FUNCTION Value left_siblings(unsigned level, Count node) const {
    const auto siblings = static_cast<unsigned>(node % radix);
    Value total = identity();
    if (lane_index() < siblings) {
      Published<Value>::await(place_of(level, node - siblings + lane_index()), total);
    }
    device::lanes_reduce(total, Join{reduction, functor}, lanes());
    return total;
  }

  /// A whole warp publishes the total of `tile`, and those of the nodes that it completes.
  COHORT_FORCEINLINE_FUNCTION void publish(Count tile, Value total) const {
    Count node = tile;
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned level = 0;; ++level, node /= radix) {
      if (lane_index() == 0) Published<Value>::write(place_of(level, node), total);
      vendor::warp_barrier(lanes());
      if (node % radix != radix - 1) return;
      Value parent = left_siblings(level, node);
      reduction.join(functor, &parent, &total);
      total = parent;
    }
  }

  /// Gives every thread the total of the tiles before `tile`. The warps share out the levels, from
  /// the highest, which stands for the earliest tiles.
  COHORT_FORCEINLINE_FUNCTION Value total_before(Count tile) const {
    const Join join{reduction, functor};
    const unsigned share = (levels + warps() - 1) / warps();
    const unsigned first = warp_index() * share;
    Value total = identity();
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned turn = first; turn < first + share && turn < levels; ++turn) {
      const unsigned level = levels - 1 - turn;
      join(total, left_siblings(level, tile >> (level * radix_bits)));
    }
    if (lane_index() == 0) device::put_shared(level_totals + warp_index(), total);
    collective_barrier();
    total = device::get_shared<Value>(level_totals);
    COHORT_UNROLL_ON_DEVICE
    for (unsigned warp = 1; warp != warps(); ++warp) {
      join(total, device::get_shared<Value>(level_totals + warp));
    }
    return total;
  }
};

/// For values that do not fit registers: each thread takes one chunk. The first grid finds the
/// chunks' prefixes, and the second makes the final calls.
template <class Space, class Index, class Functor, class Adapter>
struct ChunkScanKernel {
  using Value = typename Adapter::value_type;

  static constexpr std::uint64_t max_chunks = 2048;

  Functor functor;
  Adapter reduction;
  Offset<Index> begin;
  Offset<Index> count;
  std::uint64_t chunk_size = 0;
  std::uint64_t chunks = 0;
  Value* scratch = nullptr;  ///< The prefixes of the chunks, then their totals.
  unsigned long long* finished_blocks = nullptr;
  bool is_final = false;
  Delivery<Space, Adapter> delivery = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    detail::require_device_rules(reduction);
    if (const std::uint64_t chunk = global_thread_index(); chunk < chunks) {
      const DeviceCall<Functor> call{functor};
      Value* const value = slot(is_final ? chunk : chunks + chunk);
      if (!is_final) reduction.init(functor, value);
      for (std::uint64_t k = chunk * chunk_size; k < (chunk + 1) * chunk_size && k < count; ++k) {
        reduction.apply_scan(call, value, static_cast<Index>(begin + k), is_final);
      }
      if (is_final && chunk + 1 == chunks) delivery.send(reduction, value);
    }
    if (is_final) return;
    collective_barrier();
    if (!is_last_block(finished_blocks) || vendor::thread_index() != 0) return;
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
class PreparedScan {
  using Space = typename Policy::execution_space;
  using Index = PolicyCounter<Policy, Functor, typename Adapter::scan_arguments>;
  using Value = typename Adapter::value_type;
  static constexpr unsigned threads = flat_block_size<typename Policy::launch_bounds>;
  static constexpr bool by_tiles = fits_registers<Adapter> && threads >= 32;
  using Kernel =
      std::conditional_t<by_tiles, TileScanKernel<Space, Index, Functor, Adapter, threads>,
                         ChunkScanKernel<Space, Index, Functor, Adapter>>;

 public:
  static PreparedScan prepare(const Submission& submission, const Policy& policy,
                              const Functor& functor, const Adapter& reduction) {
    return PreparedScan(submission, policy, functor, reduction);
  }

  void enqueue(Submission& submission) {
    kernel_.delivery.expect(submission, kernel_.reduction);
    if constexpr (by_tiles) {
      kernel_.signals = submission.signals(kernel_.words);
    } else {
      kernel_.scratch = static_cast<Value*>(
          value_scratch(submission, 2 * kernel_.chunks, kernel_.reduction.count(), sizeof(Value)));
      kernel_.finished_blocks = submission.signals(0).finished_blocks;
      kernel_.is_final = false;
      device::run_grid(submission, entry_, shape_, kernel_);
      kernel_.is_final = true;
    }
    device::run_grid(submission, entry_, shape_, kernel_);
  }

  /// After enqueue(), waits for the total if the host must store it. That can arrive while other
  /// blocks still write their prefixes.
  void receive(const Submission& submission) const {
    kernel_.delivery.receive(submission, kernel_.reduction, Submission::Until::kernel_ends);
  }

 private:
  PreparedScan(const Submission& submission, const Policy& policy, const Functor& functor,
               const Adapter& reduction)
      : kernel_{detail::borrowed_copy(functor), detail::borrowed_copy(reduction),
                static_cast<Offset<Index>>(policy.impl_axes()->begin),
                static_cast<Offset<Index>>(policy.impl_points())} {
    submission.require_enough_tokens(kernel_.count);
    // An empty range still has a total to deliver.
    const std::uint64_t count = kernel_.count != 0 ? kernel_.count : 1;
    if constexpr (by_tiles) {
      kernel_.tiles = static_cast<Offset<Index>>(pieces_of(count, Kernel::tile_size));
      for (auto last = kernel_.tiles - 1; last != 0; last /= Kernel::radix) ++kernel_.levels;
      const std::uint64_t nodes = kernel_.tiles + kernel_.tiles / (Kernel::radix - 1);
      kernel_.words = nodes * Published<Value>::words;
      shape_.shared_bytes = Kernel::shared_bytes;
      shape_.blocks = blocks_within(kernel_.tiles, submission.resident_blocks(entry_, shape_));
    } else {
      const std::uint64_t room = std::uint64_t{submission.device().max_blocks} * threads;
      const unsigned most = blocks_within(affordable_values(device::value_bytes(reduction)) / 2,
                                          room < Kernel::max_chunks ? room : Kernel::max_chunks);
      kernel_.chunk_size = pieces_of(count, most);
      kernel_.chunks = pieces_of(count, kernel_.chunk_size);
      shape_.blocks = static_cast<unsigned>(pieces_of(kernel_.chunks, threads));
    }
  }

  Kernel kernel_;
  vendor::Shape shape_{1, threads, staging_bytes};
  vendor::Entry entry_ = device::entry_of<Kernel, SafeBounds<typename Policy::launch_bounds>>();
};

}  // namespace cohort::detail::device
