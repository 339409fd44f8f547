#include <cohort/core/error.hpp>
#include <cohort/core/numerics/speculation.hpp>
#include <cohort/exec_spaces/host/schedule/launch.hpp>
#include <cohort/exec_spaces/host/schedule/scheduler.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>
#include <utility>

namespace cohort::detail::host {
namespace {

/// The most Subtotals that one thread merges at a time.
constexpr std::uint64_t fan_in = 8;

/// Tells a long wait for a processor from one for a large share: a yield returns at once unless
/// another thread wants the processor.
bool is_congested(Workers& workers) {
  std::atomic<bool> lost_slice = false;
  const Workers::Function probe = [](void* flag, Workers::Turn /*turn*/) {
    const std::int64_t start = now_ns();
    std::this_thread::yield();
    if (now_ns() - start > lost_slice_ns) *static_cast<std::atomic<bool>*>(flag) = true;
  };
  workers.run(probe, &lost_slice);
  return lost_slice;
}

}  // namespace

Launch::Launch(Workplace& workplace, const Job& job, const Plan& plan, std::uint64_t first_key,
               bool leads)
    : workplace_(&workplace),
      job_(&job),
      plan_(&plan),
      pieces_(plan.pieces),
      first_piece_(pieces_.count()),
      first_key_(first_key),
      caller_traps_(job.code->work.speculative != job.code->work.plain && traps_are_on()) {
  if (leads && job.code->pattern == Pattern::scan) job.code->init(job, scratch().pool_reduce(0));
}

bool Launch::run_alone(bool is_timed) {
  Scheduler scheduler(*this, is_timed);
  if (plan_->units != 0) scheduler.work();
  done_alone_ = scheduler.units_taken();
  return done_alone_ == plan_->units;
}

struct Launch::Briefing {
  Launch launch;
  Plan plan;
  Job job;
};

/// Puts all that the threads read of this launch in one run of cache lines, which they can fetch
/// at once. A line that says the same as for the previous launch is left in their caches.
Launch::Briefing& Launch::brief() const {
  static_assert(sizeof(Briefing) <= sizeof(Workplace::briefing) &&
                std::has_unique_object_representations_v<Briefing>);
  unsigned char* const lines = workplace_->briefing;
  auto& shared = *reinterpret_cast<Briefing*>(lines);
  Briefing fresh = {*this, *plan_, *job_};
  fresh.launch.first_key_ -= std::uint64_t{round()} << rank_bits;  // It travels with the turn.
  fresh.launch.plan_ = &shared.plan;
  fresh.launch.job_ = &shared.job;
  for (std::size_t at = 0; at < sizeof(Briefing); at += 64) {
    const unsigned char* line = reinterpret_cast<const unsigned char*>(&fresh) + at;
    const std::size_t bytes = std::min<std::size_t>(sizeof(Briefing) - at, 64);
    if (std::memcmp(lines + at, line, bytes) != 0) std::memcpy(lines + at, line, bytes);
  }
  return shared;
}

void Launch::run_on(Workers& workers) {
  Workplace& workplace = *workplace_;
  const bool is_timed = job_->team_size <= 1;
  cut_what_is_left();
  watch_ns_ = is_timed ? workplace.cost.watch_ns(*job_) : 0;
  const std::int64_t start = is_timed ? now_ns() : 0;
  workers.run(take_part, &brief(), round(), !is_timed);
  if (workplace.was_costly.load(std::memory_order_relaxed)) {
    workplace.was_costly.store(false, std::memory_order_relaxed);
    CostModel::found_costly_share(*job_);
  }
  workplace.rethrow_error();
  const auto [own_ns, own_units, granted] = workplace.own_part;
  if (granted < job_->team_size) {
    fail("A team of %d needs more than the %d threads that OpenMP granted. Use AUTO.",
         job_->team_size, granted);
  }
  if (!is_timed) return;

  const std::int64_t total_ns = now_ns() - start;
  const double fraction = static_cast<double>(own_units) / static_cast<double>(plan_->units);
  workplace.cost.ran_on_threads(*job_, own_ns, fraction, total_ns);
  if (total_ns - own_ns > std::max(lost_slice_ns, own_ns / 2) && !workplace.cost.is_congested() &&
      !workers.placement().move_caller_home() && is_congested(workers)) {
    workplace.cost.found_congestion(now_ns());
  }
}

void Launch::run_share(Workers::Turn turn) {
  cut_what_is_left();
  first_key_ -= std::uint64_t{turn.round} << rank_bits;  // The scheduler adds it.
  if (turn.rank == 0) workplace_->own_part.threads = turn.threads;
  Scheduler(*this, turn).work();
}

/// Under the static schedule the pieces stay as planned, so each keeps its rank.
void Launch::cut_what_is_left() {
  if (plan_->dynamic_pieces != 0) {
    const std::uint64_t teams = plan_->teams;
    const std::uint64_t chunks = divide_up(job_->points, static_cast<std::uint64_t>(job_->chunk));
    const std::uint64_t worthwhile =
        std::clamp(CostModel::worthwhile_pieces(*job_), teams, teams * plan_->dynamic_pieces);
    pieces_ = Pieces(plan_->units, std::min(chunks, worthwhile), plan_->grain_bits);
  }
  first_piece_ = done_alone_ == 0 ? 0 : pieces_.holding(done_alone_);
}

void Launch::take_part(void* briefing, Workers::Turn turn) {
  for (std::size_t at = 64; at < sizeof(Briefing); at += 64) {
    __builtin_prefetch(static_cast<char*>(briefing) + at);
  }
  const Launch& self = static_cast<Briefing*>(briefing)->launch;
  __builtin_prefetch(self.job_->functor);
  Workplace& workplace = *self.workplace_;
  workplace.guard([&] {
    Scheduler scheduler(self, turn);
    const bool is_timed = turn.rank == 0 ? self.job_->team_size <= 1 : self.watch_ns_ != 0;
    const std::int64_t start = is_timed ? now_ns() : 0;
    if (scheduler.has_team()) scheduler.work();
    const std::int64_t ns = is_timed ? now_ns() - start : 0;
    if (turn.rank == 0) {
      workplace.own_part = {ns, scheduler.units_taken(), turn.threads};
    } else if (ns > self.watch_ns_) {
      workplace.was_costly.store(true, std::memory_order_relaxed);
    }
  });
}

Subtotals& Launch::first_subtotals() const {
  return *reinterpret_cast<Subtotals*>(scratch().pool_reduce(0) + plan_->batch_bytes);
}

/// In the scratch of the thread that runs the piece under the static schedule.
Subtotals& Launch::subtotals(std::uint64_t position) const {
  const std::uint64_t member = position < pieces_left() ? 0 : position / pieces_left();
  const std::uint64_t piece = position - member * pieces_left();
  const std::uint64_t slot = piece < plan_->teams ? 0 : piece / plan_->teams;
  const auto thread = static_cast<int>((piece - slot * plan_->teams) * team_size() + member);
  return *reinterpret_cast<Subtotals*>(scratch().pool_reduce(thread) + plan_->batch_bytes +
                                       (1 + slot) * plan_->subtotal_bytes);
}

/// The last to finish of each group of Subtotals merges the group into its first, and goes on to
/// the next level, until few enough are left for merge_all().
void Launch::merge_upwards(std::uint64_t position, std::uint32_t round) const {
  const std::uint64_t count = pieces_left() * team_size();
  for (std::uint64_t step = 1; count > step * fan_in; step *= fan_in) {
    const std::uint64_t first = position - position % (step * fan_in);
    const std::uint64_t end = std::min(first + step * fan_in, count);
    const std::uint64_t members = divide_up(end - first, step);
    // No other group of any level has that as the place of its second member. Each arrival
    // releases its Subtotals, and the last acquires them all.
    if (members != 1 &&
        count_up(workplace_->arrivals[first + step], round, members, std::memory_order_acq_rel) +
                1 !=
            members) {
      return;
    }
    for (std::uint64_t next = first + step; next < end; next += step) {
      subtotals(first).absorb(*job_, subtotals(next));
    }
    position = first;
  }
}

void* Launch::merge_all() const {
  const std::uint64_t count = pieces_left() * team_size();
  std::uint64_t step = 1;
  while (count > step * fan_in) step *= fan_in;
  const bool has_prefix = done_alone_ != 0 || count == 0;
  Subtotals& all = has_prefix ? first_subtotals() : subtotals(0);
  for (std::uint64_t next = has_prefix ? 0 : step; next < count; next += step) {
    all.absorb(*job_, subtotals(next));
  }
  return all.finish(*job_);
}

void Launch::deliver() {
  if (job_->code->pattern == Pattern::reduce) {
    job_->code->consume(*job_, nullptr, merge_all());
  } else if (job_->code->pattern == Pattern::scan) {
    // The result is the carry for the piece after the last.
    const std::uint64_t pieces = pieces_left();
    const auto holder = static_cast<int>(pieces == 0 ? 0 : pieces % workplace_->own_part.threads);
    job_->code->consume(*job_, nullptr, scratch().pool_reduce(holder));
  }
}

}  // namespace cohort::detail::host
