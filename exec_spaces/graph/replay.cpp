#include <cohort/core/error.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/graph/replay.hpp>
#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/schedule/single_run.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace cohort::detail::host {
namespace {

/// Until it has been measured, each thread's share of a kernel is taken to be long.
constexpr double unmeasured_ns = 100'000;
/// The kernels are timed in the first few submissions, and then once in so many.
constexpr std::uint64_t first_timed = 3;
constexpr std::uint64_t timing_period = 32;

/// What each thread of a part spends on starting its share, and on data from the others.
constexpr double share_overhead_ns = 120;

/// Whether a cost has changed by more than noise.
bool has_drifted(double planned_ns, double ns) {
  return std::abs(ns - planned_ns) > std::min(ns, planned_ns) / 4 + 100;
}

KernelKind kind_of(const Job& job) {
  const Pattern pattern = job.code->pattern;
  return pattern == Pattern::for_each ? KernelKind::parallel_for
         : pattern == Pattern::reduce ? KernelKind::parallel_reduce
                                      : KernelKind::parallel_scan;
}

Demand demand_of(const GraphKernel& kernel, const Plan& plan, int threads) {
  const Job& job = kernel.owned->job();
  const auto teams = static_cast<int>(std::min<std::uint64_t>(plan.pieces.count(), plan.teams));
  const int wanted = std::max(teams * std::max(job.team_size, 1), 1);
  const bool has_result = job.code->pattern != Pattern::for_each;
  return {.predecessors = kernel.predecessors,
          .threads = wanted,
          .may_run_alone = wanted == 1 || !needs_threads(job, threads),
          .shares_scratch = has_result || job.team_size > 1 || plan.dynamic_pieces != 0,
          .has_result = has_result,
          .is_rank_bound = kernel.owned->is_rank_bound(),
          .ns = unmeasured_ns * wanted};
}

}  // namespace

const OwnedJob& no_work() {
  static constexpr Code code = {Pattern::for_each, {}, {}, true};
  static const OwnedJob& job = *new OwnedJob({}, {.code = &code});
  return job;
}

void launch_separately(Instance& instance, std::span<const GraphKernel> kernels) {
  for (const GraphKernel& kernel : kernels) {
    const OwnedJob& owned = *kernel.owned;
    if (owned.job().functor == nullptr) continue;
    const KernelScope scope(kind_of(owned.job()), owned.label(), "", instance.id());
    instance.run(owned.label(), owned.job());
  }
}

Replay::Replay(std::span<const GraphKernel> kernels, int threads)
    : reports_(static_cast<std::size_t>(threads)),
      kernels_(kernels),
      avoids_overhead_(settings().inline_launches) {
  prepared_.reserve(kernels.size());
  for (const GraphKernel& kernel : kernels) {
    const Job& job = kernel.owned->job();
    Prepared& prepared =
        prepared_.emplace_back(Prepared{job, Plan(job, threads), kernel.owned->label()});
    // Threads cut up a dynamic kernel by its cost, each for itself, so no launch may change that.
    prepared.job.site = &prepared.site;
    demands_.push_back(demand_of(kernel, prepared.plan, threads));
  }
  for (Report& report : reports_) report.ns.resize(kernels.size());
}

void Replay::run(Instance& instance) {
  bool is_done = false;
  if (separately_ns_ <= 0) {
    const auto together = [&](const Instance::Hold& hold) { is_done = run_together(hold); };
    instance.with_threads({}, 0, std::cref(together), static_cast<std::uint32_t>(kernels_.size()));
  }
  if (is_done) return;
  const std::int64_t start = now_ns();
  launch_separately(instance, kernels_);
  separately_ns_ -= static_cast<double>(now_ns() - start);
}

/// False, with nothing done, if OpenMP granted too few threads.
bool Replay::run_together(const Instance::Hold& hold) {
  if (needs_plan_) plan(hold.workers);
  first_key_ = hold.first_key;
  round_ += static_cast<std::uint32_t>(timetable_.size());
  const Workers::Function join_in = [](void* context, Workers::Turn turn) {
    Replay& self = *static_cast<Replay*>(context);
    const bool has_all = turn.threads == static_cast<int>(self.reports_.size());
    if (turn.rank == 0) self.lacked_threads_ = !has_all;
    if (has_all) self.take_part(turn.rank);
  };
  const std::int64_t start = now_ns();
  forks_ ? hold.workers->run(join_in, this, 0, true) : take_part(0);
  const auto ns = static_cast<double>(now_ns() - start);
  if (std::exchange(lacked_threads_, false)) return false;
  if (std::exception_ptr& error = error_keeper().error) {
    set_failed(false);
    detail::rethrow(std::exchange(error, nullptr), prepared_[failed_kernel_].label);
  }

  if (is_timed_) learn_costs();
  // The first submission may have started the threads.
  if (avoids_overhead_ && submissions_ != 0) judge(ns);
  ++submissions_;
  is_timed_ = submissions_ < first_timed || submissions_ % timing_period == 0 || separately_ns_ > 0;
  return true;
}

/// A submission can be far slower than one thread would be: a kernel that was too cheap for threads
/// has turned costly, or other programs keep taking the processors. Separate launches cope with
/// both, so they take over for a few times as long as was lost.
void Replay::judge(double ns) {
  constexpr double wake_up_ns = 100'000;
  if (ns < 2 * alone_ns_ + wake_up_ns) {
    calm_ns_ += ns;
    return;
  }
  const double lost_ns = ns - alone_ns_;
  if (spares_threads_ || calm_ns_ < lost_ns) separately_ns_ = 4 * lost_ns;
  calm_ns_ = 0;
}

void Replay::plan(Workers* workers) {
  timetable_.clear();
  forks_ = spares_threads_ = false;
  for (Slot& slot : make_timetable(demands_, threads(), avoids_overhead_)) {
    const auto previous = std::find_if(timetable_.rbegin(), timetable_.rend(),
                                       [&](const Entry& entry) { return entry.part == slot.part; });
    const bool is_first = previous == timetable_.rend();
    const std::uint32_t barriers =
        is_first ? 0 : previous->barriers_before + previous->ends_with_barrier;
    Room& room = is_first ? room_for(slot.part) : *previous->room;
    const bool is_whole = slot.part.threads == threads();
    room.kernels.scratch.grow(prepared_[slot.kernel].plan.scratch, is_whole ? workers : nullptr);
    if (slot.ends_with_barrier) {
      room.barriers.scratch.grow({.team_reduce = mailbox_bytes(slot.part.threads)}, nullptr);
    }
    forks_ = forks_ || slot.part != Part();
    spares_threads_ = spares_threads_ || slot.part.threads < demands_[slot.kernel].threads;
    timetable_.push_back({std::move(slot), &room, barriers});
  }
  rooms_.remove_if([&](const Room& room) {
    return std::ranges::find(timetable_, &room, &Entry::room) == timetable_.end();
  });
  needs_plan_ = false;
}

Replay::Room& Replay::room_for(Part part) {
  const auto found = std::ranges::find(rooms_, part, &Room::part);
  return found != rooms_.end() ? *found : rooms_.emplace_back(part);
}

void Replay::take_part(int thread) noexcept {
  const bool was_inside = std::exchange(inside_kernel, true);
  std::size_t index = 0;
  const bool threw_first = error_keeper().guard([&] {
    for (; index != timetable_.size(); ++index) {
      if (timetable_[index].part.contains({thread, 1})) run_slot(index, thread);
    }
  });
  if (threw_first) {
    failed_kernel_ = timetable_[index].kernel;
    set_failed(true);
  }
  launch_in_graph = {};
  inside_kernel = was_inside;
}

void Replay::run_slot(std::size_t index, int thread) {
  const Entry& slot = timetable_[index];
  const Prepared& kernel = prepared_[slot.kernel];
  Room& room = *slot.room;
  const int rank = thread - slot.part.first;
  Report& report = reports_[static_cast<std::size_t>(thread)];
  for (const std::size_t earlier : slot.awaited) await(earlier, room);

  const std::int64_t start = is_timed_ ? now_ns() : 0;
  launch_in_graph = {LaunchCount::key_after(first_key_, slot.settled) >> rank_bits, kernel.label};
  const std::uint64_t key = LaunchCount::key_after(first_key_, index);
  // One thread that stands in for several plays their ranks in turn, which takes a Launch.
  const bool is_done = slot.part.threads == 1 && kernel.plan.pieces.count() == 1 &&
                       SingleRun::attempt(kernel.job, room.kernels.scratch, key);
  std::optional<Launch> launch;
  if (!is_done) {
    launch.emplace(room.kernels, kernel.job, kernel.plan, key, rank == 0);
    if (slot.part.threads == 1) {
      launch->run_alone(false);
    } else {
      launch->run_share({rank, slot.part.threads, round_ + static_cast<std::uint32_t>(index)});
    }
  }
  if (is_timed_) report.ns[slot.kernel] = static_cast<float>(now_ns() - start);

  if (slot.ends_with_barrier) {
    TeamState part;
    part.rank = rank;
    part.size = slot.part.threads;
    part.workplace = &room.barriers;
    part.round = round_;
    part.exchanges = slot.barriers_before;
    part.barrier();
  }
  // A thread that left its share undone because of this flag saw it before the barrier.
  if (room.kernels.has_failed.load(std::memory_order_relaxed)) throw Cancelled();
  if (rank != 0) return;
  if (launch) launch->deliver();
  // Releases all that the part wrote to the acquire in await().
  if (slot.is_reported)
    report.slots_done.store(stamp(round_, index + 1), std::memory_order_release);
}

void Replay::await(std::size_t index, const Room& own) const {
  const Report& report = reports_[static_cast<std::size_t>(timetable_[index].part.first)];
  own.kernels.await_that(
      [&] { return count_in(round_, report.slots_done.load(std::memory_order_acquire)) > index; });
}

void Replay::set_failed(bool has_failed) {
  for (Room& room : rooms_) {
    room.kernels.has_failed.store(has_failed, std::memory_order_relaxed);
    room.barriers.has_failed.store(has_failed, std::memory_order_relaxed);
  }
}

void Replay::learn_costs() {
  alone_ns_ = 0;
  for (const Entry& slot : timetable_) {
    double ns = 0;
    for (const Report& report : std::span(reports_).subspan(slot.part.first, slot.part.threads)) {
      ns += report.ns[slot.kernel];
    }
    alone_ns_ += ns;
    if (slot.part.threads != 1) ns = std::max(ns - share_overhead_ns * slot.part.threads, 1.0);
    if (!has_drifted(demands_[slot.kernel].ns, ns)) continue;
    Prepared& kernel = prepared_[slot.kernel];
    kernel.site.ns_per_point = static_cast<float>(ns / static_cast<double>(kernel.job.points + 1));
    demands_[slot.kernel].ns = ns;
    needs_plan_ = true;
  }
}

}  // namespace cohort::detail::host
