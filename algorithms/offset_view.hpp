// A View whose indices need not start at zero.
#pragma once

#include <cohort/algorithms/containers/view_wrapper.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

/// A list that has been given a name. A constructor for it would also take braces, and then refuse
/// numbers of other types in them, unless it were a template.
template <class T>
concept NamedList = std::is_same_v<T, std::initializer_list<std::int64_t>>;

template <std::size_t count>
COHORT_FUNCTION Array<std::int64_t, count> list_to_array(std::initializer_list<std::int64_t> list) {
  if (list.size() != count) {
    fail_anywhere(
        "An OffsetView takes {first, last} for a range, and one begin or end for each dimension");
  }
  Array<std::int64_t, count> values;
  for (std::size_t i = 0; i != count; ++i) values[i] = list.begin()[i];
  return values;
}

/// {first, last}, both included.
struct ClosedRange {
  std::int64_t first = 0;
  std::int64_t last = -1;
  bool given = false;

  ClosedRange() = default;
  template <std::integral A, std::integral B>
  ClosedRange(A a, B b)
      : first(static_cast<std::int64_t>(a)), last(static_cast<std::int64_t>(b)), given(true) {}
  template <Interval Pair>
  ClosedRange(const Pair& range) : ClosedRange(range.first, range.second) {}
  ClosedRange(const Array<std::int64_t, 2>& range) : ClosedRange(range[0], range[1]) {}
  template <NamedList List>
  ClosedRange(const List& range) : ClosedRange(detail::list_to_array<2>(range)) {}
};

/// One index for each dimension, from a braced list or an array.
template <std::size_t rank>
struct IndexList : Array<std::int64_t, rank> {
  template <std::integral... I>
    requires(sizeof...(I) == rank)
  COHORT_FUNCTION IndexList(I... i)
      : Array<std::int64_t, rank>{{static_cast<std::int64_t>(i)...}} {}
  COHORT_FUNCTION IndexList(const Array<std::int64_t, rank>& list)
      : Array<std::int64_t, rank>(list) {}
  template <NamedList List>
  COHORT_FUNCTION IndexList(const List& list) : IndexList(detail::list_to_array<rank>(list)) {}
};

}  // namespace detail

/// Takes the template arguments of View. Dimension r has the indices [begin(r), end(r)).
template <class Data, class... Properties>
class OffsetView : public detail::ViewWrapper<View<Data, Properties...>> {
  using Base = detail::ViewWrapper<View<Data, Properties...>>;
  using Range = detail::ClosedRange;

 public:
  using typename Base::array_layout;
  using typename Base::pointer_type;
  using typename Base::reference_type;
  using typename Base::traits;
  using typename Base::view_type;
  static constexpr auto rank = view_type::rank;
  static constexpr std::size_t Rank = traits::rank;
  static_assert(Rank > 0 && Rank == traits::rank_dynamic,
                "An OffsetView's extents are set at run time");

  using begins_type = Array<std::int64_t, Rank>;
  using index_list_type = detail::IndexList<Rank>;
  using const_type = OffsetView<typename traits::const_data_type, Properties...>;
  using non_const_type = OffsetView<typename traits::non_const_data_type, Properties...>;
  using host_mirror_type = OffsetView<typename traits::non_const_data_type, array_layout,
                                      typename view_type::host_mirror_type::device_type>;
  using HostMirror = host_mirror_type;

  OffsetView() = default;

  /// Allocates, with a label or view_alloc and then {first, last} for each dimension.
  template <class Name>
    requires detail::Label<Name> || detail::Options<Name>
  OffsetView(const Name& name, Range r0, Range r1 = {}, Range r2 = {}, Range r3 = {}, Range r4 = {},
             Range r5 = {}, Range r6 = {}, Range r7 = {}) {
    const Range ranges[] = {r0, r1, r2, r3, r4, r5, r6, r7, {}};
    if (!ranges[Rank - 1].given || ranges[Rank].given) {
      detail::fail("An OffsetView of rank %zu takes as many {first, last} pairs", Rank);
    }
    begins_type ends{};
    for (std::size_t r = 0; r != Rank; ++r) {
      begins_[r] = ranges[r].first;
      ends[r] = ranges[r].last + 1;
    }
    this->view_ = view_type(name, layout_up_to(ends));
  }
  /// The layout's type is deduced, so that a braced pair never counts as one.
  template <class Name, std::convertible_to<array_layout> Layout>
    requires detail::Label<Name> || detail::Options<Name>
  OffsetView(const Name& name, const Layout& shape, const index_list_type& begins)
      : OffsetView(view_type(name, shape), begins) {}

  /// Wraps memory that the caller owns. `ends` are one past the last indices.
  COHORT_FUNCTION OffsetView(pointer_type memory, const index_list_type& begins,
                             const index_list_type& ends)
      : begins_(begins) {
    this->view_ = view_type(memory, layout_up_to(ends));
  }

  template <class D, class... P>
    requires std::is_convertible_v<View<D, P...>, view_type>
  COHORT_FUNCTION OffsetView(const View<D, P...>& other,
                             const index_list_type& begins = begins_type{})
      : Base(other), begins_(begins) {}

  template <class D, class... P>
    requires std::is_convertible_v<View<D, P...>, view_type>
  COHORT_FUNCTION OffsetView(const OffsetView<D, P...>& other)
      : OffsetView(other.view(), other.begins()) {}

  COHORT_FUNCTION begins_type begins() const { return begins_; }
  COHORT_FUNCTION std::int64_t begin(std::size_t r) const { return r < Rank ? begins_[r] : 0; }
  COHORT_FUNCTION std::int64_t end(std::size_t r) const {
    return begin(r) + static_cast<std::int64_t>(this->extent(r));
  }

  template <detail::IndexLike... Indices>
  COHORT_FUNCTION reference_type operator()(Indices... indices) const {
    return at(std::index_sequence_for<Indices...>(), indices...);
  }
  /// With a simd_index or packs of integers, the elements of their lanes (core/simd/).
  template <class... Indices>
    requires(detail::PackLike<Indices> || ...)
  COHORT_FORCEINLINE_FUNCTION auto operator()(Indices... indices) const {
    return impl_index_by_packs(*this, indices...);
  }
  template <detail::IndexLike Index>
  COHORT_FUNCTION reference_type operator[](Index index) const {
    return (*this)(index);
  }

  template <class D, class... P>
  OffsetView<D, P...> rewrap(const View<D, P...>& other) const {
    return {other, begins_};
  }
  template <class V>
  static const V& unwrap(const V& other) {
    return other;
  }  // NOLINT(bugprone-return-const-ref-from-parameter)

 private:
  template <std::size_t... R, class... Indices>
  COHORT_FUNCTION reference_type at(std::index_sequence<R...> /*ranks*/, Indices... indices) const {
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    const std::size_t offsets[] = {static_cast<std::size_t>(indices) - begins_[R]...};
    COHORT_IF_ON_HOST((if (((offsets[R] >= this->extent(R)) || ...)) {
      detail::fail_index(this->impl_track().label(), this->view_.impl_map().geometry(), offsets,
                         begins_.data());
    }))
#endif
    return this->view_((static_cast<std::int64_t>(indices) - begins_[R])...);
  }

  COHORT_FUNCTION array_layout layout_up_to(const begins_type& ends) const {
    array_layout shape;
    for (std::size_t r = 0; r != Rank; ++r) {
      if (ends[r] < begins_[r])
        detail::fail_anywhere(
            "An OffsetView's range ends before it begins; put the lower index first");
      shape.dimension[r] = static_cast<std::size_t>(ends[r] - begins_[r]);
    }
    return shape;
  }

  begins_type begins_{};
};

namespace detail {

template <class T>
inline constexpr bool is_offset = false;
template <class D, class... P>
inline constexpr bool is_offset<OffsetView<D, P...>> = true;

template <class S>
COHORT_FUNCTION auto slice_from_zero(const S& slice, [[maybe_unused]] std::int64_t begin) {
  if constexpr (std::is_same_v<S, ALL_t>) {
    return slice;
  } else if constexpr (Interval<S>) {
    return pair<std::int64_t, std::int64_t>(slice.first - begin, slice.second - begin);
  } else {
    return static_cast<std::int64_t>(slice) - begin;
  }
}

template <class D, class... P, class Begins>
COHORT_FUNCTION OffsetView<D, P...> with_begins(const View<D, P...>& view, const Begins& begins) {
  return {view, begins};
}

template <class Source, std::size_t... R, class... Slices>
COHORT_FUNCTION auto offset_subview(const Source& source, std::index_sequence<R...> /*ranks*/,
                                    Slices... slices) {
  const auto part =
      cohort::subview(source.view(), detail::slice_from_zero(slices, source.begin(R))...);
  constexpr std::size_t rank = decltype(part)::traits::rank;
  if constexpr (rank == 0) {
    return part;
  } else {
    Array<std::int64_t, rank> begins{};
    const SliceKind kinds[] = {slice_kind<Slices>...};
    for (std::size_t r = 0, kept = 0; r != sizeof...(Slices); ++r) {
      if (kinds[r] != SliceKind::index)
        begins[kept++] = kinds[r] == SliceKind::all ? source.begin(r) : 0;
    }
    return detail::with_begins(part, begins);
  }
}

}  // namespace detail

template <class T>
inline constexpr bool is_offset_view_v = detail::is_offset<std::remove_const_t<T>>;
template <class T>
struct is_offset_view : std::bool_constant<is_offset_view_v<T>> {};

/// Slices use the OffsetView's indices. A dimension kept by ALL keeps its begin; one kept by a pair
/// starts at zero.
template <class D, class... P, detail::Slice... Slices>
COHORT_FUNCTION auto subview(const OffsetView<D, P...>& source, Slices... slices) {
  return detail::offset_subview(source, std::index_sequence_for<Slices...>(), slices...);
}

template <class D1, class... P1, class D2, class... P2>
COHORT_FUNCTION bool operator==(const OffsetView<D1, P1...>& a, const OffsetView<D2, P2...>& b) {
  bool same = a.view() == b.view();
  for (std::size_t r = 0; r != OffsetView<D1, P1...>::Rank; ++r)
    same = same && a.begin(r) == b.begin(r);
  return same;
}
template <class D1, class... P1, class D2, class... P2>
COHORT_FUNCTION bool operator==(const OffsetView<D1, P1...>& a, const View<D2, P2...>& b) {
  return a.view() == b;
}

}  // namespace cohort
