#include <cohort/core/view/copy_plan.hpp>

#include <algorithm>
#include <cstdint>
#include <span>

namespace cohort::detail {
namespace {

/// `step` times a whole number from 0 to `most`.
struct Term {
  std::size_t step;
  std::size_t most;
};

/// Whether `terms`, which add up to at most `reach`, can add up to `total`. The question is hard in
/// general, so the answer is yes once `tries` run out. Slices of one array take very few.
bool can_add_up(std::span<const Term> terms, std::size_t reach, std::size_t total, int& tries) {
  if (terms.empty() || total > reach) return total == 0;
  const auto [step, most] = terms.front();
  const std::size_t rest = reach - step * most;
  const std::size_t fewest = total > rest ? (total - rest + step - 1) / step : 0;
  for (std::size_t count = fewest; count <= std::min(most, total / step); ++count) {
    if (--tries < 0 || can_add_up(terms.subspan(1), rest, total - count * step, tries)) return true;
  }
  return false;
}

/// The offsets of the bytes of some arrays, added together.
struct Offsets {
  /// Returns the offset of the array's last byte.
  std::size_t include(const Footprint& array) {
    const std::size_t before = reach;
    add({1, array.element_bytes - 1});
    for (std::size_t r = 0; r != array.geometry.rank; ++r) {
      add({array.geometry.strides[r] * array.element_bytes, array.geometry.extents[r] - 1});
    }
    return reach - before;
  }

  /// Keeps one term for each step, the largest first.
  void add(Term term) {
    if (term.step == 0 || term.most == 0) return;
    reach += term.step * term.most;
    Term* const end = terms + count;
    Term* const place = std::find_if(terms, end, [&](Term each) { return each.step <= term.step; });
    if (place != end && place->step == term.step) {
      place->most += term.most;
    } else {
      std::copy_backward(place, end, end + 1);
      *place = term;
      ++count;
    }
  }

  Term terms[2 * max_rank + 1];
  std::size_t count = 0;
  std::size_t reach = 0;
};

}  // namespace

// A shared byte lies at some offset from the start of `a`, and at some offset back from the end of
// `b`. So the arrays overlap if two such offsets add up to the distance between those ends.
bool may_overlap(const Footprint& a, const Footprint& b) {
  Offsets offsets;
  offsets.include(a);
  const std::uintptr_t last = reinterpret_cast<std::uintptr_t>(b.data) + offsets.include(b);
  const std::size_t distance = last - reinterpret_cast<std::uintptr_t>(a.data);
  int tries = 256;
  return can_add_up({offsets.terms, offsets.count}, offsets.reach, distance, tries);
}

}  // namespace cohort::detail
