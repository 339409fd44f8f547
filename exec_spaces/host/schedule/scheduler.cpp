#include <cohort/core/numerics/speculation.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/schedule/scheduler.hpp>
#include <cohort/exec_spaces/host/schedule/stealing.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace cohort::detail::host {

bool Share::next() {
  if (ahead == Ahead::scheduled_runs) return static_cast<Scheduler*>(this)->advance();
  return std::exchange(ahead, Ahead::nothing) == Ahead::this_run;
}

Scheduler::Scheduler(const Launch& launch, Workers::Turn turn)
    : launch_(launch),
      workplace_(*launch.workplace_),
      job_(*launch.job_),
      plan_(*launch.plan_),
      scratch_(launch.scratch().pool_reduce(turn.rank)),
      first_key_(launch.first_key_ + (std::uint64_t{turn.round} << rank_bits)),
      team_(turn.rank),
      teams_(turn.threads) {
  const auto [rank, threads, round] = turn;
  axes = job_.axes;
  leaf = plan_.leaf;
  team_state_.round = round;
  if (job_.team_size == 0) return;

  team = &team_state_;
  team->workplace = &workplace_;
  team->size = job_.team_size;
  if (team->size != 1) {
    team_ = rank / team->size;
    teams_ = threads / team->size;
    team->rank = rank % team->size;
  }
  team->leader = rank - team->rank;
  const auto cut = [](TeamState::Region(&levels)[2], char* start, const std::size_t(&bytes)[2]) {
    levels[0] = {start, bytes[0]};
    levels[1] = {start + in_whole_lines(bytes[0]), bytes[1]};
  };
  cut(team->team_scratch, launch.scratch().team_shared(team->leader), job_.scratch.per_team);
  cut(team->thread_scratch, launch.scratch().thread_private(rank), job_.scratch.per_thread);
}

Scheduler::Scheduler(const Launch& launch, bool is_timed) : Scheduler(launch, Workers::Turn()) {
  is_only_thread_ = true;
  is_timed_ = is_timed;
  if (job_.code->pattern == Pattern::reduce) start_subtotals(launch.first_subtotals(), 0);
}

void Scheduler::work() {
  const struct Scope {
    bool was_inside = std::exchange(inside_kernel, true);
    int rank = thread_rank;
    std::uint64_t key = rank_key;
    ~Scope() {
      inside_kernel = was_inside;
      thread_rank = rank;
      rank_key = key;
    }
  } scope;
  const Versions& versions = job_.code->work;
  const Work version = may_speculate() ? versions.speculative : versions.plain;
  if (workplace_.meter == nullptr) return version(job_.functor, job_, *this);
  workplace_.meter->measure(team_ * team_state_.size + team_state_.rank, [this, version] {
    version(job_.functor, job_, *this);
    return units_taken_ != 0;
  });
}

void Scheduler::work_on(std::uint64_t first_unit, std::uint64_t last_unit, Subtotals* subtotals) {
  is_swept = true;
  unit_ = end_ = first_unit;
  piece_end_ = last_unit;
  units_taken_ = last_unit - first_unit;
  subtotals_ = subtotals;
  work();
}

/// The two versions may fuse multiplies and adds differently, so all threads follow a caller that
/// traps.
bool Scheduler::may_speculate() const {
  return plan_.may_speculate != 0 && launch_.caller_traps_ == 0 &&
         (is_only_thread_ || !traps_are_on());
}

bool Scheduler::advance() {
  if (passes == totals) {
    pass_carry();
    return true;
  }
  if (unit_ == end_ && !(is_only_thread_ ? take_alone() : take_piece())) return false;
  switch (job_.code->pattern) {
    case Pattern::for_each:
      plan_.tiles != 0 ? describe_tile() : describe_points(end_);
      break;
    case Pattern::reduce:
      describe_leaves();
      break;
    case Pattern::scan:
      describe_scan();
      break;
  }
  return true;
}

/// Makes this thread the rank that has its place in team number `number`.
void Scheduler::play(std::uint64_t number) {
  if (first_key_ == 0) return;
  if (number >= plan_.teams) number %= plan_.teams;
  thread_rank = static_cast<int>(number) * team_state_.size + team_state_.rank;
  rank_key = first_key_ + static_cast<std::uint64_t>(thread_rank);
}

bool Scheduler::take_alone() {
  units_taken_ = end_;
  if (is_timed_ ? !is_worth_going_on_alone() : end_ == plan_.units) {
    if (batched_ != 0) fold_batch();
    return false;
  }
  if (end_ == plan_.pieces.start(piece_ + 1)) play(++piece_);
  end_ = plan_.pieces.start(piece_ + 1);
  if (is_timed_ && unit_ == 0) end_ = plan_.pieces.trial_end();
  return true;
}

/// Checks now and then that the kernel is as cheap as predicted, in any part of its range.
bool Scheduler::is_worth_going_on_alone() {
  if (end_ == 0) {
    started_ns_ = now_ns();
    return true;
  }
  const bool is_done = end_ == plan_.units;
  const std::uint64_t pieces = plan_.pieces.count();
  // Threads could do no better with only the last piece.
  const bool is_last_piece_next = end_ == plan_.pieces.start(pieces - 1);
  if (!is_done && (piece_ < next_checked_piece_ || is_last_piece_next)) return true;
  next_checked_piece_ = piece_ + pieces / CostModel::most_checks;

  const std::int64_t now = now_ns();
  const double fraction = static_cast<double>(end_) / static_cast<double>(plan_.units);
  if (!is_done && !workplace_.cost.is_overdue(now - started_ns_, fraction)) return true;
  workplace_.cost.ran_inline(job_, started_ns_, now, fraction);
  return false;
}

bool Scheduler::take_piece() {
  if (end_ != piece_end_) {
    if (is_swept) play(static_cast<std::uint64_t>(team_));
    end_ = piece_end_;
    return true;
  }
  if (batched_ != 0) fold_batch();
  if (is_swept) return false;
  const std::uint64_t pieces = launch_.pieces_left();
  const auto member = static_cast<std::uint64_t>(team_state_.rank);
  if (subtotals_ != nullptr) launch_.merge_upwards(member * pieces + piece_, team_state_.round);
  if (workplace_.has_failed.load(std::memory_order_relaxed)) return false;

  const bool is_dynamic = plan_.dynamic_pieces != 0;
  piece_ = is_dynamic ? claim_dynamically() : piece_ == none ? team_ : piece_ + teams_;
  if (piece_ >= pieces) return false;
  play(is_dynamic ? team_ : launch_.first_piece_ + piece_);
  unit_ = launch_.piece_start(piece_);
  end_ = piece_end_ = launch_.piece_start(piece_ + 1);
  units_taken_ += end_ - unit_;
  // Where a loop is cut can change how its points round, so cut it where an inline launch would.
  if (unit_ == 0 && !is_dynamic && job_.code->pattern != Pattern::scan)
    end_ = plan_.pieces.trial_end();
  if (job_.code->pattern == Pattern::reduce) {
    start_subtotals(launch_.subtotals(member * pieces + piece_), member * plan_.units + unit_);
  }
  return true;
}

/// A team's leader claims a piece, and tells the others.
std::uint64_t Scheduler::claim_dynamically() {
  std::uint64_t piece = none;
  if (team_state_.rank == 0) {
    const Stealing pieces(workplace_, team_state_.round, launch_.pieces_left(), plan_.teams);
    piece = pieces.claim(static_cast<std::uint64_t>(team_), victim_).value_or(none);
  }
  if (team_state_.size != 1) {
    const TeamState::Combine take_leaders = [](void*, void* mine, const void* other,
                                               bool is_lower) {
      if (is_lower) *static_cast<std::uint64_t*>(mine) = *static_cast<const std::uint64_t*>(other);
    };
    team_state_.exchange(&piece, sizeof(piece), take_leaders, nullptr);
  }
  return piece;
}

/// Hands out the units up to `end`.
void Scheduler::describe_points(std::uint64_t end) {
  first = unit_ * leaf;
  last = std::min(end * leaf, job_.points);
  unit_ = end;
  if (plan_.row_grain != 0) {
    first = plan_.cut_in_row(first, job_.row());
    last = plan_.cut_in_row(last, job_.row());
  }
}

void Scheduler::describe_tile() {
  axes = tile_;
  last = Tiling(job_).locate(unit_++, tile_);
}

void Scheduler::start_subtotals(Subtotals& subtotals, std::uint64_t first_leaf) {
  subtotals.start(job_, first_leaf);
  subtotals_ = &subtotals;
}

/// Leaves are handed out up to the end of a batch, whose totals are then joined in a tight loop.
/// A value that is too large for batches is built where it belongs.
void Scheduler::describe_leaves() {
  if (job_.code->grouping == Grouping::exact) {
    slots = subtotals_->at(job_, 0);
    return describe_points(end_);
  }
  const std::uint64_t place = (subtotals_->end + batched_) & (plan_.batch - 1);
  if (place == 0 && batched_ != 0) fold_batch();
  const std::uint64_t count = std::min(end_ - unit_, plan_.batch - place);
  slots = plan_.batch_bytes == 0 ? subtotals_->top(job_)
                                 : scratch_ + batched_ * plan_.values_per_leaf * job_.value_bytes;
  batched_ += count;
  describe_points(unit_ + count);
}

void Scheduler::fold_batch() {
  Subtotals& tree = *subtotals_;
  std::uint64_t left = std::exchange(batched_, 0);
  if (plan_.batch_bytes == 0) return tree.push(job_, 1, tree.top(job_));

  // No leaf follows the very last, so the subtree that ends with it need not be full.
  const bool ends_tree = tree.end + left == plan_.units * launch_.team_size();
  char* const spare = plan_.spare_in(scratch_, job_);
  for (char* values = scratch_; left != 0;) {
    const std::uint64_t leaves =
        Subtotals::subtree_at(tree.end, ends_tree ? std::bit_ceil(left) : left);
    const std::uint64_t count = std::min(leaves, left) * plan_.values_per_leaf;
    job_.code->fold(job_, tree.top(job_), values, count, spare);
    tree.push(job_, leaves, tree.top(job_));
    values += count * job_.value_bytes;
    left -= std::min(leaves, left);
  }
}

void Scheduler::describe_scan() {
  slots = scratch_;
  passes = teams_ == 1 ? both : totals;
  describe_points(end_);
  if (passes == both && last == job_.points) last_carry = slots;
}

/// Between a scan's two passes over a piece.
void Scheduler::pass_carry() {
  const std::uint32_t round = team_state_.round;
  const int successor = (team_ + 1) % teams_;
  void* const next_carry = launch_.scratch().pool_reduce(successor);
  const bool is_exact = job_.code->grouping == Grouping::exact;

  if (piece_ != 0) workplace_.await(workplace_.desk(team_).carry_for, stamp(round, piece_));
  job_.code->spread_carry(job_, slots, is_exact ? 1 : divide_up(last - first, leaf), next_carry);
  // Releases the carry to the acquire in the successor's await().
  workplace_.desk(successor).carry_for.store(stamp(round, piece_ + 1), std::memory_order_release);
  passes = finals;
  if (last == job_.points) last_carry = next_carry;
}

}  // namespace cohort::detail::host
