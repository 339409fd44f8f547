#include <cohort/core/runtime/own_launches.hpp>
#include <cohort/core/view/census.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/sweep/stage.hpp>

#include <algorithm>
#include <cstdlib>

namespace cohort::detail::host {
namespace {

const Axis& slowest_axis(const Job& job) {
  return job.axes[job.left_is_fastest ? job.rank - 1 : 0];
}

/// Calls `copy`, and adds to `found` the allocation of each View that it copies.
template <class Copy>
auto noting_views(Allocations& found, const Copy& copy) {
  const Census census;
  auto result = copy();
  found.insert(found.end(), census.found().begin(), census.found().end());
  return result;
}

}  // namespace

/// A dynamic schedule says that equal shares of the indices would not be equal work. A job
/// that is cut within vectors keeps its bits only with the cuts of a separate launch.
bool Stage::can_be(const Job& job) {
  const Axis axis = slowest_axis(job);
  if (own_launches != nullptr && own_launches->view().rank == 0) return false;
  if (job.points > 1 && is_cut_within_vectors(job)) return false;
  return job.code->pattern != Pattern::scan && job.team_size == 0 && job.chunk == 0 &&
         job.points != 0 && axis.extent != 0 && axis.begin > -farthest_index &&
         axis.begin < farthest_index && axis.extent < farthest_index / job.pack_width;
}

Stage::Stage(std::string_view label, const Job& job)
    : owned_(noting_views(arrays_, [&] { return OwnedJob(label, job); })) {}

void Stage::add_owner(const Tracker& owner) {
  owners_.push_back(noting_views(arrays_, [&] { return owner; }));
}

bool Stage::must_follow(const Stage& earlier) const {
  const Job& before = earlier.job();
  // A result is stored at the end of its pass, and any later kernel may have a pointer to it.
  return before.code->pattern == Pattern::reduce || job().rank != before.rank ||
         job().left_is_fastest != before.left_is_fastest;
}

SlowAxis::SlowAxis(const Job& job, std::uint64_t step)
    : points_(job.points),
      step_(step),
      begin_(slowest_axis(job).begin),
      slab_(job.points / static_cast<std::uint64_t>(slowest_axis(job).extent)),
      width_(job.rank == 1 ? job.pack_width : 1) {}

std::uint64_t SlowAxis::offset_of(std::int64_t index) const {
  return static_cast<std::uint64_t>(std::clamp(index, begin_, end()) - begin_);
}

std::uint64_t SlowAxis::cut_below(std::int64_t index) const {
  const std::uint64_t cut = offset_of(index) / width_ * slab_;
  return cut == points_ ? cut : cut - cut % step_;
}

std::uint64_t SlowAxis::cut_from(std::int64_t index) const {
  return std::min(divide_up(divide_up(offset_of(index), width_) * slab_, step_) * step_, points_);
}

std::int64_t SlowAxis::index_at(std::uint64_t cut) const {
  return begin_ + static_cast<std::int64_t>(cut / slab_ * width_);
}

std::int64_t SlowAxis::index_past(std::uint64_t cut) const {
  return begin_ + static_cast<std::int64_t>(divide_up(cut, slab_) * width_);
}

}  // namespace cohort::detail::host
