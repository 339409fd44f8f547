#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/cursor.hpp>
#include <cohort/exec_spaces/host/launch.hpp>

#include <algorithm>
#include <bit>
#include <thread>

namespace cohort::detail::host {
namespace {

/// The most Subtotals that one thread merges at a time.
constexpr std::uint64_t fan_in = 8;

/// Tells a long wait for a processor from one for a large share: a yield returns at once unless
/// another thread wants the processor.
bool is_congested(Workers& workers) {
  std::atomic<bool> lost_slice = false;
  const Workers::Function probe = [](void* flag, int /*rank*/, int /*threads*/) {
    const std::int64_t start = now_ns();
    std::this_thread::yield();
    if (now_ns() - start > lost_slice_ns) *static_cast<std::atomic<bool>*>(flag) = true;
  };
  workers.run(probe, &lost_slice, false);
  return lost_slice;
}

}  // namespace

Launch::Launch(Workplace& workplace, const Job& job, const Plan& plan)
    : workplace_(workplace), job_(job), plan_(plan), team_size_(std::max(job.team_size, 1)) {
  if (job.code->pattern == Pattern::reduce) first_subtotals() = {};
  if (job.code->pattern == Pattern::scan) job.code->init(job, scratch().pool_reduce(0));
}

bool Launch::run_alone(bool is_timed) {
  Cursor cursor(*this, is_timed);
  cursor.work();
  done_alone_ = cursor.units_taken();
  return done_alone_ == plan_.units;
}

void Launch::run_on(Workers& workers) {
  // Words that are still zero must not look as if this launch wrote them.
  if (++workplace_.launches == 0) ++workplace_.launches;
  number_ = workplace_.launches;
  cut_into_pieces();

  const std::int64_t start = now_ns();
  workers.run(take_part, this, team_size_ != 1);
  if (has_failed_.load(std::memory_order_relaxed)) std::rethrow_exception(error_);
  if (granted_ < team_size_) {
    fail("A team of %d needs more than the %d threads that OpenMP granted. Use AUTO.", team_size_,
         granted_);
  }
  if (team_size_ != 1) return;
  const double fraction = static_cast<double>(own_units_) / static_cast<double>(plan_.units);
  const std::int64_t total_ns = now_ns() - start;
  CostModel& cost = workplace_.cost;
  cost.ran_on_threads(job_, own_ns_, fraction, total_ns);
  const std::int64_t waited_ns = total_ns - own_ns_;
  if (waited_ns > std::max(lost_slice_ns, own_ns_ / 2) && !cost.is_congested() &&
      is_congested(workers)) {
    cost.found_congestion(now_ns());
  }
}

void Launch::take_part(void* launch, int rank, int threads) {
  Launch& self = *static_cast<Launch*>(launch);
  thread_rank = rank;
  try {
    Cursor cursor(self, rank, threads);
    const std::int64_t start = rank == 0 ? now_ns() : 0;
    if (cursor.has_team()) cursor.work();
    if (rank == 0) {
      self.own_ns_ = now_ns() - start;
      self.own_units_ = cursor.units_taken();
      self.granted_ = threads;
    }
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the cause is already recorded
  } catch (...) {
    // Relaxed: the error is read after the threads have been joined.
    if (!self.has_failed_.exchange(true, std::memory_order_relaxed)) {
      self.error_ = std::current_exception();
    }
  }
  thread_rank = 0;
}

void Launch::cut_into_pieces() {
  teams_ = workplace_.threads / team_size_;
  const std::uint64_t left = plan_.units - done_alone_;
  if (job_.code->pattern == Pattern::scan) {
    grain_ = std::min(plan_.scan_units, divide_up(left, teams_));
    pieces_ = divide_up(left, grain_);
    return;
  }
  pieces_ = std::min(teams_ * plan_.pieces_per_team, left);
  if (job_.chunk > 1) {
    const std::uint64_t chunks = divide_up(job_.points, static_cast<std::uint64_t>(job_.chunk));
    pieces_ = std::min(pieces_, chunks);
  }
  // Part of a leaf is slow to run, so leaves are split only when there are too few to go round.
  if (left >= 4 * plan_.units_per_leaf * pieces_) grain_ = plan_.units_per_leaf;
}

std::uint64_t Launch::piece_start(std::uint64_t piece) const {
  if (piece == 0) return done_alone_;
  if (piece == pieces_) return plan_.units;
  if (job_.code->pattern == Pattern::scan) return done_alone_ + piece * grain_;
  const std::uint64_t left = plan_.units - done_alone_;
  const std::uint64_t start =
      done_alone_ + piece * (left / pieces_) + std::min(piece, left % pieces_);
  return (start + grain_ / 2) & ~(grain_ - 1);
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
                                       (1 + slot) * plan_.subtotal_bytes);
}

void Launch::absorb(Subtotals& into, Subtotals& from) const {
  const std::size_t bytes = job_.value_bytes;
  const auto consume = [&](void* left, void* right) { job_.code->consume(job_, left, right); };
  if (job_.code->grouping == Grouping::exact) return consume(into.at(0, bytes), from.at(0, bytes));

  std::uint64_t start = from.begin;
  for (std::uint64_t index = 0; index != from.depth; ++index) {
    const std::uint64_t fits = std::bit_floor(from.end - start);
    const std::uint64_t units = std::min(fits, start & -start);
    job_.code->relocate(job_, into.at(into.depth, bytes), from.at(index, bytes));
    into.push(units, false, bytes, consume);
    start += units;
  }
}

/// The last to finish of each group of Subtotals merges the group into its first, and goes on to
/// the next level, until few enough are left for merge_all().
void Launch::merge_upwards(std::uint64_t position) const {
  const std::uint64_t count = pieces_ * team_size_;
  for (std::uint64_t step = 1; count > step * fan_in; step *= fan_in) {
    const std::uint64_t first = position - position % (step * fan_in);
    const std::uint64_t end = std::min(first + step * fan_in, count);
    if (first + step < end) {
      // No other group of any level has this as the place of its second member.
      std::atomic<std::uint64_t>& word = workplace_.arrivals[first + step];
      std::uint64_t seen = word.load(std::memory_order_relaxed);
      std::uint64_t arrived = 0;
      do {
        arrived = seen >> 32 == number_ ? seen + 1 : stamp(1);
        // Each arrival releases its Subtotals, and the last acquires them all.
      } while (!word.compare_exchange_weak(seen, arrived, std::memory_order_acq_rel));
      if (arrived - stamp(0) != divide_up(end - first, step)) return;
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

  const std::size_t bytes = job_.value_bytes;
  if (all.depth == 0) job_.code->init(job_, all.at(0, bytes));
  for (std::uint64_t top = all.depth; top > 1; --top) {
    job_.code->consume(job_, all.at(top - 2, bytes), all.at(top - 1, bytes));
  }
  return all.at(0, bytes);
}

void Launch::deliver() {
  if (job_.code->pattern == Pattern::reduce) {
    job_.code->consume(job_, nullptr, merge_all());
  } else if (job_.code->pattern == Pattern::scan) {
    const auto holder = static_cast<int>(pieces_ == 0 ? 0 : pieces_ % granted_);
    job_.code->consume(job_, nullptr, scratch().pool_reduce(holder));
  }
}

void Launch::await(const std::atomic<std::uint64_t>& word, std::uint32_t count) const {
  const std::uint64_t wanted = stamp(count);
  const auto has_arrived = [&] { return word.load(std::memory_order_acquire) == wanted; };
  const auto is_over = [&] { return has_arrived() || has_failed_.load(std::memory_order_relaxed); };
  // Dozing, rather than being woken, keeps a barrier's fast path to one plain store.
  if (!poll(is_over)) {
    while (!is_over()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  if (!has_arrived()) throw Cancelled();
}

}  // namespace cohort::detail::host
