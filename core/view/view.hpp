// A multidimensional array in a memory space.
#pragma once

#include <cohort/core/atomics/atomic_reference.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/view/allocation.hpp>
#include <cohort/core/view/checks.hpp>
#include <cohort/core/view/mapping.hpp>
#include <cohort/core/view/read_only.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/core/view/traits.hpp>
#include <cohort/core/view/view_alloc.hpp>

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

namespace cohort {

struct AnonymousSpace;

namespace detail {

/// A constant that serves both as `view.rank` and as `view.rank()`.
template <std::size_t N>
struct RankConstant {
  using value_type = std::size_t;
  static constexpr std::size_t value = N;
  COHORT_FUNCTION constexpr operator std::size_t() const { return N; }
  COHORT_FUNCTION constexpr std::size_t operator()() const { return N; }
};

template <class T>
concept ScratchSpace = requires(const T& scratch) { scratch.get_shmem_aligned(8, 8); };

/// The accessor of a View with `Traits` that names none.
template <class Traits, class T = typename Traits::value_type>
using DefaultAccessor = std::conditional_t<Traits::memory_traits::is_atomic, AtomicAccessor<T>,
                                           md::default_accessor<T>>;

/// Whether the layout of a View with `Traits` makes no difference.
template <class Traits>
inline constexpr bool is_one_row =
    Traits::rank == 0 ||
    (Traits::rank == 1 && !std::is_same_v<typename Traits::array_layout, LayoutStride>);

/// The layout with these extents, for a View with `Traits`.
template <class Traits, class... Extents>
COHORT_FUNCTION auto layout_of(Extents... extents) {
  using Layout = typename Traits::array_layout;
  static_assert(Layout::is_extent_constructible || sizeof...(Extents) == 0,
                "A LayoutStride View needs strides: pass a LayoutStride in place of the extents");
  Layout layout(extents...);
  // An extent of -1 must be refused like any negative one, not taken for one left out.
  for (std::size_t r = 0; r != sizeof...(Extents) && r != Traits::rank_dynamic; ++r) {
    if (layout.dimension[r] == unspecified_extent) --layout.dimension[r];
  }
  return layout;
}

/// With bounds checks, a View takes its run-time extents, or all its extents, or none.
template <class V, class... Extents>
COHORT_FUNCTION void check_extents([[maybe_unused]] const V& view, Extents... extents) {
  [[maybe_unused]] const auto layout = layout_of<typename V::traits>(extents...);
  COHORT_IF_ON_HOST((checked_bytes(view.impl_track().label(), view.impl_map().geometry(),
                                   layout.dimension, sizeof(typename V::value_type));))
  const std::size_t given = (0U + ... + (static_cast<std::size_t>(extents) != unspecified_extent));
  if (given != 0 && given != V::traits::rank_dynamic && given != V::traits::rank) {
    fail_anywhere("A View was given too many or too few extents. Give one for each * in its type.");
  }
}

/// The extents of `view`, for a message.
template <class V>
Geometry extents_of(const V& view) {
  Geometry geometry{V::traits::rank};
  for (std::size_t r = 0; r != V::traits::rank; ++r) geometry.extents[r] = view.extent(r);
  return geometry;
}

template <class V, class... Indices>
COHORT_FUNCTION void check_indices(const V& view, Indices... indices) {
  const std::size_t all[max_rank] = {static_cast<std::size_t>(indices)...};
  for (std::size_t r = 0; r != V::traits::rank; ++r) {
    if (all[r] < view.extent(r)) continue;
    COHORT_IF_ON_HOST((fail_index(view.impl_track().label(), detail::extents_of(view), all);))
    COHORT_IF_ON_DEVICE((cohort::abort("A View's index is outside its extents.");))
  }
}

/// Takes the next free bytes of a team's or thread's scratch memory.
template <class T, class Scratch>
COHORT_FUNCTION T* take_scratch(const Scratch& scratch, std::size_t count) {
  void* const data = scratch.get_shmem_aligned(count * sizeof(T), alignof(T));
  if (data == nullptr && count != 0) {
    fail_anywhere(
        "A scratch View needs more memory than is left. Add its shmem_size() to the policy's "
        "set_scratch_size(), at the same level and for the same PerTeam or PerThread.");
  }
  return static_cast<T*>(data);
}

/// What a scratch View of `T` may need beyond its elements, to align them.
template <class T>
inline constexpr std::size_t scratch_slack = sizeof(T) < 8 ? 8 : sizeof(T);

}  // namespace detail

/// A reference-counted handle to an array. Copies share the elements, and a const View may still
/// write them. `Data` gives the element type and the extents: `double**[3]` has two that are set
/// at run time and a last one of 3. `Properties` are a layout, a space and MemoryTraits.
template <class Data, class... Properties>
class View : public ViewTraits<Data, Properties...> {
  static_assert(
      !ViewTraits<Data, Properties...>::impl_is_custom,
      "Include <cohort/mdspan.hpp> for a View with a layout or accessor in mdspan's form");

 public:
  using traits = ViewTraits<Data, Properties...>;
  using typename traits::array_layout;
  using typename traits::device_type;
  using typename traits::execution_space;
  using typename traits::memory_space;
  using typename traits::memory_traits;
  using typename traits::value_type;

  using pointer_type = value_type*;
  using reference_type =
      std::conditional_t<memory_traits::is_atomic, detail::AtomicReference<value_type>,
                         std::conditional_t<detail::loads_read_only<traits>,
                                            std::remove_cv_t<value_type>, value_type&>>;
  using type = View<typename traits::data_type, array_layout, device_type, memory_traits>;
  using array_type = type;
  using const_type =
      View<typename traits::const_data_type, array_layout, device_type, memory_traits>;
  using non_const_type =
      View<typename traits::non_const_data_type, array_layout, device_type, memory_traits>;
  using host_mirror_type =
      View<typename traits::non_const_data_type, array_layout,
           Device<DefaultHostExecutionSpace, typename traits::host_mirror_space::memory_space>>;
  using HostMirror = host_mirror_type;
  using map_type = detail::Mapping<array_layout, typename traits::dimension>;

  // mdspan's names. The classes among them are complete once <cohort/mdspan.hpp> is included.
  using element_type = value_type;
  using index_type = std::size_t;
  using rank_type = std::size_t;
  using reference = reference_type;
  using data_handle_type = pointer_type;
  using extents_type = typename traits::dimension::extents_type;
  using layout_type = typename array_layout::impl_policy;
  using mapping_type = typename detail::StandardMapping<layout_type, extents_type>::type;
  using accessor_type = detail::DefaultAccessor<traits>;
  using mdspan_type = detail::md::mdspan<value_type, extents_type, layout_type, accessor_type>;

 private:
  using Bridge = detail::MdspanBridge<extents_type>;
  using AnyMemory = Device<execution_space, AnonymousSpace>;
  template <class D, class Space>
  using Uniform = View<D, std::conditional_t<detail::is_one_row<traits>, LayoutLeft, array_layout>,
                       Space, MemoryTraits<>>;
  template <class T>
  using RunTimeData = detail::DataType<T, detail::Shape<traits::rank>>;

 public:
  // One spelling for all Views that are alike, so that templates are instantiated less often.
  using uniform_type = Uniform<typename traits::data_type, device_type>;
  using uniform_const_type = Uniform<typename traits::const_data_type, device_type>;
  using uniform_runtime_type = Uniform<RunTimeData<value_type>, device_type>;
  using uniform_runtime_const_type = Uniform<RunTimeData<const value_type>, device_type>;
  using uniform_nomemspace_type = Uniform<typename traits::data_type, AnyMemory>;
  using uniform_const_nomemspace_type = Uniform<typename traits::const_data_type, AnyMemory>;
  using uniform_runtime_nomemspace_type = Uniform<RunTimeData<value_type>, AnyMemory>;
  using uniform_runtime_const_nomemspace_type = Uniform<RunTimeData<const value_type>, AnyMemory>;

  static constexpr detail::RankConstant<traits::rank> rank = {};
  static constexpr detail::RankConstant<traits::rank_dynamic> rank_dynamic = {};
  static constexpr bool reference_type_is_lvalue_reference = std::is_reference_v<reference_type>;

  View() = default;
  View(const View&) = default;
  /// Leaves `other` empty, like a View made by default.
  COHORT_FORCEINLINE_FUNCTION View(View&& other) noexcept
      : tracker_(other.tracker_.take()), data_(other.data_), map_(other.map_) {
    other.data_ = nullptr;
    other.map_ = map_type();
  }
  /// Takes `other` by value, because it may be an element of the memory that this assignment frees.
  COHORT_FORCEINLINE_FUNCTION View& operator=(View other) noexcept {
    data_ = other.data_;
    map_ = other.map_;
    tracker_ = other.tracker_.take();
    return *this;
  }

  /// Allocates as view_alloc says. The elements are value-initialized unless it says otherwise.
  template <detail::Options Options>
  explicit View(const Options& options, const array_layout& layout) : map_(layout) {
    static_assert(traits::is_managed, "An Unmanaged View cannot allocate: give it a pointer");
    const std::size_t bytes = detail::checked_bytes(options.label.c_str(), map_.geometry(),
                                                    layout.dimension, sizeof(value_type));
    data_ = detail::allocate_elements<std::remove_cv_t<value_type>, execution_space, memory_space>(
        options, bytes / sizeof(value_type), tracker_);
  }
  template <detail::Options Options, detail::IndexLike... Extents>
  explicit View(const Options& options, Extents... extents)
      : View(options, detail::layout_of<traits>(extents...)) {
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    if constexpr (sizeof...(Extents) != 0) detail::check_extents(*this, extents...);
#endif
  }

  /// Allocates, with a label and then the extents or a layout.
  template <detail::Label Label, class... Shape>
    requires(!std::is_convertible_v<Label, pointer_type>)
  explicit View(Label&& label, Shape... shape) : View(view_alloc(label), shape...) {}

  /// Wraps memory that the caller owns.
  COHORT_FUNCTION explicit View(pointer_type data, const array_layout& layout)
      : data_(data), map_(layout) {}
  template <detail::IndexLike... Extents>
  COHORT_FUNCTION explicit View(pointer_type data, Extents... extents)
      : View(data, array_layout(detail::layout_of<traits>(extents...))) {
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    if constexpr (sizeof...(Extents) != 0) detail::check_extents(*this, extents...);
#endif
  }

  template <detail::LayoutMapping Mapping>
  COHORT_FUNCTION View(pointer_type data, const Mapping& shape, const accessor_type& /*accessor*/)
      : View(data, array_layout(shape)) {}

  /// Wraps the elements of an mdspan. Throws if its extents or strides do not fit.
  template <class T, class E, class L, class A>
    requires std::is_constructible_v<mdspan_type, detail::md::mdspan<T, E, L, A>>
  COHORT_FUNCTION View(const detail::md::mdspan<T, E, L, A>& source)
      : View(Bridge::template view_of<View>({}, source.data_handle(), source.mapping())) {}

  /// Takes the next free bytes of a team's or thread's scratch memory.
  template <detail::ScratchSpace Scratch>
  COHORT_FUNCTION explicit View(const Scratch& scratch, const array_layout& layout) : map_(layout) {
    data_ = detail::take_scratch<value_type>(scratch, map_.span());
  }
  template <detail::ScratchSpace Scratch, detail::IndexLike... Extents>
  COHORT_FUNCTION explicit View(const Scratch& scratch, Extents... extents)
      : View(scratch, array_layout(detail::layout_of<traits>(extents...))) {}

  /// Shares the elements of a View of another type. Throws if its extents or strides do not fit.
  template <class D, class... P>
    requires(detail::view_converts<ViewTraits<Data, Properties...>, ViewTraits<D, P...>>())
  COHORT_FORCEINLINE_FUNCTION View(const View<D, P...>& other)
      : View(other.impl_track(), other.data(), map_type::like(other.impl_map())) {
    if constexpr (!std::is_same_v<map_type, typename View<D, P...>::map_type>) {
      if (other.data() != nullptr && !map_type::can_be_like(other.impl_map())) {
        COHORT_IF_ON_HOST((detail::fail_conversion(tracker_.label(), other.impl_map().geometry());))
        COHORT_IF_ON_DEVICE((cohort::abort("A View does not fit the type it is assigned to.");))
      }
    }
  }

  /// The same as subview(other, slices...).
  template <class D, class... P, class First, class... Rest>
  COHORT_FUNCTION View(const View<D, P...>& other, const First& first, const Rest&... rest)
      : View(subview(other, first, rest...)) {}

  /// Part of the allocation that `tracker` refers to.
  COHORT_FORCEINLINE_FUNCTION View(const detail::Tracker& tracker, pointer_type data,
                                   const map_type& map)
      : tracker_(tracker, traits::is_managed), data_(data), map_(map) {}

  template <detail::IndexLike... Indices>
  COHORT_FORCEINLINE_FUNCTION reference_type operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == traits::rank,
                  "Give a View as many indices as its rank: one for each * and [] in its type");
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    detail::check_indices(*this, indices...);
#endif
    pointer_type element;
    if constexpr (sizeof...(Indices) == 1 && map_type::always_contiguous) {
      element = data_ + (static_cast<std::size_t>(indices), ...);
    } else {
      element = data_ + map_.offset(indices...);
    }
    COHORT_HOOK(detail::hooks::element_used<memory_space>(tracker_, element));
    if constexpr (detail::loads_read_only<traits>) {
      return detail::load_read_only(element);
    } else {
      return static_cast<reference_type>(*element);
    }
  }
  /// With a simd_index or packs of integers, the elements of their lanes (core/simd/).
  template <class... Indices>
    requires(detail::PackLike<Indices> || ...)
  COHORT_FORCEINLINE_FUNCTION auto operator()(Indices... indices) const {
    return impl_index_by_packs(*this, indices...);
  }
  template <detail::IndexLike Index>
    requires(traits::rank == 1)
  COHORT_FORCEINLINE_FUNCTION reference_type operator[](Index index) const {
    return (*this)(index);
  }

  /// Like operator(), but indices beyond the rank, which must be 0, are ignored.
  template <detail::IndexLike... Indices>
    requires(sizeof...(Indices) <= detail::max_rank)
  COHORT_FORCEINLINE_FUNCTION reference_type access(Indices... indices) const {
    const std::size_t all[detail::max_rank] = {static_cast<std::size_t>(indices)...};
    return at(all, std::make_index_sequence<traits::rank>());
  }

  /// 1 beyond the rank.
  template <detail::IndexLike R>
  COHORT_FORCEINLINE_FUNCTION constexpr std::size_t extent(const R& r) const noexcept {
    return map_.extent(static_cast<std::size_t>(r));
  }
  template <detail::IndexLike R>
  COHORT_FORCEINLINE_FUNCTION constexpr int extent_int(const R& r) const noexcept {
    return static_cast<int>(extent(r));
  }
  /// 0 for an extent that is set at run time.
  COHORT_FUNCTION static constexpr std::size_t static_extent(unsigned r) noexcept {
    return traits::dimension::static_extent(r);
  }
  template <detail::IndexLike R>
  COHORT_FUNCTION constexpr std::size_t stride(const R& r) const {
    return map_.stride(static_cast<std::size_t>(r));
  }
  COHORT_FUNCTION constexpr std::size_t stride_0() const { return stride(0); }
  COHORT_FUNCTION constexpr std::size_t stride_1() const { return stride(1); }
  COHORT_FUNCTION constexpr std::size_t stride_2() const { return stride(2); }
  COHORT_FUNCTION constexpr std::size_t stride_3() const { return stride(3); }
  COHORT_FUNCTION constexpr std::size_t stride_4() const { return stride(4); }
  COHORT_FUNCTION constexpr std::size_t stride_5() const { return stride(5); }
  COHORT_FUNCTION constexpr std::size_t stride_6() const { return stride(6); }
  COHORT_FUNCTION constexpr std::size_t stride_7() const { return stride(7); }
  /// Writes each stride and then the span: rank + 1 numbers.
  template <class Number>
  COHORT_FUNCTION void stride(Number* strides) const {
    for (std::size_t r = 0; r <= traits::rank; ++r) strides[r] = static_cast<Number>(stride(r));
  }
  COHORT_FUNCTION constexpr std::size_t size() const { return map_.size(); }
  COHORT_FUNCTION constexpr bool empty() const { return size() == 0; }
  /// The distance, in elements, from the first to just past the last.
  COHORT_FUNCTION constexpr std::size_t span() const { return map_.span(); }
  COHORT_FUNCTION constexpr bool span_is_contiguous() const { return span() == size(); }
  COHORT_FUNCTION array_layout layout() const { return map_.layout(); }

  COHORT_FORCEINLINE_FUNCTION constexpr pointer_type data() const { return data_; }
  /// Also true of a View that was allocated with no elements, whose data() is null.
  COHORT_FUNCTION constexpr bool is_allocated() const {
    return data_ != nullptr || !tracker_.is_empty();
  }
  COHORT_FUNCTION int use_count() const { return traits::is_managed ? tracker_.use_count() : 0; }
  std::string label() const { return tracker_.label(); }

  // mdspan's queries. Templates, so that an explicit instantiation of View needs no mdspan.
  template <class B = Bridge>
  COHORT_FUNCTION auto extents() const {
    return B::extents_of(map_);
  }
  template <class B = Bridge>
  COHORT_FUNCTION auto mapping() const {
    return B::template mapping_of<mapping_type>(map_);
  }
  template <class Accessor = accessor_type>
  COHORT_FUNCTION Accessor accessor() const {
    return {};
  }
  COHORT_FUNCTION constexpr pointer_type data_handle() const { return data_; }
  COHORT_FUNCTION static constexpr bool is_always_unique() { return true; }
  COHORT_FUNCTION static constexpr bool is_always_exhaustive() {
    return map_type::always_contiguous;
  }
  COHORT_FUNCTION static constexpr bool is_always_strided() { return true; }
  COHORT_FUNCTION static constexpr bool is_unique() { return true; }
  COHORT_FUNCTION constexpr bool is_exhaustive() const { return span_is_contiguous(); }
  COHORT_FUNCTION static constexpr bool is_strided() { return true; }

  /// The same elements as an mdspan, which does not keep them alive.
  template <class B = Bridge>
  COHORT_FUNCTION auto to_mdspan() const {
    return B::mdspan_of(data_, mapping(), accessor());
  }
  template <class Accessor>
  COHORT_FUNCTION auto to_mdspan(const Accessor& access) const {
    return Bridge::mdspan_of(data_, mapping(), access);
  }
  /// Throws if the extents or strides do not fit.
  template <class T, class E, class L, class A>
    requires std::is_constructible_v<detail::md::mdspan<T, E, L, A>, mdspan_type>
  COHORT_FUNCTION operator detail::md::mdspan<T, E, L, A>() const {
    return Bridge::template mdspan_as<detail::md::mdspan<T, E, L, A>>(to_mdspan());
  }

  /// Lets go of the present memory and wraps `data`, with the same extents.
  COHORT_FUNCTION void assign_data(pointer_type data) {
    tracker_ = detail::Tracker();
    data_ = data;
  }

  /// The bytes that a View with this layout, or these extents, wraps.
  COHORT_FUNCTION static std::size_t required_allocation_size(const array_layout& layout) {
    return map_type(layout).span() * sizeof(value_type);
  }
  template <detail::IndexLike... Extents>
  COHORT_FUNCTION static std::size_t required_allocation_size(Extents... extents) {
    return required_allocation_size(detail::layout_of<traits>(extents...));
  }
  /// The scratch memory to ask for: the View's bytes and room to align them.
  template <class... Shape>
  COHORT_FUNCTION static std::size_t shmem_size(Shape... shape) {
    return required_allocation_size(shape...) + detail::scratch_slack<value_type>;
  }

  COHORT_FORCEINLINE_FUNCTION const detail::Tracker& impl_track() const { return tracker_; }
  COHORT_FORCEINLINE_FUNCTION const map_type& impl_map() const { return map_; }

 private:
  template <std::size_t... R>
  COHORT_FORCEINLINE_FUNCTION reference_type at([[maybe_unused]] const std::size_t* indices,
                                                std::index_sequence<R...> /*ranks*/) const {
    return (*this)(indices[R]...);
  }

  detail::Tracker tracker_;
  pointer_type data_ = nullptr;
  map_type map_;
};

/// Whether two Views show the same elements in the same way.
template <class D1, class... P1, class D2, class... P2>
  requires(!ViewTraits<D1, P1...>::impl_is_custom && !ViewTraits<D2, P2...>::impl_is_custom)
COHORT_FUNCTION bool operator==(const View<D1, P1...>& a, const View<D2, P2...>& b) {
  using A = ViewTraits<D1, P1...>;
  using B = ViewTraits<D2, P2...>;
  bool same = std::is_same_v<typename A::const_value_type, typename B::const_value_type> &&
              std::is_same_v<typename A::array_layout, typename B::array_layout> &&
              std::is_same_v<typename A::memory_space, typename B::memory_space> &&
              A::rank == B::rank && a.span() == b.span() &&
              static_cast<const volatile void*>(a.data()) == b.data();
  for (std::size_t r = 0; r != A::rank; ++r) same = same && a.extent(r) == b.extent(r);
  return same;
}

template <class Data, class... Properties>
COHORT_FUNCTION constexpr unsigned rank(const View<Data, Properties...>& /*view*/) {
  return ViewTraits<Data, Properties...>::rank;
}

/// Whether assigning `source` to a View like `destination` would succeed.
template <AnyView To, AnyView From>
  requires(!detail::CustomView<To> && !detail::CustomView<From>)
constexpr bool is_assignable(const To& /*destination*/, const From& source) {
  return detail::view_converts<typename To::traits, typename From::traits>() &&
         To::map_type::can_be_like(source.impl_map());
}

/// Whether every View of type `From` can be assigned to one of type `To`.
template <class To, class From>
inline constexpr bool is_always_assignable_v =
    std::is_convertible_v<typename std::remove_cvref_t<From>::type,
                          typename std::remove_cvref_t<To>::type> &&
    std::remove_cvref_t<To>::traits::rank_dynamic >=
        std::remove_cvref_t<From>::traits::rank_dynamic;
template <class To, class From>
using is_always_assignable = std::bool_constant<is_always_assignable_v<To, From>>;

}  // namespace cohort
