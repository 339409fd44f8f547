// The order in which a pass runs the points of its stages. For .cpp files only.
//
// A point may run once each earlier stage has run all its points within reach of it. So the stages
// move up the slowest index one behind another, and what one leaves in the cache the next finds.
//
//   stage 2   |aaaaaaaaaaaa..........|bbbbbbbbbbbb........|     a, b: what two parts have run
//   stage 1   |aaaaaaaaaaaaaa......|bbbbbbbbbbbbbbbb......|
//   stage 0   |aaaaaaaaaaaaaaaa..|bbbbbbbbbbbbbbbbbbbb....|     slowest index -->
//
// The borders between parts lean the other way, so a part can start without its neighbours. It can
// finish only when the next part has left their border behind.
#pragma once

#include <cohort/exec_spaces/host/sweep/stage.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace cohort::detail::host {

inline constexpr std::int64_t no_index = std::numeric_limits<std::int64_t>::max() / 2;

/// A cut in each stage, such that no point after one needs a point before another.
struct Border {
  Border(std::span<const SlowAxis> axes, std::int64_t reach, std::int64_t at)
      : index(at), horizon(at) {
    cuts.reserve(axes.size());
    for (const SlowAxis& axis : axes) {
      const std::uint64_t cut = cuts.emplace_back(axis.cut_from(horizon));
      if (cut != 0) horizon = std::max(horizon, axis.index_past(cut) + reach);
    }
  }

  std::int64_t index;    ///< Every point after the cuts has this index or a higher one.
  std::int64_t horizon;  ///< The points before the cuts need none from this index on.
  std::vector<std::uint64_t> cuts;
};

/// How far each stage has come in the part between two borders.
class Front {
 public:
  Front(std::span<const SlowAxis> axes, std::int64_t reach, const Border& first, const Border& last)
      : axes_(axes), reach_(reach), last_(last), cuts_(first.cuts), lead_(first.index) {
    for (std::size_t k = 0; k != axes_.size(); ++k) rear_ = std::min(rear_, next_index(k));
  }

  /// Below this index, all that the part and those after it have to run has run.
  std::int64_t rear() const { return rear_; }
  bool is_done() const { return cuts_ == last_.cuts; }

  /// Whether it can go no further until pass_border().
  bool is_at_border() const { return !has_passed_ && lead_ >= last_.index; }
  /// Says that the next part has run all that lies below the border's horizon.
  void pass_border() { has_passed_ = true; }

  /// Moves on by `block` indices. It calls `run(stage, first, last)` for the points that this
  /// frees.
  template <class Run>
  void advance(std::int64_t block, const Run& run) {
    lead_ = std::max(lead_, rear_) + block;
    if (!has_passed_) lead_ = std::min(lead_, last_.index);
    rear_ = no_index;
    for (std::size_t k = 0; k != axes_.size(); ++k) {
      const std::int64_t limit = std::min(lead_, rear_ - reach_);
      const std::uint64_t cut = std::min(axes_[k].cut_below(limit), last_.cuts[k]);
      if (cut > cuts_[k]) run(k, std::exchange(cuts_[k], cut), cut);
      rear_ = std::min(rear_, next_index(k));
    }
  }

 private:
  /// The least index of stage `k` that may not have run.
  std::int64_t next_index(std::size_t k) const {
    const std::uint64_t end = has_passed_ ? last_.cuts[k] : axes_[k].points();
    return cuts_[k] == end ? no_index : axes_[k].index_at(cuts_[k]);
  }

  std::span<const SlowAxis> axes_;
  std::int64_t reach_;
  const Border& last_;
  std::vector<std::uint64_t> cuts_;
  std::int64_t lead_;  ///< No stage has run this index.
  std::int64_t rear_ = no_index;
  bool has_passed_ = false;
};

}  // namespace cohort::detail::host
