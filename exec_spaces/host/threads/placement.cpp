#include <cohort/exec_spaces/host/threads/placement.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cohort::detail::host {
namespace {

/// How far apart two processors are: 0 on one core, and up to 4 in different packages.
int separation(const Cpu& a, const Cpu& b) {
  if (a.package != b.package) return 4;
  if (a.numa != b.numa) return 3;
  if (a.cache != b.cache) return 2;
  return a.core != b.core ? 1 : 0;
}

/// Where `cpus` is cut into parts by `weights`, with 0 first and its size last. There must be no
/// more weights than processors.
std::vector<std::size_t> cut(const Cpus& cpus, std::span<const double> weights) {
  const auto size = static_cast<double>(cpus.size());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<std::size_t> cuts = {0};
  double weight_before = 0;
  for (std::size_t next = 1; next != weights.size(); ++next) {
    weight_before += weights[next - 1];
    const double ideal = weight_before / total * size;
    const std::size_t least = cuts.back() + 1;
    const std::size_t most = cpus.size() - (weights.size() - next);
    // To reach a better boundary, a cut may move by an eighth of the smaller part, or at least to
    // either neighbouring processor.
    const double leeway =
        std::max(std::min(weights[next - 1], weights[next]) / total * size / 8, 0.7);
    const auto merit = [&](std::size_t at) {
      const double distance = std::abs(static_cast<double>(at) - ideal);
      return std::pair(distance <= leeway ? separation(cpus[at - 1], cpus[at]) : -1, -distance);
    };
    std::size_t best = least;
    for (std::size_t at = least + 1; at <= most; ++at) {
      if (merit(at) > merit(best)) best = at;
    }
    cuts.push_back(best);
  }
  cuts.push_back(cpus.size());
  return cuts;
}

Cpus slice_for(const Cpus& cpus, ProcessRank process) {
  const auto rank = static_cast<std::size_t>(process.rank);
  const auto count = static_cast<std::size_t>(process.count);
  if (count >= cpus.size()) return {cpus[rank % cpus.size()]};
  const auto cuts = cut(cpus, std::vector<double>(count, 1.0));
  return {cpus.data() + cuts[rank], cpus.data() + cuts[rank + 1]};
}

/// Spreads threads evenly, on cores of their own while there are enough.
Cpus spread(Cpus cpus, std::size_t threads) {
  Cpus cores = cpus;
  const auto same_core = [](const Cpu& a, const Cpu& b) { return separation(a, b) == 0; };
  cores.erase(std::unique(cores.begin(), cores.end(), same_core), cores.end());
  if (threads <= cores.size()) cpus = cores;
  Cpus homes;
  for (std::size_t rank = 0; rank != threads; ++rank) {
    homes.push_back(cpus[rank * cpus.size() / threads]);
  }
  return homes;
}

}  // namespace

int node_size(int usable, int cpuset, std::optional<int> parent, std::optional<int> job) {
  if (parent == usable) return usable;  // Nothing has bound this rank.
  return std::max({usable, cpuset, std::min(parent.value_or(0), job.value_or(INT_MAX))});
}

Placement::Placement(const Circumstances& circumstances)
    : usable_(circumstances.usable), share_(usable_) {
  const ProcessRank process = circumstances.process;
  const std::size_t node = circumstances.node_size;
  const bool is_unbound = usable_.size() == node;
  const Cpus mine = is_unbound ? slice_for(usable_, process) : usable_;

  int threads = circumstances.requested_threads;
  if (threads == 0) {
    // MPI deals ranks out evenly over the sockets or NUMA nodes that it binds them to.
    const std::size_t claimed = usable_.size() * static_cast<std::size_t>(process.count);
    const std::size_t sharers = is_unbound ? 1 : (claimed + node - 1) / node;
    threads = std::max(
        1, std::min({static_cast<int>(mine.size() / sharers), circumstances.most_by_default,
                     circumstances.quota.value_or(INT_MAX) / process.count}));
  }
  homes_ = spread(mine, static_cast<std::size_t>(threads));
  if (circumstances.bind == Bind::off) return;
  if (homes_.size() == mine.size()) hold_ = Hold::returning;
  if (circumstances.bind == Bind::on) hold_ = Hold::pinned;
  if (homes_.size() <= mine.size() && mine.size() < usable_.size()) {
    share_ = mine;
    is_foreign_.resize(static_cast<std::size_t>(std::ranges::max(usable_, {}, &Cpu::id).id) + 1);
    for (const Cpu& cpu : usable_) is_foreign_[static_cast<std::size_t>(cpu.id)] = true;
    for (const Cpu& cpu : share_) is_foreign_[static_cast<std::size_t>(cpu.id)] = false;
  }
}

Placement Placement::one_thread() {
  return Placement(
      {.usable = usable_cpus(Layout::unneeded), .requested_threads = 1, .bind = Bind::off});
}

int Placement::processors() const {
  Cpus distinct = homes_;
  return static_cast<int>(std::unique(distinct.begin(), distinct.end()) - distinct.begin());
}

std::span<const Cpu> Placement::affinity(int rank) const {
  if (hold_ == Hold::pinned && rank != 0) return {&home(rank), 1};
  return usable_;
}

void Placement::place_thread(int rank) const {
  bind_thread(affinity(rank));
  keep_in_place(rank);
}

bool Placement::has_strayed(int rank) const {
  if (hold_ != Hold::loose) return sched_getcpu() != home(rank).id;
  if (is_foreign_.empty()) return false;
  const auto id = static_cast<std::size_t>(sched_getcpu());
  return id < is_foreign_.size() && is_foreign_[id];
}

void Placement::keep_in_place(int rank) const {
  if (!is_managed_ || !has_strayed(rank)) return;
  // The system may have moved the thread on purpose, or may refuse to move it back. So try at most
  // once in each pause.
  constexpr std::int64_t pause_ns = 10'000'000;
  static constinit thread_local std::int64_t next_try_ns = 0;
  if (now_ns() < next_try_ns) return;
  move_thread(home(rank));
  next_try_ns = now_ns() + pause_ns;
}

bool Placement::move_caller_home() const {
  return hold_ != Hold::loose && is_managed_ && move_thread(home(0));
}

Placement Placement::part(std::size_t first, std::size_t count) const {
  Placement result = *this;
  result.homes_.assign(homes_.data() + first, homes_.data() + first + count);
  result.is_managed_ = true;
  return result;
}

std::vector<Placement> Placement::split(std::span<const double> weights) const {
  std::vector<Placement> parts;
  if (weights.size() > homes_.size()) {
    for (std::size_t i = 0; i != weights.size(); ++i) {
      parts.push_back(part(i % homes_.size(), 1));
      parts.back().hold_ = Hold::loose;
    }
    return parts;
  }
  const auto cuts = cut(homes_, weights);
  for (std::size_t i = 0; i != weights.size(); ++i) {
    parts.push_back(part(cuts[i], cuts[i + 1] - cuts[i]));
  }
  return parts;
}

std::vector<Placement> Placement::split(int count, int size) const {
  std::vector<Placement> parts;
  for (int i = 0; i != count; ++i) {
    parts.push_back(
        part(static_cast<std::size_t>(i * threads() / count), static_cast<std::size_t>(size)));
  }
  return parts;
}

Placement Placement::overlapping_part(int size) const {
  Placement result = part(0, static_cast<std::size_t>(std::min(size, threads())));
  result.hold_ = Hold::loose;
  return result;
}

std::string Placement::describe() const {
  const std::string count = std::to_string(threads()) + (threads() == 1 ? " thread" : " threads");
  if (!is_managed_) return count + ", placed by OMP_PROC_BIND";
  if (hold_ == Hold::pinned) return count + ", pinned to processors " + describe_ids(homes_);
  if (hold_ == Hold::returning) return count + ", kept on processors " + describe_ids(homes_);
  return count + ", free to move among processors " + describe_ids(share_);
}

Placement default_placement(int most_by_default) {
  const ProcessRank process = local_rank();
  const bool shares_node = process.count > 1 || !is_local_count_known();
  const bool is_lone_thread = settings().num_threads == 1 && !shares_node;
  Circumstances now = {
      .usable = usable_cpus(is_lone_thread ? Layout::unneeded : Layout::for_placing),
      .process = process,
      .requested_threads = settings().num_threads,
      .most_by_default = most_by_default,
      .bind = settings().bind};
  const bool has_choice = now.usable.size() > 1;
  if (has_choice && now.requested_threads == 0) now.quota = cpu_quota();
  // omp_get_proc_bind() gives the same answer when the variable is unset.
  if (now.bind == Bind::automatic && lower_case(environment("OMP_PROC_BIND")) == "false") {
    now.bind = Bind::off;
  }
  if (has_choice && shares_node) {
    now.node_size = static_cast<std::size_t>(
        node_size(static_cast<int>(now.usable.size()), static_cast<int>(machine_cpus().size()),
                  processors_of_parent(), processors_of_job()));
  }
  if (has_choice && !is_local_count_known() && now.node_size == now.usable.size()) {
    // Without the number of ranks, slices of the node could overlap. So this rank behaves as if it
    // were alone, but does not hold its threads in place.
    static constinit std::atomic_flag has_warned;
    if (now.process.rank == 1 && now.requested_threads == 0 && !has_warned.test_and_set()) {
      warn(
          "the MPI environment does not say how many ranks share this node, so each takes all its "
          "processors; bind the ranks, or set COHORT_NUM_THREADS");
    }
    now.process = {};
    if (now.bind == Bind::automatic) now.bind = Bind::off;
  }
  return Placement(now);
}

}  // namespace cohort::detail::host
