// A process's place in an MPI job, as its environment tells it. For .cpp files only.
#pragma once

#include <optional>

namespace cohort::detail {

/// A process's place among the ranks of an MPI job.
struct ProcessRank {
  int rank = 0;
  int count = 1;
};

/// Both read the MPI environment: the variables that Open MPI, MPICH, MVAPICH, PALS, Flux and Slurm
/// give each rank. Outside MPI they give {0, 1}. If the environment gives a rank but no count, the
/// count is the rank plus one.
ProcessRank local_rank();
ProcessRank world_rank();

/// False if the MPI environment gives a rank on this node, but not how many there are.
bool is_local_count_known();

/// How many processors the batch system gave this node's ranks together, if it says.
std::optional<int> processors_of_job();

/// A GPU, and how many ranks of this node use it.
struct DeviceChoice {
  int id = -1;
  int sharers = 1;
};

/// Picks one of `device_count` GPUs from the settings and the local rank, and makes it the answer
/// of cohort::device_id() until finalize. Fails if the settings name a GPU that is not there.
DeviceChoice choose_device(int device_count);

}  // namespace cohort::detail
