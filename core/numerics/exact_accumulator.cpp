// Highway compiles the loops in this file once for each instruction set, and picks at run time.
#include <cohort/core/numerics/exact_accumulator.hpp>

// Highway 1.0 refuses -march=native on recent x86 processors unless their target is asked for.
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE <cohort/core/numerics/exact_accumulator.cpp>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace cohort::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::int64_t, 8>;

HWY_INLINE hn::Vec<Words> load_bits(const double* terms) {
  return hn::BitCast(Words(), hn::LoadU(hn::RebindToFloat<Words>(), terms));
}

/// The magnitudes of the largest term, and of the smallest that is not zero.
void find_extremes(const double* terms, std::size_t count, std::int64_t* largest,
                   std::int64_t* smallest) {
  const Words words;
  const auto no_sign = hn::Set(words, INT64_MAX);
  auto most = hn::Zero(words);
  auto least = no_sign;
  for (std::size_t i = 0; i < count; i += hn::Lanes(words)) {
    const auto magnitude = hn::And(load_bits(terms + i), no_sign);
    most = hn::Max(most, magnitude);
    least = hn::Min(least, hn::And(hn::Sub(magnitude, hn::Set(words, 1)), no_sign));
  }
  *largest = hn::GetLane(hn::MaxOfLanes(words, most));
  *smallest = std::min(hn::GetLane(hn::MinOfLanes(words, least)), *largest - 1) + 1;
}

/// Sums the normal numbers at positions `base` to `base + 52`, to `high` * 2^52 + `low` units of
/// the first. Returns whether all other terms are zero.
bool sum_window(const double* terms, std::size_t count, std::int64_t base, std::int64_t* low,
                std::int64_t* high) {
  constexpr std::int64_t leading_bit = std::int64_t{1} << 52;
  const Words words;
  const hn::RebindToUnsigned<Words> naturals;
  const auto width = hn::Set(words, 52);
  auto wrapped = hn::Zero(words);
  auto above = hn::Zero(words);
  auto others = hn::Zero(words);
  for (std::size_t i = 0; i < count; i += hn::Lanes(words)) {
    const auto bits = load_bits(terms + i);
    const auto magnitude = hn::And(bits, hn::Set(words, INT64_MAX));
    const auto offset = hn::Sub(hn::ShiftRight<52>(magnitude), hn::Set(words, base + 1));
    const auto is_outside =
        hn::RebindMask(words, hn::Gt(hn::BitCast(naturals, offset), hn::BitCast(naturals, width)));
    others = hn::IfThenElse(is_outside, hn::Or(others, magnitude), others);
    const auto shift = hn::IfThenZeroElse(is_outside, offset);
    const auto size = hn::IfThenZeroElse(
        is_outside, hn::OrAnd(hn::Set(words, leading_bit), bits, hn::Set(words, leading_bit - 1)));
    const auto mantissa = hn::IfNegativeThenElse(bits, hn::Neg(size), size);
    wrapped = hn::Add(wrapped, hn::Shl(mantissa, shift));
    above = hn::Add(above, hn::Shr(mantissa, hn::Sub(width, shift)));
  }
  *low = hn::GetLane(hn::SumOfLanes(words, hn::Sub(wrapped, hn::ShiftLeft<52>(above))));
  *high = hn::GetLane(hn::SumOfLanes(words, above));
  return hn::AllTrue(words, hn::Eq(others, hn::Zero(words)));
}

}  // namespace cohort::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cohort {
namespace detail {

HWY_EXPORT(find_extremes);
HWY_EXPORT(sum_window);

}  // namespace detail

void ExactAccumulator::add_batch(const double* terms, int count) {
  using namespace detail;
  const auto in_vectors = static_cast<std::size_t>(count / 8) * 8;
  const auto add_singly = [&](std::size_t first) {
    for (auto i = static_cast<int>(first); i < count; ++i) add_term(terms[i]);
  };
  std::int64_t low = 0;
  std::int64_t high = 0;
  const auto sum_at = [&](int base) {
    return HWY_DYNAMIC_DISPATCH(sum_window)(terms, in_vectors, base, &low, &high);
  };
  const auto add_at = [&](int base) {
    add_scaled(low, base);
    add_scaled(high, base + 52);
  };

  if (in_vectors == 0) return add_singly(0);
  if (likely_window_ != 0 && sum_at(likely_window_)) {
    add_at(likely_window_);
    return add_singly(in_vectors);
  }

  std::int64_t largest = 0;
  std::int64_t smallest = 0;
  HWY_DYNAMIC_DISPATCH(find_extremes)(terms, in_vectors, &largest, &smallest);
  const auto first = static_cast<int>(DoubleParts::position_of(smallest));
  const auto last = static_cast<int>(DoubleParts::position_of(largest));
  const bool has_subnormals = smallest != 0 && smallest >> 52 == 0;
  // No window may reach the position of infinities, and many windows are slower than none.
  constexpr int highest = 0x7fd - 53;
  likely_window_ = 0;
  if (has_subnormals || last > highest || last - first > 12 * 53) return add_singly(0);

  if (last - first <= 52) likely_window_ = std::max((first + last - 51) / 2, 0);
  for (int base = first; base <= last; base += 53) {
    sum_at(base);
    add_at(base);
  }
  add_singly(in_vectors);
}

}  // namespace cohort
#endif
