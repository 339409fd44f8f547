#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/sweep/blocking.hpp>

#include <algorithm>
#include <cmath>

namespace cohort::detail::host {
namespace {

/// What a stage costs, if it costs 1 with its data in main memory: with the data in the thread's
/// own cache; in the last-level cache; and there, but with a fork for each block.
constexpr double in_own_cache = 0.3;
constexpr double in_last_cache = 0.5;
constexpr double in_shared_blocks = 0.65;
/// Over data in the cache, a pass must cost less than this share of separate launches.
constexpr double worthwhile = 0.78;

/// How much of a cache a pass may count on.
constexpr double usable = 0.75;
/// Data of up to this many times the cache's size mostly stays there, even between separate
/// launches.
constexpr double mostly_cached = 1.5;
/// Blocks grow until what a pass keeps fills this much of the thread's own cache.
constexpr double comfortable = 0.25;
/// The fewest points that repay the start of a loop, and the same for a thread of a fork.
constexpr double least_points = 4096;
constexpr double least_forked_points = 16384;
/// Ranges are cut at whole cache lines and vectors.
constexpr std::uint64_t range_grain = 64;

/// The most that the slowest part may take longer than an even share.
constexpr double most_imbalance = 1.04;
/// The lag, as a share of a part's indices, from which parts would wait for each other.
constexpr double most_lag = 1.0 / 3;
/// What that share adds to the cost, because the data at a border moves between two threads.
constexpr double at_border = 0.5;

/// The work of some stages, and what they keep in the cache.
class Chain {
 public:
  explicit Chain(std::int64_t reach) : reach_(static_cast<double>(reach)) {}

  void add(const Stage& stage) {
    /// What a point is taken to touch if its kernel shows no Views, and at most in any one View.
    constexpr double unseen_bytes = 32;
    constexpr double most_bytes = 512;
    const SlowAxis axis(stage.job());
    const auto points = static_cast<double>(axis.points() * stage.job().pack_width);
    const auto indices = static_cast<double>(axis.end() - axis.begin());
    work_.push_back({points, indices});
    // One that only sets a boundary is soon passed, and holds up no other.
    if (indices < 4 && indices < extent() / 8) return;

    begin_ = std::min(begin_, axis.begin());
    end_ = std::max(end_, axis.end());
    points_per_index_ = std::max(points_per_index_, points / indices);
    const auto touch = [&](const SharedAllocation* array, double bytes) {
      auto use = std::ranges::find(uses_, array, &Use::array);
      if (use == uses_.end()) use = uses_.insert(use, {array, 0, next_lag_, next_lag_});
      bytes = std::min(bytes, most_bytes * points);
      traffic_ += bytes;
      use->bytes_per_index = std::max(use->bytes_per_index, bytes / extent());
      use->last_lag = next_lag_;
    };
    if (stage.arrays().empty()) touch(nullptr, unseen_bytes * points);
    for (const auto* array : stage.arrays()) touch(array, static_cast<double>(array->bytes));
    next_lag_ += reach_;
  }

  Axis domain() const { return {begin_, end_ - begin_}; }
  double extent() const { return static_cast<double>(end_ - begin_); }
  /// How many indices the last stage is behind the first.
  double lag() const { return next_lag_ - reach_; }
  /// The fewest indices that have so many points.
  double block_of(double points) const { return std::ceil(points / points_per_index_); }

  double bytes_per_index() const {
    double bytes = 0;
    for (const Use& use : uses_) bytes += use.bytes_per_index;
    return bytes;
  }

  /// The share of what the stages touch that none has touched before.
  double first_touches() const { return bytes_per_index() * extent() / traffic_; }

  /// Each array stays from where the first stage that uses it reads to where the last one does.
  double bytes_kept(double block) const {
    double bytes = bytes_per_index() * (block + reach_);
    for (const Use& use : uses_) bytes += use.bytes_per_index * (use.last_lag - use.first_lag);
    return bytes;
  }

  /// The most that a part of `threads` may have to do, over an even share.
  double imbalance(double threads) const {
    const double part = std::ceil(extent() / threads);
    double most = 0;
    double all = 0;
    for (const auto [points, indices] : work_) {
      most += points * std::min(part / indices, 1.0);
      all += points;
    }
    return most * threads / all;
  }

 private:
  struct Work {
    double points;
    double indices;
  };
  struct Use {
    const SharedAllocation* array;
    double bytes_per_index;
    double first_lag;
    double last_lag;
  };

  double reach_;
  double next_lag_ = 0;
  double points_per_index_ = 0;
  double traffic_ = 0;  ///< The bytes that the stages touch, counted for each.
  std::int64_t begin_ = farthest_index;
  std::int64_t end_ = -farthest_index;
  std::vector<Work> work_;
  std::vector<Use> uses_;
};

Chain chain_of(std::span<const Stage> stages, std::int64_t reach) {
  Chain chain(reach);
  for (const Stage& stage : stages) chain.add(stage);
  return chain;
}

/// How many of the first stages can share a pass: none of them needs an earlier one to have
/// finished.
std::size_t unbroken(std::span<const Stage> stages) {
  for (std::size_t k = 1; k != stages.size(); ++k) {
    if (stages[k].must_follow(stages[k - 1])) return k;
  }
  return stages.size();
}

/// Weighs the ways to cut a run of stages into passes.
class Planner {
 public:
  Planner(std::span<const Stage> stages, const SweepTerms& terms)
      : reach_(terms.reach),
        threads_(terms.threads),
        own_(static_cast<double>(terms.caches.own)),
        all_(own_ + static_cast<double>(terms.caches.shared)) {
    const Chain whole = chain_of(stages, reach_);
    is_in_cache_ = whole.bytes_per_index() * whole.extent() / threads_ <= mostly_cached * all_;
  }

  /// The first stage that uses an array fetches it from where it is. The others find it nearer.
  Blocking first_pass(std::span<const Stage> stages) const {
    const double fetch = is_in_cache_ ? in_last_cache : 1;
    Blocking best;
    double least_cost = is_in_cache_ ? worthwhile * fetch : fetch;
    Chain chain(reach_);
    chain.add(stages.front());
    for (std::size_t count = 2; count <= stages.size(); ++count) {
      chain.add(stages[count - 1]);
      // As if all passes were this long, so that none is left with a short rest.
      const double firsts = chain.first_touches() *
                            static_cast<double>(divide_up(stages.size(), count) * count) /
                            static_cast<double>(stages.size());
      const double lag = threads_ == 1 ? 0 : chain.lag() * threads_ / chain.extent();
      const auto consider = [&](double near, double block, bool is_shared) {
        const double cost = near + (fetch - near) * firsts + (is_shared ? 0 : at_border * lag);
        if (cost >= least_cost) return;
        least_cost = cost;
        best = {count, static_cast<std::int64_t>(block), range_grain, is_shared, chain.domain()};
      };
      if (lag <= most_lag && chain.imbalance(threads_) <= most_imbalance) {
        const double block = block_of_part(chain);
        const double kept = chain.bytes_kept(block);
        if (kept <= usable * all_) {
          consider(kept <= usable * own_ ? in_own_cache : in_last_cache, block, false);
        }
      }
      const double block = chain.block_of(least_forked_points * threads_);
      if (chain.bytes_kept(block) <= usable * all_ * threads_)
        consider(in_shared_blocks, block, true);
      if (chain.bytes_kept(0) > usable * all_ * threads_) break;
    }
    return best;
  }

 private:
  double block_of_part(const Chain& chain) const {
    const double room = (comfortable * own_ - chain.bytes_kept(0)) / chain.bytes_per_index();
    return std::max(std::min(room, chain.extent()), chain.block_of(least_points));
  }

  std::int64_t reach_;
  double threads_;
  double own_;
  double all_;  ///< A thread's bytes in all levels of the cache.
  bool is_in_cache_;
};

}  // namespace

std::vector<Blocking> plan_passes(std::span<const Stage> stages, const SweepTerms& terms) {
  std::vector<Blocking> passes;
  while (!stages.empty()) {
    std::span<const Stage> run = stages.first(unbroken(stages));
    stages = stages.subspan(run.size());
    if (terms.is_thin) {
      passes.push_back({.stages = run.size(), .domain = chain_of(run, terms.reach).domain()});
      continue;
    }
    for (const Planner planner(run, terms); !run.empty(); run = run.subspan(passes.back().stages)) {
      passes.push_back(planner.first_pass(run));
    }
  }
  return passes;
}

}  // namespace cohort::detail::host
