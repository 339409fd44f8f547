// C++26's padded layouts, which release 0.6.0 of the reference implementation lacks.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/mdspan/vocabulary.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

/// Whether two strided mappings of one rank give the same offsets for the same indices.
template <class A, class B>
COHORT_FUNCTION constexpr bool same_offsets(const A& a, const B& b) {
  bool same_strides = true;
  bool is_empty = false;
  if constexpr (A::extents_type::rank() > 0) {
    for (std::size_t r = 0; r != A::extents_type::rank(); ++r) {
      const auto extent = a.extents().extent(r);
      if (std::cmp_not_equal(extent, b.extents().extent(r))) return false;
      is_empty = is_empty || extent == 0;
      same_strides = same_strides && (extent == 1 || std::cmp_equal(a.stride(r), b.stride(r)));
    }
  }
  return same_strides || is_empty;
}

/// Checks a conversion from the mapping `from`, which the standard leaves unchecked.
template <class To, class From>
COHORT_FUNCTION constexpr void require_same_offsets(const To& to, const From& from) {
  if (!detail::same_offsets(to, from)) {
    fail_anywhere(
        "An array's extents or strides do not fit the mdspan layout that it is converted to. Use "
        "layout_stride with run-time extents.");
  }
}

/// Rows of the contiguous index start a pitch apart, and all slower indices are packed.
template <class Layout, std::size_t Padding, class Extents>
class PaddedMapping {
  using Order = typename Unpadded<Layout>::type;
  static constexpr std::size_t rank = Extents::rank();
  static constexpr bool is_left = std::is_same_v<Order, layout_left>;

 public:
  static constexpr std::size_t padding_value = Padding;
  using extents_type = Extents;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = typename Extents::rank_type;
  using layout_type = Layout;

  COHORT_FUNCTION constexpr PaddedMapping() : PaddedMapping(Extents()) {}
  COHORT_FUNCTION constexpr PaddedMapping(const Extents& shape)
      : PaddedMapping(shape, Padding == at_run_time ? 1 : Padding) {}
  /// The pitch is the least multiple of `padding` that holds a row.
  template <std::convertible_to<index_type> Number>
  COHORT_FUNCTION constexpr PaddedMapping(const Extents& shape, Number padding) : extents_(shape) {
    const auto step = static_cast<index_type>(padding);
    if (Padding != at_run_time && std::cmp_not_equal(step, Padding)) {
      fail_anywhere("A padded layout was given another padding than its type has. Leave it out.");
    }
    if (step > 0) pitch_ = static_cast<index_type>((pitch_ + step - 1) / step * step);
  }

  /// Throws if the strides of `other` are not those of this layout.
  template <MappingInOrder<Order> Other>
    requires std::is_constructible_v<Extents, typename Other::extents_type>
  COHORT_FUNCTION constexpr explicit(
      !std::is_convertible_v<typename Other::extents_type, Extents> ||
      (rank > 0 && std::is_same_v<typename Other::layout_type, layout_stride>))
      PaddedMapping(const Other& other)
      : PaddedMapping(Extents(other.extents())) {
    if constexpr (Padding == at_run_time && rank > 1) {
      // The stride of an extent of 1 means nothing, so the first longer one gives the pitch.
      std::size_t step = 1;
      while (step + 1 < rank && extents_.extent(nth_fastest(step)) == 1) ++step;
      const auto pitch = static_cast<index_type>(other.stride(nth_fastest(step)));
      if (pitch > pitch_) pitch_ = pitch;
    }
    detail::require_same_offsets(*this, other);
  }

  /// Throws if there are gaps between the rows.
  template <MappingInOrder<Order> Packed>
    requires(std::is_same_v<typename Packed::layout_type, layout_left> ||
             std::is_same_v<typename Packed::layout_type, layout_right>) &&
            std::is_constructible_v<typename Packed::extents_type, Extents>
  COHORT_FUNCTION constexpr operator Packed() const {
    const Packed packed{typename Packed::extents_type(extents_)};
    detail::require_same_offsets(packed, *this);
    return packed;
  }

  template <std::convertible_to<index_type>... Indices>
    requires(sizeof...(Indices) == rank)
  COHORT_FORCEINLINE_FUNCTION constexpr index_type operator()(Indices... indices) const {
    return offset(std::make_index_sequence<rank>(), static_cast<index_type>(indices)...);
  }

  COHORT_FUNCTION constexpr const Extents& extents() const { return extents_; }
  COHORT_FUNCTION constexpr index_type stride(rank_type r) const {
    return stride_of(r, std::make_index_sequence<rank>());
  }
  COHORT_FUNCTION constexpr std::array<index_type, rank> strides() const {
    std::array<index_type, rank> all = {};
    for (std::size_t r = 0; r != rank; ++r) all[r] = stride(r);
    return all;
  }
  COHORT_FUNCTION constexpr index_type required_span_size() const {
    index_type span = 1;
    for (std::size_t r = 0; r != rank; ++r) {
      if (extents_.extent(r) == 0) return 0;
      span += (extents_.extent(r) - 1) * stride(r);
    }
    return span;
  }

  COHORT_FUNCTION static constexpr bool is_always_unique() { return true; }
  COHORT_FUNCTION static constexpr bool is_always_strided() { return true; }
  COHORT_FUNCTION static constexpr bool is_always_exhaustive() {
    if constexpr (rank > 1 && Padding != at_run_time) {
      constexpr std::size_t row = Extents::static_extent(nth_fastest(0));
      return row != at_run_time && (Padding == 0 || row % Padding == 0);
    } else {
      return rank <= 1;
    }
  }
  COHORT_FUNCTION static constexpr bool is_unique() { return true; }
  COHORT_FUNCTION static constexpr bool is_strided() { return true; }
  COHORT_FUNCTION constexpr bool is_exhaustive() const { return rank <= 1 || pitch_ == row(); }

  COHORT_FUNCTION constexpr index_type impl_pitch() const { return pitch_; }

  template <class OtherLayout, std::size_t OtherPadding, class OtherExtents>
    requires(OtherExtents::rank() == rank)
  COHORT_FUNCTION constexpr bool operator==(
      const PaddedMapping<OtherLayout, OtherPadding, OtherExtents>& other) const {
    return detail::same_offsets(*this, other);
  }

 private:
  /// The dimension that is `step` places from the contiguous one.
  COHORT_FUNCTION static constexpr std::size_t nth_fastest(std::size_t step) {
    return is_left ? step : rank - 1 - step;
  }
  COHORT_FUNCTION constexpr index_type row() const {
    if constexpr (rank == 0) {
      return 1;
    } else {
      return extents_.extent(nth_fastest(0));
    }
  }
  template <std::size_t... R>
  COHORT_FORCEINLINE_FUNCTION constexpr index_type stride_of(
      [[maybe_unused]] std::size_t r, std::index_sequence<R...> /*ranks*/) const {
    return static_cast<index_type>((1 * ... *
                                    ((is_left ? r <= R : r >= R) ? index_type{1}
                                     : R == nth_fastest(0)       ? pitch_
                                                                 : extents_.extent(R))));
  }
  template <std::size_t... R, class... Indices>
  COHORT_FORCEINLINE_FUNCTION constexpr index_type offset(
      [[maybe_unused]] std::index_sequence<R...> ranks, Indices... indices) const {
    return static_cast<index_type>((0 + ... + (indices * stride_of(R, ranks))));
  }

  Extents extents_;
  index_type pitch_ = row();
};

/// Any part of a padded array is a layout_stride one.
template <class Layout, std::size_t Padding, class Extents, class... Slices>
COHORT_FUNCTION constexpr auto submdspan_mapping(
    const PaddedMapping<Layout, Padding, Extents>& whole, Slices... slices) {
  return md::submdspan_mapping(layout_stride::mapping<Extents>(whole.extents(), whole.strides()),
                               slices...);
}

}  // namespace detail

template <std::size_t Padding>
template <class Extents>
class layout_left_padded<Padding>::mapping
    : public detail::PaddedMapping<layout_left_padded<Padding>, Padding, Extents> {
 public:
  using detail::PaddedMapping<layout_left_padded<Padding>, Padding, Extents>::PaddedMapping;
};

template <std::size_t Padding>
template <class Extents>
class layout_right_padded<Padding>::mapping
    : public detail::PaddedMapping<layout_right_padded<Padding>, Padding, Extents> {
 public:
  using detail::PaddedMapping<layout_right_padded<Padding>, Padding, Extents>::PaddedMapping;
};

}  // namespace cohort
