// The part of the machine that this process may use, and binding a program's own threads to it.
// That part is what the first caller of any of these functions was allowed to run on.
#pragma once

#include <utility>

namespace cohort::hwloc {

/// A NUMA node and a core within it, both counted from 0 among those that the process may use.
using Coordinate = std::pair<unsigned, unsigned>;

inline bool available() { return true; }
inline bool can_bind_threads() { return true; }

unsigned get_available_numa_count();
/// The least over all nodes, so that every coordinate below the counts exists.
unsigned get_available_cores_per_numa();
/// The least over all cores.
unsigned get_available_threads_per_core();

/// Where the calling thread is running now; {0, 0} if that is outside the process's part.
Coordinate get_this_thread_coordinate();

/// Confines the calling thread to a core. False if there is no such core, or the system refuses.
bool bind_this_thread(Coordinate core);

/// Binds the calling thread to the nearest of `count` coordinates that no call has claimed, marks
/// that as claimed, and returns its index, or ~0U if none is left. Threads must take turns.
unsigned bind_this_thread(unsigned count, Coordinate cores[]);

/// Lets the calling thread run on the whole of the process's part again.
bool unbind_this_thread();

/// Writes a core for each of `threads` threads, spread evenly over `nodes` NUMA nodes and
/// `cores_per_node` cores of each, with the caller's own core first. A count of 0 is replaced by
/// all that there are. Returns 0: the caller is always thread 0, whatever `allow_async` says.
unsigned thread_mapping(const char* label, bool allow_async, unsigned& threads, unsigned& nodes,
                        unsigned& cores_per_node, Coordinate cores[]);

}  // namespace cohort::hwloc
