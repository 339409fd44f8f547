#include <cohort/exec_spaces/host/threads/placement.hpp>

#include <cohort/core/runtime/text.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cohort::detail::host {
namespace {

/// How much lies between two neighbouring processors; 0 if they are on one core.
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
    // A better boundary is worth an eighth of the smaller part, or rounding the other way.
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
  Cpus seats;
  for (std::size_t rank = 0; rank != threads; ++rank) {
    seats.push_back(cpus[rank * cpus.size() / threads]);
  }
  return seats;
}

}  // namespace

Placement::Placement(const Circumstances& circumstances)
    : usable_(circumstances.usable), roaming_(usable_) {
  const ProcessRank process = circumstances.process;
  const std::size_t machine_size = circumstances.machine_size;
  const bool is_unbound = usable_.size() == machine_size;
  const Cpus mine = is_unbound ? slice_for(usable_, process) : usable_;

  int threads = circumstances.requested_threads;
  if (threads == 0) {
    // Launchers deal ranks out evenly over the sockets or NUMA nodes that they bind them to.
    const std::size_t claimed = usable_.size() * static_cast<std::size_t>(process.count);
    const std::size_t sharers = is_unbound ? 1 : (claimed + machine_size - 1) / machine_size;
    threads = std::max(
        1, std::min({static_cast<int>(mine.size() / sharers), circumstances.most_by_default,
                     circumstances.quota.value_or(INT_MAX) / process.count}));
  }
  seats_ = spread(mine, static_cast<std::size_t>(threads));
  if (circumstances.bind != Bind::off && seats_.size() <= mine.size()) roaming_ = mine;
  is_pinned_ = circumstances.bind == Bind::on ||
               (circumstances.bind == Bind::automatic && seats_.size() == mine.size());
}

Placement Placement::one_thread() {
  return Placement({.usable = usable_cpus(), .requested_threads = 1, .bind = Bind::off});
}

int Placement::processors() const {
  Cpus distinct = seats_;
  return static_cast<int>(std::unique(distinct.begin(), distinct.end()) - distinct.begin());
}

void Placement::place_thread(int rank) const {
  bind_thread(is_pinned_ ? std::span(seats_).subspan(static_cast<std::size_t>(rank), 1)
                         : std::span(roaming_));
}

Placement Placement::part(std::size_t first, std::size_t count) const {
  Placement result = *this;
  result.seats_.assign(seats_.data() + first, seats_.data() + first + count);
  result.is_managed_ = true;
  return result;
}

std::vector<Placement> Placement::split(std::span<const double> weights) const {
  std::vector<Placement> parts;
  if (weights.size() > seats_.size()) {
    for (std::size_t i = 0; i != weights.size(); ++i) {
      parts.push_back(part(i % seats_.size(), 1));
      parts.back().is_pinned_ = false;
    }
    return parts;
  }
  const auto cuts = cut(seats_, weights);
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

std::string Placement::describe() const {
  const std::string count = std::to_string(threads()) + (threads() == 1 ? " thread" : " threads");
  if (!is_managed_) return count + ", placed by OMP_PROC_BIND";
  if (is_pinned_) return count + ", pinned to processors " + describe_ids(seats_);
  return count + ", free to move among processors " + describe_ids(roaming_);
}

Placement default_placement(int most_by_default) {
  const int requested = settings().num_threads;
  // omp_get_proc_bind() gives the same answer when the variable is unset.
  const bool is_told_not_to_bind =
      settings().bind == Bind::automatic && lower_case(environment("OMP_PROC_BIND")) == "false";
  return Placement({.usable = usable_cpus(),
                    .machine_size = machine_cpus().size(),
                    .process = local_rank(),
                    .quota = requested == 0 ? cpu_quota() : std::nullopt,
                    .requested_threads = requested,
                    .most_by_default = most_by_default,
                    .bind = is_told_not_to_bind ? Bind::off : settings().bind});
}

}  // namespace cohort::detail::host
