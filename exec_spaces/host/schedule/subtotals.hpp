// The tree in which a reduction's leaves are joined. For .cpp files only.
//
// Leaves are joined in pairs, those pairs in pairs, and so on. Any run of leaves is covered by a
// few whole subtrees, and a thread returns their totals. So who computes what cannot change a bit.
#pragma once

#include <cohort/exec_spaces/host/kernel/job.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace cohort::detail::host {

/// The totals of the largest subtrees that cover the leaves [begin, end). They follow this header
/// in memory, as a stack. An exact reduction needs no tree, and keeps one total.
struct Subtotals {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t depth;

  /// A value's size is a multiple of its alignment, which this therefore keeps, up to a line.
  static constexpr std::size_t first_offset(std::size_t bytes) { return bytes % 64 == 0 ? 64 : 32; }

  /// The most values that those of a tree with `leaves` leaves hold: two subtrees of each height.
  static std::size_t most_values(std::uint64_t leaves) {
    return std::clamp<std::size_t>(leaves, 1, 2 * std::bit_width(leaves | 1));
  }

  /// The leaves of the largest subtree that starts at leaf `start` and has at most `most`.
  static std::uint64_t subtree_at(std::uint64_t start, std::uint64_t most) {
    return std::uint64_t{1} << std::countr_zero(start | std::bit_floor(most));
  }

  void* at(const Job& job, std::uint64_t index) {
    return reinterpret_cast<char*>(this) + first_offset(job.value_bytes) + index * job.value_bytes;
  }
  /// Raw memory for the next value.
  void* top(const Job& job) { return at(job, depth); }

  /// Makes these the subtotals of no leaves, at `first_leaf`.
  void start(const Job& job, std::uint64_t first_leaf) {
    *this = {first_leaf, first_leaf, 0};
    if (job.code->grouping == Grouping::exact) job.code->init(job, at(job, depth++));
  }

  /// Takes `total` for that of the next `leaves`, a subtree, and joins the subtrees that this
  /// completes. It is consumed, and may lie at top() already.
  void push(const Job& job, std::uint64_t leaves, void* total) {
    std::uint64_t first = end;
    end += leaves;
    for (; (first & leaves) != 0 && first - leaves >= begin; first -= leaves, leaves *= 2) {
      void* const left = at(job, --depth);
      job.code->consume(job, left, total);
      total = left;
    }
    if (total != top(job)) job.code->fold(job, top(job), total, 1, nullptr);
    ++depth;
  }

  /// Consumes those of the leaves that follow.
  void absorb(const Job& job, Subtotals& next) {
    if (job.code->grouping == Grouping::exact) {
      return job.code->consume(job, at(job, 0), next.at(job, 0));
    }
    for (std::uint64_t index = 0; index != next.depth; ++index) {
      push(job, subtree_at(end, next.end - end), next.at(job, index));
    }
  }

  /// Joins what is left, from the right, and returns the total of all.
  void* finish(const Job& job) {
    if (depth == 0) job.code->init(job, top(job));
    for (; depth > 1; --depth) job.code->consume(job, at(job, depth - 2), at(job, depth - 1));
    return at(job, 0);
  }
};

}  // namespace cohort::detail::host
