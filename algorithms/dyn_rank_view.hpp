// A View whose rank is set at run time.
#pragma once

#include <cohort/algorithms/containers/reshape.hpp>
#include <cohort/algorithms/containers/view_wrapper.hpp>
#include <cohort/core/utility/zeroed_on_move.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

inline constexpr unsigned max_dyn_rank = 7;

/// The View of type `To` over the elements of `from`, whose rank may differ by extents of 1.
template <class To, class From>
COHORT_FUNCTION To with_rank(const From& from) {
  if constexpr (std::is_same_v<typename To::map_type, typename From::map_type>) {
    return To(from.impl_track(), from.data(), from.impl_map());
  }
  typename To::map_type map;
  for (std::size_t r = 0; r != To::traits::rank; ++r) {
    map.set_extent(r, from.extent(r));
    map.set_stride(r, r + 1 <= From::traits::rank ? from.stride(r) : 1);
  }
  for (std::size_t r = 0; r != max_rank && from.data() != nullptr; ++r) {
    if (map.extent(r) != from.extent(r) ||
        (from.extent(r) > 1 && from.size() > 0 && map.stride(r) != from.stride(r))) {
      fail_anywhere(
          "A DynRankView and a View differ in extents or strides; use the same rank and layout, or "
          "LayoutStride");
    }
  }
  return To(from.impl_track(), from.data(), map);
}

/// Whether `From`'s elements can be seen as `To`'s, rank aside.
template <class To, class From>
concept SameElements =
    std::is_convertible_v<View<typename From::value_type*, typename From::memory_space>,
                          View<typename To::value_type*, typename To::memory_space>>;

}  // namespace detail

/// `T` is the element type, and the rest are View's arguments. The rank, at most 7, is the number
/// of extents given to the constructor.
template <class T, class... Properties>
class DynRankView : public detail::ViewWrapper<View<T*******, Properties...>> {
  using Base = detail::ViewWrapper<View<T*******, Properties...>>;
  template <class U>
  using Like = DynRankView<U, typename Base::array_layout, typename Base::device_type,
                           typename Base::memory_traits>;

 public:
  using typename Base::array_layout;
  using typename Base::reference_type;
  using typename Base::view_type;
  using data_type = T;
  using const_data_type = const T;
  using non_const_data_type = std::remove_const_t<T>;
  using scalar_array_type = data_type;
  using const_scalar_array_type = const_data_type;
  using non_const_scalar_array_type = non_const_data_type;
  using type = Like<T>;
  using array_type = type;
  using const_type = Like<const T>;
  using non_const_type = Like<non_const_data_type>;
  using host_mirror_type = DynRankView<non_const_data_type, array_layout,
                                       typename view_type::host_mirror_type::device_type>;
  using HostMirror = host_mirror_type;
  using is_reshapable = void;

  // mdspan's names.
  using element_type = T;
  using index_type = typename view_type::index_type;
  using rank_type = typename view_type::rank_type;
  using reference = reference_type;
  using data_handle_type = typename view_type::data_handle_type;
  using mapping_type = typename view_type::mapping_type;
  using accessor_type = typename view_type::accessor_type;

  DynRankView() = default;

  /// Allocates, given a label or view_alloc, and then the extents or a layout.
  template <class Name, class... Shape>
    requires(detail::Label<Name> || detail::Options<Name>) && (!std::is_convertible_v<Name, T*>)
  explicit DynRankView(const Name& name, Shape... shape)
      : Base(view_type(name, padded(array_layout(shape...)))),
        rank_(rank_of(array_layout(shape...))) {}

  /// Wraps a pointer, or takes scratch memory.
  template <class Memory, class... Shape>
    requires std::is_convertible_v<Memory, T*> || detail::ScratchSpace<Memory>
  COHORT_FUNCTION explicit DynRankView(
      Memory&& memory, Shape... shape)  // NOLINT(bugprone-forwarding-reference-overload)
      : Base(view_type(memory, padded(array_layout(shape...)))),
        rank_(rank_of(array_layout(shape...))) {}

  /// Shares the elements of a View. A `rank` below the View's drops trailing extents of 1.
  template <class D, class... P>
    requires detail::SameElements<view_type, View<D, P...>> &&
                 (ViewTraits<D, P...>::rank <= detail::max_dyn_rank)
  COHORT_FUNCTION DynRankView(const View<D, P...>& other, unsigned rank = ViewTraits<D, P...>::rank)
      : Base(detail::with_rank<view_type>(other)), rank_(rank) {
    if (last_is_contiguous && rank > 0 && other.size() > 0 && other.extent(rank - 1) > 1 &&
        other.stride(rank - 1) != 1) {
      detail::fail_anywhere(
          "The last index of a LayoutRight DynRankView must be contiguous; use LayoutStride");
    }
  }

  template <class U, class... P>
    requires std::is_convertible_v<View<U*******, P...>, view_type>
  COHORT_FUNCTION DynRankView(const DynRankView<U, P...>& other)
      : DynRankView(other.view(), other.rank()) {}

  /// The same as subview(other, slices...).
  template <class U, class... P, class First, class... Rest>
  COHORT_FUNCTION DynRankView(const DynRankView<U, P...>& other, const First& first,
                              const Rest&... rest)
      : DynRankView(subview(other, first, rest...)) {}

  /// Throws unless the rank is the View's.
  template <class D, class... P>
    requires detail::SameElements<View<D, P...>, view_type>
  COHORT_FUNCTION operator View<D, P...>() const {
    if (rank_ != ViewTraits<D, P...>::rank && this->data() != nullptr) {
      detail::fail_anywhere("A DynRankView converts only to a View of its own rank");
    }
    return detail::with_rank<View<D, P...>>(this->view_);
  }

  COHORT_FUNCTION constexpr unsigned rank() const { return rank_; }

  COHORT_FUNCTION array_layout layout() const {
    array_layout shape = this->view_.layout();
    if constexpr (last_is_contiguous) shape.stride = detail::unspecified_extent;
    for (unsigned r = rank_; r < detail::max_rank; ++r)
      shape.dimension[r] = detail::unspecified_extent;
    return shape;
  }

  template <detail::IndexLike... Indices>
  COHORT_FUNCTION reference_type operator()(Indices... indices) const {
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    if (sizeof...(Indices) < rank_)
      detail::fail_anywhere("Give a DynRankView an index for each dimension");
    return this->view_.access(indices...);
#else
    return at(std::index_sequence_for<Indices...>(), indices...);
#endif
  }
  /// With a simd_index or packs of integers, the elements of their lanes (core/simd/).
  template <class... Indices>
    requires(detail::PackLike<Indices> || ...)
  COHORT_FORCEINLINE_FUNCTION auto operator()(Indices... indices) const {
    return impl_index_by_packs(*this, indices...);
  }
  template <detail::IndexLike... Indices>
  COHORT_FUNCTION reference_type access(Indices... indices) const {
    return (*this)(indices...);
  }
  /// Above rank 1, `index` counts through the memory, which must be contiguous.
  COHORT_FUNCTION reference_type operator[](std::size_t index) const {
    return rank_ == 1 ? (*this)(index) : static_cast<reference_type>(this->data()[index]);
  }

  template <class... Shape>
  COHORT_FUNCTION static std::size_t required_allocation_size(Shape... shape) {
    return view_type::required_allocation_size(padded(array_layout(shape...)));
  }
  template <class... Shape>
  COHORT_FUNCTION static std::size_t shmem_size(Shape... shape) {
    return view_type::shmem_size(padded(array_layout(shape...)));
  }

  /// Both may change the rank.
#define COHORT_RESHAPE_MEMBER(name)                                            \
  template <class... Shape>                                                    \
  void name(Shape... shape) {                                                  \
    detail::name##_view(this->view_, padded(array_layout(shape...)));          \
    rank_ = rank_of(array_layout(shape...));                                   \
  }                                                                            \
  template <detail::ReshapeOptions Options, class... Shape>                    \
  void name(const Options& options, Shape... shape) {                          \
    detail::name##_view(this->view_, options, padded(array_layout(shape...))); \
    rank_ = rank_of(array_layout(shape...));                                   \
  }
  COHORT_RESHAPE_MEMBER(resize)
  COHORT_RESHAPE_MEMBER(realloc)
#undef COHORT_RESHAPE_MEMBER

  template <class U, class... P>
  DynRankView<U, P...> rewrap(const View<U*******, P...>& other) const {
    return {other, rank_};
  }
  template <class V>
  static auto unwrap(const V& other) {
    return detail::with_rank<
        View<typename V::value_type*******, typename V::array_layout, typename V::device_type>>(
        other);
  }

  /// Kokkos's names for view(), which has rank 7.
  COHORT_FUNCTION const view_type& DownCast() const { return this->view(); }
  COHORT_FUNCTION const view_type& ConstDownCast() const { return this->view(); }

  /// mdspan's queries, of view(). Templates, for the same reason as View's.
  template <class V = view_type>
  COHORT_FUNCTION auto mapping() const {
    return static_cast<const V&>(this->view()).mapping();
  }
  template <class V = view_type>
  COHORT_FUNCTION auto accessor() const {
    return static_cast<const V&>(this->view()).accessor();
  }
  COHORT_FUNCTION auto data_handle() const { return this->data(); }

 private:
  static constexpr bool last_is_contiguous = std::is_same_v<array_layout, LayoutRight>;

  /// The compiler cannot know which index is last, and must know a stride of 1 to vectorise.
  template <std::size_t... R, class... Indices>
  COHORT_FUNCTION reference_type at(std::index_sequence<R...> /*ranks*/, Indices... indices) const {
    static_assert(sizeof...(R) <= detail::max_dyn_rank, "A DynRankView has at most 7 indices");
    return static_cast<reference_type>(this->data()[(
        0 + ... +
        (static_cast<std::size_t>(indices) *
         (last_is_contiguous && R + 1 == sizeof...(R) ? 1 : this->view_.stride(R))))]);
  }

  COHORT_FUNCTION static unsigned rank_of(const array_layout& shape) {
    unsigned count = detail::max_rank;
    while (count > 0 && shape.dimension[count - 1] == detail::unspecified_extent) --count;
    if (count > detail::max_dyn_rank) detail::fail_anywhere("A DynRankView has at most 7 extents");
    return count;
  }
  COHORT_FUNCTION static array_layout padded(array_layout shape) {
    if constexpr (last_is_contiguous) {
      // The View inside would put the gaps after the last of its seven dimensions.
      const unsigned count = rank_of(shape);
      if (shape.stride != detail::unspecified_extent && count > 1 &&
          shape.stride > shape.dimension[count - 1]) {
        detail::fail_anywhere("A LayoutRight DynRankView takes no stride; use LayoutStride");
      }
      shape.stride = detail::unspecified_extent;
    }
    for (unsigned r = rank_of(shape); r < detail::max_dyn_rank; ++r) shape.dimension[r] = 1;
    return shape;
  }

  detail::ZeroedOnMove<unsigned> rank_;
};

namespace detail {

template <class T>
inline constexpr bool is_dyn_rank = false;
template <class T, class... P>
inline constexpr bool is_dyn_rank<DynRankView<T, P...>> = true;

}  // namespace detail

template <class T>
inline constexpr bool is_dyn_rank_view_v = detail::is_dyn_rank<std::remove_const_t<T>>;
template <class T>
struct is_dyn_rank_view : std::bool_constant<is_dyn_rank_view_v<T>> {};

template <class T, class... P>
COHORT_FUNCTION constexpr unsigned rank(const DynRankView<T, P...>& view) {
  return view.rank();
}

/// A LayoutStride view of part of `source`. Slices beyond its rank are ignored.
template <class T, class... P, detail::Slice... Slices>
COHORT_FUNCTION auto subview(const DynRankView<T, P...>& source, Slices... slices) {
  using Traits = ViewTraits<T, P...>;
  using Result = DynRankView<T, LayoutStride, typename Traits::device_type,
                             detail::TraitsOfPart<typename Traits::memory_traits>>;
  if (sizeof...(Slices) < source.rank())
    detail::fail_anywhere("Give subview one slice for each dimension of the DynRankView");
  using Part = typename Result::view_type;
  detail::Slicer<Part, typename DynRankView<T, P...>::view_type> slicer{source.view()};
  ((slicer.from < source.rank() ? slicer.apply(slices) : void()), ...);
  for (std::size_t r = slicer.to; r < detail::max_dyn_rank; ++r) slicer.map.set_extent(r, 1);
  return Result(Part(source.view().impl_track(), source.data() + slicer.offset, slicer.map),
                static_cast<unsigned>(slicer.to));
}
template <class T, class... P, class... Slices>
COHORT_FUNCTION auto subdynrankview(const DynRankView<T, P...>& source, Slices... slices) {
  return cohort::subview(source, slices...);
}

/// Reads a DynRankView of rank 0.
template <class T, class... P>
void deep_copy(std::remove_const_t<T>& value, const DynRankView<T, P...>& from) {
  const View<T, P...> scalar = from;
  cohort::deep_copy(value, scalar);
}

template <class T1, class... P1, class T2, class... P2>
COHORT_FUNCTION bool operator==(const DynRankView<T1, P1...>& a, const DynRankView<T2, P2...>& b) {
  return a.rank() == b.rank() && a.view() == b.view();
}

}  // namespace cohort
