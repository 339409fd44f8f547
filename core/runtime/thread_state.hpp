// What the calling thread is in the middle of. The variables live in the library, so that every
// module of a program sees the same ones.
#pragma once

#include <cstdint>
#include <string_view>

namespace cohort::detail {

/// True on a thread that is running a host kernel, or waiting for the other threads of one.
extern constinit thread_local bool inside_kernel;

/// True on a thread that is running queued work, which must not wait for its own queue.
extern constinit thread_local bool inside_queue;

/// True on a thread that is running a function of partition_master.
extern constinit thread_local bool inside_partition_master;

/// What takes this thread's work inside a capture or a sweep; see recorder.hpp. Elsewhere null.
extern constinit thread_local class Recorder* recorder;

/// Tells the recorder, if any, that the call named `label` needs the work sent so far to be done.
void expect_wait(std::string_view label);
/// The label of a wait that is only there to keep work in order. A graph keeps the order anyway, so
/// it ignores such a wait where it would refuse any other.
inline constexpr std::string_view only_for_order = "cohort: keep the order";

/// True on a thread whose work is being recorded in a graph.
extern constinit thread_local bool inside_capture;

/// Set by each copy of a RankBound. Graphs and sweeps look at it after copying a functor.
extern constinit thread_local bool rank_bound_copied;

/// In a host kernel, the rank in its instance whose piece this thread is running. Under a static
/// schedule that depends only on the index, whichever thread runs it. Elsewhere it is 0.
extern constinit thread_local int thread_rank;

/// In a host kernel, a number that no other rank of any running launch has. Elsewhere it is 0.
/// The upper bits name the launch, and the lower `rank_bits` hold the whole_rank().
extern constinit thread_local std::uint64_t rank_key;
inline constexpr int rank_bits = 12;

/// The label of the launch that rank_key names, which must not be 0.
std::string_view host_kernel_label();

/// The rank in `key`, numbered among all the ranks of its space's default instance. Partitions that
/// share no threads therefore have different whole ranks.
constexpr unsigned whole_rank(std::uint64_t key) { return key & ((1U << rank_bits) - 1); }

}  // namespace cohort::detail
