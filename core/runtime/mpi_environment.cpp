// The MPI environment: the variables that tell a rank its place, and the GPU that follows from it.
#include <cohort/core/runtime/mpi_environment.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>

namespace cohort {
namespace detail {
namespace {

constinit std::atomic<int> chosen_device = -1;

std::optional<int> small_number(std::string_view text) {
  const auto value = parse_integer(text);
  if (!value || *value < 0 || *value >= 1 << 30) return std::nullopt;
  return static_cast<int>(*value);
}

std::optional<int> number_in(const char* variable) { return small_number(environment(variable)); }

/// Slurm lists the tasks of every node, run-length coded: "4(x2),3" is 4, 4, 3. Only the step's
/// list counts. The job's is also set for a lone program in a batch script, which shares nothing.
std::optional<int> slurm_tasks_on_this_node() {
  int node = number_in("SLURM_NODEID").value_or(0);
  for (const std::string_view run : split(environment("SLURM_STEP_TASKS_PER_NODE"), ",")) {
    const std::vector<std::string_view> parts = split(run, "(x)");
    node -= parts.size() > 2 ? small_number(parts[2]).value_or(1) : 1;
    if (node < 0) return small_number(parts[0]);
  }
  return std::nullopt;
}

/// Flux gives only the job's totals, and deals tasks out evenly over the nodes.
std::optional<int> flux_tasks_on_this_node() {
  const auto tasks = number_in("FLUX_JOB_SIZE");
  const int nodes = number_in("FLUX_JOB_NNODES").value_or(0);
  if (!tasks || nodes == 0) return std::nullopt;
  return (*tasks + nodes - 1) / nodes;
}

/// What one kind of MPI environment says.
struct Reported {
  ProcessRank complete() const {
    return {rank.value_or(0), std::max(count.value_or(1), rank.value_or(0) + 1)};
  }

  std::optional<int> rank;
  std::optional<int> count;
};

/// Batch systems come last in each list, because mpirun inside a job inherits their variables.
Reported first_reported(std::initializer_list<Reported> environments) {
  for (const Reported& each : environments) {
    if (each.rank) return each;
  }
  return {0, 1};
}

Reported reported_on_node() {
  const auto slurm_rank = number_in("SLURM_LOCALID");
  const auto slurm_count = slurm_tasks_on_this_node();
  const bool is_batch_script = slurm_rank == 0 && !slurm_count;
  return first_reported(
      {{number_in("OMPI_COMM_WORLD_LOCAL_RANK"), number_in("OMPI_COMM_WORLD_LOCAL_SIZE")},
       {number_in("MV2_COMM_WORLD_LOCAL_RANK"), number_in("MV2_COMM_WORLD_LOCAL_SIZE")},
       {number_in("MPI_LOCALRANKID"), number_in("MPI_LOCALNRANKS")},
       {number_in("PALS_LOCAL_RANKID"), number_in("PALS_LOCAL_SIZE")},
       {number_in("PMI_LOCAL_RANK"), number_in("PMI_LOCAL_SIZE")},
       {number_in("FLUX_TASK_LOCAL_ID"), flux_tasks_on_this_node()},
       {slurm_rank, is_batch_script ? 1 : slurm_count}});
}

}  // namespace

ProcessRank local_rank() { return reported_on_node().complete(); }

bool is_local_count_known() { return reported_on_node().count.has_value(); }

std::optional<int> processors_of_job() { return number_in("SLURM_CPUS_ON_NODE"); }

ProcessRank world_rank() {
  const ProcessRank local = local_rank();
  const ProcessRank world =
      first_reported({{number_in("OMPI_COMM_WORLD_RANK"), number_in("OMPI_COMM_WORLD_SIZE")},
                      {number_in("MV2_COMM_WORLD_RANK"), number_in("MV2_COMM_WORLD_SIZE")},
                      {number_in("PMI_RANK"), number_in("PMI_SIZE")},
                      {number_in("PALS_RANKID"), std::nullopt},
                      {number_in("FLUX_TASK_RANK"), number_in("FLUX_JOB_SIZE")},
                      {number_in("SLURM_PROCID"), number_in("SLURM_STEP_NUM_TASKS")},
                      {local.rank, local.count}})
          .complete();
  return {world.rank, std::max(world.count, local.count)};
}

DeviceChoice choose_device(int device_count) {
  std::vector<int> visible = settings().visible_devices;
  for (const int id : visible) {
    if (id >= device_count) {
      fail(
          "the visible devices include GPU %d, but this machine has %d, numbered from 0; correct "
          "COHORT_VISIBLE_DEVICES",
          id, device_count);
    }
  }
  if (visible.empty()) {
    visible.resize(static_cast<std::size_t>(std::max(device_count, 0)));
    std::iota(visible.begin(), visible.end(), 0);
  }
  const int count = static_cast<int>(visible.size());
  if (count == 0) fail("no GPU was found; check the driver, or use a host execution space");

  const ProcessRank local = local_rank();
  int index = settings().device_id;
  int sharers = (local.count + count - 1) / count;
  if (index >= count) {
    fail("the device id is %d, but %d GPUs are visible, numbered from 0; correct COHORT_DEVICE_ID",
         index, count);
  }
  if (index < 0 && settings().map_device_id_by == "random") {
    index = static_cast<int>(std::random_device()() % visible.size());
  } else if (index < 0) {
    index = local.rank % count;
    sharers = (local.count - index + count - 1) / count;
  }
  chosen_device = visible[static_cast<std::size_t>(index)];
  push_teardown("device choice", [] { chosen_device = -1; });
  return {chosen_device, sharers};
}

}  // namespace detail

int device_id() noexcept { return detail::chosen_device; }

}  // namespace cohort
