#include <cohort/core/patterns/lanes.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/host/schedule/scheduler.hpp>

#include <algorithm>
#include <utility>

namespace cohort::detail::host {

bool Share::next() { return static_cast<Cursor*>(this)->advance(); }
void Share::await_carry() { static_cast<Cursor*>(this)->receive_carry(); }
void Share::pass_carry() { static_cast<Cursor*>(this)->send_carry(); }

Cursor::Cursor(const Launch& launch, Workers::Turn turn)
    : launch_(launch),
      workplace_(*launch.workplace_),
      job_(*launch.job_),
      plan_(*launch.plan_),
      team_(turn.rank),
      teams_(turn.threads) {
  const auto [rank, threads, round] = turn;
  axes = job_.axes;
  is_alone = threads == 1;
  seat_.round = round;
  if (job_.team_size == 0) return;

  seat = &seat_;
  seat_.workplace = &workplace_;
  seat_.size = job_.team_size;
  if (seat_.size != 1) {
    team_ = rank / seat_.size;
    teams_ = threads / seat_.size;
    seat_.rank = rank % seat_.size;
  }
  seat_.leader = rank - seat_.rank;
  const auto cut = [](Seat::Region(&levels)[2], char* start, const std::size_t(&bytes)[2]) {
    levels[0] = {start, bytes[0]};
    levels[1] = {start + in_whole_lines(bytes[0]), bytes[1]};
  };
  cut(seat_.team_scratch, launch.scratch().team_shared(seat_.leader), job_.scratch.per_team);
  cut(seat_.thread_scratch, launch.scratch().thread_private(rank), job_.scratch.per_thread);
}

Cursor::Cursor(const Launch& launch, bool is_timed) : Cursor(launch, Workers::Turn()) {
  is_only_thread_ = true;
  is_timed_ = is_timed;
  if (job_.code->pattern == Pattern::reduce) subtotals = &launch.first_subtotals();
  if (job_.code->pattern == Pattern::scan) carry = launch.scratch().pool_reduce(0);
}

void Cursor::work() {
  const struct Scope {
    bool was_inside = std::exchange(inside_kernel, true);
    ~Scope() { inside_kernel = was_inside; }
  } scope;
  job_.code->work(job_, *this);
}

bool Cursor::advance() {
  if (unit_ == end_ && !(is_only_thread_ ? take_alone() : take_piece())) return false;
  if (plan_.units_per_leaf != 1) {
    describe_lanes();
  } else {
    describe_units();
  }
  return true;
}

/// A timed launch takes a small first part, to see whether the kernel is as cheap as predicted.
bool Cursor::take_alone() {
  const std::uint64_t units = plan_.units;
  units_taken_ = end_;
  if (!is_timed_) return std::exchange(end_, units) != units;

  CostModel& cost = workplace_.cost;
  if (end_ == 0) {
    end_ = divide_up(units, 4 * static_cast<std::uint64_t>(workplace_.threads));
    // Whole leaves and whole vectors are quickest.
    if (end_ > lane_count || (plan_.units_per_leaf != 1 && units >= 4 * lane_count)) {
      end_ = divide_up(end_, lane_count) * lane_count;
    }
    started_ns_ = now_ns();
    return true;
  }
  const std::int64_t now = now_ns();
  const double fraction = static_cast<double>(end_) / static_cast<double>(units);
  if (end_ == units || cost.is_overdue(now - started_ns_, fraction)) {
    cost.ran_inline(job_, started_ns_, now, fraction);
    return false;
  }
  end_ = units;
  return true;
}

bool Cursor::take_piece() {
  const std::uint64_t pieces = launch_.pieces_;
  const std::uint64_t position = static_cast<std::uint64_t>(seat_.rank) * pieces;
  if (subtotals != nullptr) launch_.merge_upwards(position + piece_, seat_.round);
  if (workplace_.has_failed.load(std::memory_order_relaxed)) return false;

  if (job_.chunk != 0 && job_.code->pattern != Pattern::scan) {
    piece_ = claim_dynamically();
  } else {
    piece_ = piece_ == none ? team_ : piece_ + teams_;
  }
  if (piece_ >= pieces) return false;
  unit_ = launch_.piece_start(piece_);
  end_ = launch_.piece_start(piece_ + 1);
  units_taken_ += end_ - unit_;

  if (job_.code->pattern == Pattern::reduce) {
    const std::uint64_t start = static_cast<std::uint64_t>(seat_.rank) * plan_.units + unit_;
    subtotals = &(launch_.subtotals(position + piece_) = {start, start, 0});
  } else if (job_.code->pattern == Pattern::scan) {
    carry = launch_.scratch().pool_reduce(team_);
    next_carry = launch_.scratch().pool_reduce((team_ + 1) % teams_);
  }
  return true;
}

/// A team works through its own run of pieces, and then through those of the others.
std::uint64_t Cursor::claim_dynamically() {
  std::uint64_t piece = none;
  const int owners = launch_.teams_;
  while (seat_.rank == 0 && victims_emptied_ != owners) {
    piece = claim_from((team_ + victims_emptied_) % owners);
    if (piece != none) break;
    ++victims_emptied_;
  }
  if (seat_.size != 1) {
    const Seat::Combine take_leaders = [](void*, void* mine, const void* other, bool is_lower) {
      if (is_lower) *static_cast<std::uint64_t*>(mine) = *static_cast<const std::uint64_t*>(other);
    };
    seat_.exchange(&piece, sizeof(piece), take_leaders, nullptr);
  }
  return piece;
}

std::uint64_t Cursor::claim_from(int victim) {
  const auto owners = static_cast<std::uint64_t>(launch_.teams_);
  const std::uint64_t first_piece = launch_.pieces_ * victim / owners;
  const std::uint64_t count = launch_.pieces_ * (victim + 1) / owners - first_piece;
  // Relaxed: the word only shares out numbers, and publishes no data.
  auto& word = workplace_.desk(victim).pieces_taken;
  std::uint64_t seen = word.load(std::memory_order_relaxed);
  for (;;) {
    const std::uint64_t taken = count_in(seat_.round, seen);
    if (taken >= count) return none;
    if (word.compare_exchange_weak(seen, stamp(seat_.round, taken + 1),
                                   std::memory_order_relaxed)) {
      return first_piece + taken;
    }
  }
}

void Cursor::describe_units() {
  if (plan_.tiles != 0) {
    axes = tile_;
    first = 0;
    last = Tiling(job_).locate(unit_++, tile_);
    return;
  }
  first = unit_ * plan_.leaf;
  last = std::min(end_ * plan_.leaf, job_.points);
  leaf = job_.code->grouping == Grouping::exact ? last - first : plan_.leaf;
  unit_ = end_;
}

/// A piece is some lanes of a leaf, then whole leaves, then some lanes of another.
void Cursor::describe_lanes() {
  // The lanes of the last leaf that have no points go with the last that has.
  const std::uint64_t end = end_ == plan_.units ? divide_up(end_, lane_count) * lane_count : end_;
  const std::uint64_t leaf_start = unit_ - unit_ % lane_count;
  const bool is_whole = unit_ == leaf_start && end - unit_ >= lane_count;
  const std::uint64_t stop =
      is_whole ? end - end % lane_count : std::min(end, leaf_start + lane_count);
  first_lane = static_cast<int>(unit_ - leaf_start);
  last_lane = is_whole ? lane_count : static_cast<int>(stop - leaf_start);
  leaf = plan_.leaf;
  first = leaf_start / lane_count * leaf;
  last = std::min(divide_up(stop, lane_count) * leaf, job_.points);
  unit_ = std::min(stop, end_);
}

void Cursor::receive_carry() const {
  if (piece_ != 0) workplace_.await(workplace_.desk(team_).carry_for, stamp(seat_.round, piece_));
}

void Cursor::send_carry() const {
  Desk& successor = workplace_.desk((team_ + 1) % teams_);
  // Releases the carry, which the successor acquires in receive_carry().
  successor.carry_for.store(stamp(seat_.round, piece_ + 1), std::memory_order_release);
}

}  // namespace cohort::detail::host
