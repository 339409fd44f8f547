// Whether a launch is worth waking threads for. For .cpp files only.
//
// A kernel runs on the calling thread only if its latest launch showed that this is quicker. When
// that proves wrong, the kernel gets a penalty: it uses threads until their overhead has added up
// to the time that was lost. There is no penalty if the launch was slow only because its data was
// in other threads' caches. So no sequence of costs takes more than a few forks a launch longer
// than always using threads. None of this changes which rank an index belongs to.
#pragma once

#include <cohort/exec_spaces/host/kernel/job.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

namespace cohort::detail::host {

class CostModel {
 public:
  /// Threads that outnumber their processors gain less, and take far longer to fork.
  CostModel(int threads, int processors)
      : break_even_forks_(1 + 1.0 / std::max(std::min(threads, processors) - 1, 1)),
        most_fork_ns_(threads <= processors ? 10'000 : 25'000.0 * threads / processors) {}

  bool predicts_cheap(const Job& job) const {
    const std::uint32_t penalty = load(job.site->penalty);
    if (penalty != 0) store(job.site->penalty, penalty - 1);
    const double ns = predicted_ns(job);
    return (penalty == 0 || is_congested_) && ns != 0 && ns < break_even_ns();
  }

  /// How many pieces would each repay being claimed, under the dynamic schedule.
  static std::uint64_t worthwhile_pieces(const Job& job) {
    constexpr double piece_ns = 2'000;
    const double ns = predicted_ns(job);
    return ns == 0 ? job.points : static_cast<std::uint64_t>(std::min(ns / piece_ns, 1e9));
  }

  /// A launch on the calling thread reads the clock early in the first rank's piece, and then
  /// between ranks, about this many times.
  static constexpr std::uint64_t most_checks = 16;

  /// The caller's share does not tell what the others cost. So while it looks cheap, the other
  /// threads report a share that takes longer than this. 0 means that they need not.
  std::int64_t watch_ns(const Job& job) const {
    if (predicted_ns(job) >= break_even_ns()) return 0;
    // Rounded, so that it seldom changes in the briefing.
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(break_even_ns())));
  }
  static void found_costly_share(const Job& job) {
    if (load(job.site->penalty) == 0) store(job.site->penalty, std::uint32_t{1});
  }

  /// Whether a cheap kernel whose first `fraction` took `ns` must hand the rest to threads.
  bool is_overdue(std::int64_t ns, double fraction) const {
    return net(ns) > 4 * break_even_ns() * fraction + fork_ns();
  }

  /// The caller alone did `fraction` of `job` from `start` until `end`.
  void ran_inline(const Job& job, std::int64_t start, std::int64_t end, double fraction) {
    if (end > congested_until_) is_congested_ = false;
    const double spent = net(end - start);
    // A kernel's first launch after one on threads also fetches its data from their caches.
    const bool moved_data = std::exchange(latest_on_threads_, nullptr) == job.site;
    if (moved_data && fraction == 1 && spent < 6 * break_even_ns()) return;
    learn(job, spent / fraction);
    // Forks are not measured while launches run inline, so let a high estimate of their cost decay.
    if (spent > 2 * usual_fork_ns) fork_ns_ = std::max(fork_ns_ * 0.999, usual_fork_ns);
    if (spent > break_even_ns()) {
      // The first launches on threads also move the data between caches, and prove nothing.
      constexpr double fair_trial = 24;
      const double launches = std::clamp(spent / fork_ns(), fair_trial, 1e6);
      store(job.site->penalty, static_cast<std::uint32_t>(launches));
    }
  }

  /// The caller did `fraction` of `job` in `own_ns`, and all threads were done after `total_ns`.
  void ran_on_threads(const Job& job, std::int64_t own_ns, double fraction, std::int64_t total_ns) {
    latest_on_threads_ = job.site;
    if (fraction > 0) learn(job, net(own_ns) / fraction);
    // Beside a long share, the wait shows imbalance rather than the cost of a fork.
    if (static_cast<double>(own_ns) > 4 * fork_ns_) return;
    const double overhead = std::min(static_cast<double>(total_ns - own_ns), 2 * fork_ns_);
    fork_ns_ = std::clamp(fork_ns_ + (overhead - fork_ns_) / 8, least_fork_ns, most_fork_ns_);
  }

  /// Other programs are using our processors, so a fork may wait for whole time slices. That is
  /// believed for twice as long each time it is found again soon.
  void found_congestion(std::int64_t now) {
    constexpr std::int64_t shortest = 4'000'000;
    constexpr std::int64_t longest = 1'000'000'000;
    const bool is_recurring = now - congested_until_ < 8 * shortest + respite_ns_;
    respite_ns_ = is_recurring ? std::clamp(2 * respite_ns_, shortest, longest) : shortest;
    congested_until_ = now + respite_ns_;
    is_congested_ = true;
  }
  bool is_congested() const { return is_congested_; }

 private:
  static constexpr double least_fork_ns = 300;
  static constexpr double usual_fork_ns = 800;
  static constexpr double time_slice_ns = 3'000'000;
  /// Reading the clock and starting a loop, which do not grow with the number of points.
  static constexpr double fixed_ns = 50;

  // Relaxed: launches from several threads may mix up their estimates, which only costs time.
  template <class T>
  static T load(T& shared) {
    return std::atomic_ref(shared).load(std::memory_order_relaxed);
  }
  template <class T>
  static void store(T& shared, T value) {
    std::atomic_ref(shared).store(value, std::memory_order_relaxed);
  }

  static double net(std::int64_t ns) { return std::max(static_cast<double>(ns) - fixed_ns, 4.0); }

  double fork_ns() const { return is_congested_ ? time_slice_ns : fork_ns_; }

  /// The work that takes as long on one thread as on all.
  double break_even_ns() const { return fork_ns() * break_even_forks_; }

  /// On one thread; 0 until the kernel has been measured.
  static double predicted_ns(const Job& job) {
    return static_cast<double>(job.points) * load(job.site->ns_per_point);
  }

  static void learn(const Job& job, double whole_ns) {
    store(job.site->ns_per_point, static_cast<float>(whole_ns / static_cast<double>(job.points)));
  }

  double break_even_forks_;
  double most_fork_ns_;
  double fork_ns_ = usual_fork_ns;
  const Site* latest_on_threads_ = nullptr;
  bool is_congested_ = false;
  std::int64_t congested_until_ = 0;
  std::int64_t respite_ns_ = 0;
};

}  // namespace cohort::detail::host
