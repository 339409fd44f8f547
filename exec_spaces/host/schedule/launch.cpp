#include <cohort/core/error.hpp>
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
  workers.run(probe, &lost_slice, false);
  return lost_slice;
}

}  // namespace

Launch::Launch(Workplace& workplace, const Job& job, const Plan& plan)
    : workplace_(&workplace), job_(&job), plan_(&plan), team_size_(std::max(job.team_size, 1)) {
  if (job.code->pattern == Pattern::reduce) first_subtotals() = {};
  if (job.code->pattern == Pattern::scan) job.code->init(job, scratch().pool_reduce(0));
}

bool Launch::run_alone(bool is_timed) {
  Cursor cursor(*this, is_timed);
  cursor.work();
  done_alone_ = cursor.units_taken();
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
  cut_into_pieces();
  const std::int64_t start = team_size_ == 1 ? now_ns() : 0;
  workers.run(take_part, &brief(), team_size_ != 1);
  if (workplace.has_failed.load(std::memory_order_relaxed)) {
    workplace.has_failed.store(false, std::memory_order_relaxed);
    std::rethrow_exception(std::exchange(workplace.error, nullptr));
  }
  const auto [own_ns, own_units, granted] = workplace.own_part;
  if (granted < team_size_) {
    fail("A team of %d needs more than the %d threads that OpenMP granted. Use AUTO.", team_size_,
         granted);
  }
  if (team_size_ != 1) return;

  const std::int64_t total_ns = now_ns() - start;
  const double fraction = static_cast<double>(own_units) / static_cast<double>(plan_->units);
  workplace.cost.ran_on_threads(*job_, own_ns, fraction, total_ns);
  if (total_ns - own_ns > std::max(lost_slice_ns, own_ns / 2) && !workplace.cost.is_congested() &&
      !workers.placement().move_caller_home() && is_congested(workers)) {
    workplace.cost.found_congestion(now_ns());
  }
}

void Launch::take_part(void* briefing, Workers::Turn turn) {
  for (std::size_t at = 64; at < sizeof(Briefing); at += 64) {
    __builtin_prefetch(static_cast<char*>(briefing) + at);
  }
  const Launch& self = static_cast<Briefing*>(briefing)->launch;
  __builtin_prefetch(self.job_->functor);
  Workplace& workplace = *self.workplace_;
  thread_rank = turn.rank;
  try {
    Cursor cursor(self, turn);
    const bool is_timed = turn.rank == 0 && self.team_size_ == 1;
    const std::int64_t start = is_timed ? now_ns() : 0;
    if (cursor.has_team()) cursor.work();
    if (turn.rank == 0) {
      workplace.own_part = {is_timed ? now_ns() - start : 0, cursor.units_taken(), turn.threads};
    }
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the cause is already recorded
  } catch (...) {
    if (!workplace.has_failed.exchange(true, std::memory_order_relaxed)) {
      workplace.error = std::current_exception();
    }
  }
  thread_rank = 0;
}

void Launch::cut_into_pieces() {
  teams_ = workplace_->threads / team_size_;
  const std::uint64_t left = plan_->units - done_alone_;
  if (job_->code->pattern == Pattern::scan) {
    grains_per_piece_ = std::min(plan_->scan_units, divide_up(left, teams_));
    pieces_ = divide_up(left, grains_per_piece_);
    return;
  }
  // Threads that split a leaf's lanes lose their vectors and write to the same cache lines. So
  // they do it only if its points are costly, and there are too few leaves to go round.
  if (left >= 4 * plan_->units_per_leaf * teams_ || !CostModel::may_have_costly_points(*job_)) {
    grain_ = plan_->units_per_leaf;
  }
  const std::uint64_t grains = divide_up(plan_->units, grain_) - done_alone_ / grain_;
  pieces_ = teams_;
  if (job_->chunk != 0) {
    const std::uint64_t chunks = divide_up(job_->points, static_cast<std::uint64_t>(job_->chunk));
    pieces_ = std::min(chunks, std::clamp(CostModel::worthwhile_pieces(*job_), pieces_,
                                          pieces_ * plan_->pieces_per_team));
  }
  pieces_ = std::min(pieces_, grains);
  grains_per_piece_ = grains / pieces_;
  longer_pieces_ = grains % pieces_;
}

std::uint64_t Launch::piece_start(std::uint64_t piece) const {
  if (piece == 0) return done_alone_;
  if (piece == pieces_) return plan_->units;
  const std::uint64_t grains = piece * grains_per_piece_ + std::min(piece, longer_pieces_);
  return (done_alone_ & ~(grain_ - 1)) + grains * grain_;
}

Subtotals& Launch::first_subtotals() const {
  return *reinterpret_cast<Subtotals*>(scratch().pool_reduce(0));
}

/// In the scratch of the thread that runs the piece under the static schedule.
Subtotals& Launch::subtotals(std::uint64_t position) const {
  const std::uint64_t member = position < pieces_ ? 0 : position / pieces_;
  const std::uint64_t piece = position - member * pieces_;
  const auto teams = static_cast<std::uint64_t>(teams_);
  const std::uint64_t slot = piece < teams ? 0 : piece / teams;
  const auto thread = static_cast<int>((piece - slot * teams) * team_size_ + member);
  return *reinterpret_cast<Subtotals*>(scratch().pool_reduce(thread) +
                                       (1 + slot) * plan_->subtotal_bytes);
}

void Launch::absorb(Subtotals& into, Subtotals& from) const {
  const std::size_t bytes = job_->value_bytes;
  const auto consume = [&](void* left, void* right) { job_->code->consume(*job_, left, right); };
  if (job_->code->grouping == Grouping::exact) return consume(into.at(0, bytes), from.at(0, bytes));

  std::uint64_t start = from.begin;
  for (std::uint64_t index = 0; index != from.depth; ++index) {
    const std::uint64_t fits = std::bit_floor(from.end - start);
    const std::uint64_t units = std::min(fits, start & -start);
    job_->code->relocate(*job_, into.at(into.depth, bytes), from.at(index, bytes));
    into.push(units, false, bytes, consume);
    start += units;
  }
}

/// The last to finish of each group of Subtotals merges the group into its first, and goes on to
/// the next level, until few enough are left for merge_all().
void Launch::merge_upwards(std::uint64_t position, std::uint32_t round) const {
  const std::uint64_t count = pieces_ * team_size_;
  for (std::uint64_t step = 1; count > step * fan_in; step *= fan_in) {
    const std::uint64_t first = position - position % (step * fan_in);
    const std::uint64_t end = std::min(first + step * fan_in, count);
    if (first + step < end) {
      // No other group of any level has this as the place of its second member.
      StampedCount& word = workplace_->arrivals[first + step];
      std::uint64_t seen = word.load(std::memory_order_relaxed);
      // Each arrival releases its Subtotals, and the last acquires them all.
      while (!word.compare_exchange_weak(seen, stamp(round, count_in(round, seen) + 1),
                                         std::memory_order_acq_rel)) {
      }
      if (count_in(round, seen) + 1 != divide_up(end - first, step)) return;
    }
    for (std::uint64_t next = first + step; next < end; next += step) {
      absorb(subtotals(first), subtotals(next));
    }
    position = first;
  }
}

void* Launch::merge_all() const {
  const std::uint64_t count = pieces_ * team_size_;
  std::uint64_t step = 1;
  while (count > step * fan_in) step *= fan_in;
  const bool has_prefix = done_alone_ != 0 || count == 0;
  Subtotals& all = has_prefix ? first_subtotals() : subtotals(0);
  for (std::uint64_t next = has_prefix ? 0 : step; next < count; next += step) {
    absorb(all, subtotals(next));
  }

  const std::size_t bytes = job_->value_bytes;
  if (all.depth == 0) job_->code->init(*job_, all.at(0, bytes));
  for (std::uint64_t top = all.depth; top > 1; --top) {
    job_->code->consume(*job_, all.at(top - 2, bytes), all.at(top - 1, bytes));
  }
  return all.at(0, bytes);
}

void Launch::deliver() {
  if (job_->code->pattern == Pattern::reduce) {
    job_->code->consume(*job_, nullptr, merge_all());
  } else if (job_->code->pattern == Pattern::scan) {
    const auto holder = static_cast<int>(pieces_ == 0 ? 0 : pieces_ % workplace_->own_part.threads);
    job_->code->consume(*job_, nullptr, scratch().pool_reduce(holder));
  }
}

}  // namespace cohort::detail::host
