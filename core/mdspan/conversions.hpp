// The types and functions behind View's mdspan members.
#pragma once

#include <cohort/core/mdspan/padded.hpp>
#include <cohort/core/view/view.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// The accessor of a View with the Atomic trait.
template <class T>
struct AtomicAccessor {
  using element_type = T;
  using reference = AtomicReference<T>;
  using data_handle_type = T*;
  using offset_policy = AtomicAccessor;

  AtomicAccessor() = default;
  template <class U>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  COHORT_FUNCTION constexpr AtomicAccessor(default_accessor<U> /*other*/) {}
  template <class U>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  COHORT_FUNCTION constexpr AtomicAccessor(AtomicAccessor<U> /*other*/) {}
  template <class U>
    requires std::is_convertible_v<T (*)[], U (*)[]>
  COHORT_FUNCTION constexpr operator default_accessor<U>() const {
    return {};
  }

  COHORT_FUNCTION reference access(T* data, std::size_t i) const { return reference(data[i]); }
  COHORT_FUNCTION constexpr T* offset(T* data, std::size_t i) const { return data + i; }
};

/// layout_stride's mapping, under a name that can be declared before the library is included.
template <class Extents>
class StridedMapping : public layout_stride::mapping<Extents> {
  using Base = layout_stride::mapping<Extents>;

 public:
  using Base::Base;
  StridedMapping() = default;
  COHORT_FUNCTION constexpr StridedMapping(const Base& other) : Base(other) {}
};

/// A strided mapping in the form that Mapping::like takes.
template <class Source>
struct StridesOf {
  const Source& source;

  COHORT_FUNCTION std::size_t extent(std::size_t r) const {
    return static_cast<std::size_t>(source.extents().extent(r));
  }
  COHORT_FUNCTION std::size_t stride(std::size_t r) const {
    return static_cast<std::size_t>(source.stride(r));
  }
};

/// The offset of the element whose indices are all 0, which need not be the first in memory.
template <class Source, std::size_t... R>
COHORT_FUNCTION std::size_t origin_of(const Source& source, std::index_sequence<R...> /*ranks*/) {
  if (((source.extents().extent(R) == 0) || ...)) return 0;
  return static_cast<std::size_t>(source(static_cast<typename Source::index_type>(0 * R)...));
}

/// Whether a strided mapping runs forwards in each dimension, as View's own layouts do.
template <class Source, std::size_t... R>
COHORT_FUNCTION bool runs_forwards([[maybe_unused]] const Source& source,
                                   std::index_sequence<R...> /*ranks*/) {
  return ((source.extents().extent(R) <= 1 || static_cast<std::ptrdiff_t>(source.stride(R)) >= 0) &&
          ...);
}

template <std::size_t... N>
struct MdspanBridge<extents<std::size_t, N...>> {
  using Extents = extents<std::size_t, N...>;
  using Ranks = std::make_index_sequence<sizeof...(N)>;
  static constexpr std::size_t rank = sizeof...(N);

  /// The extents of one of View's own mappings.
  template <class Map>
  COHORT_FUNCTION static Extents extents_of(const Map& map) {
    std::array<std::size_t, rank> lengths = {};
    for (std::size_t r = 0; r != rank; ++r) lengths[r] = map.extent(r);
    return Extents(lengths);
  }

  /// One of View's own mappings as the standard mapping `Result`.
  template <class Result, class Map>
  COHORT_FUNCTION static Result mapping_of(const Map& map) {
    std::array<std::size_t, rank> strides = {};
    for (std::size_t r = 0; r != rank; ++r) strides[r] = map.stride(r);
    return Result(layout_stride::mapping<Extents>(extents_of(map), strides));
  }

  template <class Handle, class Mapping, class Accessor>
  COHORT_FUNCTION static auto mdspan_of(const Handle& data, const Mapping& mapping,
                                        const Accessor& accessor) {
    return mdspan<typename Accessor::element_type, Extents, typename Mapping::layout_type,
                  Accessor>(typename Accessor::data_handle_type(data), mapping, accessor);
  }

  /// The View of type `V` over an array with the strided mapping `source`. Throws if it cannot be.
  template <class V, class Source>
  COHORT_FUNCTION static V view_of(const Tracker& tracker, typename V::pointer_type data,
                                   const Source& source) {
    const StridesOf<Source> strides{source};
    if (!V::map_type::can_be_like(strides) || !detail::runs_forwards(source, Ranks())) {
      fail_anywhere(
          "An array's extents or strides do not fit the View that it is converted to. Use "
          "LayoutStride with run-time extents, or deep_copy.");
    }
    return V(tracker, data + detail::origin_of(source, Ranks()), V::map_type::like(strides));
  }

  /// An mdspan as one of the type `Result`. Throws if that cannot hold it.
  template <class Result, class Source>
  COHORT_FUNCTION static Result mdspan_as(const Source& source) {
    using Index = typename Result::index_type;
    bool fits = std::in_range<Index>(source.mapping().required_span_size());
    for (std::size_t r = 0; r != rank; ++r) {
      const std::size_t fixed = Result::static_extent(r);
      fits = fits && std::in_range<Index>(source.extent(r)) &&
             (fixed == dynamic_extent || std::cmp_equal(fixed, source.extent(r)));
    }
    if (!fits) {
      fail_anywhere(
          "An array's extents do not fit the type that it is converted to. Use run-time extents, "
          "and an index type that can count the elements.");
    }
    const Result result(source);
    if constexpr (Source::is_always_strided() && Result::is_always_strided()) {
      detail::require_same_offsets(result.mapping(), source.mapping());
    }
    return result;
  }
};

}  // namespace cohort::detail
