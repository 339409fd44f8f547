// A custom View: one with a layout or an accessor in mdspan's form. It is a class apart, so that
// other Views pay nothing for it.
#pragma once

#include <cohort/core/mdspan/conversions.hpp>
#include <cohort/core/mdspan/sliced.hpp>
#include <cohort/core/view/view.hpp>

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

template <class T>
struct IsAccessor : std::bool_constant<CustomProperty<T> && AccessorPolicy<T>> {};

/// `Layout` in mdspan's terms.
template <class Layout>
struct PolicyOf : std::type_identity<Layout> {};
template <BuiltInLayout Layout>
struct PolicyOf<Layout> : std::type_identity<typename Layout::impl_policy> {};

/// An accessor template's instance for the elements `T`. The standard gives no other way to get
/// one.
template <class Accessor, class T>
struct Rebound : std::type_identity<Accessor> {};
template <template <class...> class Accessor, class First, class... Rest, class T>
  requires std::is_same_v<const First, const T>
struct Rebound<Accessor<First, Rest...>, T> : std::type_identity<Accessor<T, Rest...>> {};

/// Whether the elements of `V` are plain objects in memory, which its accessor does not change.
template <class V>
concept DirectView =
    std::is_convertible_v<typename V::accessor_type, default_accessor<typename V::value_type>> &&
    std::is_convertible_v<typename V::data_handle_type, typename V::value_type*>;

/// The mapping of a View that `view_alloc` or a pointer is followed by: its extents as numbers or
/// as one object, a built-in layout, or a mapping.
template <class V, class... Given>
COHORT_FUNCTION typename V::mapping_type mapping_for(const Given&... given) {
  using Result = typename V::mapping_type;
  using Bridge = MdspanBridge<typename V::extents_type>;
  if constexpr ((IndexLike<Given> && ...)) {
    static_assert(std::is_constructible_v<Result, typename V::extents_type>,
                  "This layout needs more than extents: pass a mapping in their place");
    using Packed = View<typename V::data_type, LayoutRight, typename V::device_type>;
    const typename Packed::map_type map(layout_of<typename Packed::traits>(given...));
    return Result(Bridge::extents_of(map));
  } else if constexpr ((BuiltInLayout<Given> && ...)) {
    return Bridge::template mapping_of<Result>(Mapping<Given..., typename V::dimension>(given...));
  } else {
    return Result(given...);
  }
}

/// mapping_for, for a View that allocates. Throws on the extents that any View refuses.
template <class V, class... Given>
typename V::mapping_type checked_mapping_for(const char* label, const Given&... given) {
  if constexpr ((IndexLike<Given> && ...)) {
    const auto layout = layout_of<ViewTraits<typename V::data_type, LayoutRight>>(given...);
    checked_bytes(label, Mapping<LayoutRight, typename V::dimension>(layout).geometry(),
                  layout.dimension, 1);
  }
  return detail::mapping_for<V>(given...);
}

}  // namespace detail

/// The members that both kinds of View have mean the same. `mapping()` turns indices into an
/// offset, and `accessor()` turns that and `data_handle()` into an element.
template <class Data, class... Properties>
  requires(detail::CustomProperty<Properties> || ...)
class View<Data, Properties...> : public ViewTraits<Data, Properties...> {
 public:
  using traits = ViewTraits<Data, Properties...>;
  using typename traits::array_layout;
  using typename traits::device_type;
  using typename traits::execution_space;
  using typename traits::memory_space;
  using typename traits::memory_traits;
  using typename traits::value_type;
  /// The accessor among the properties, or void.
  using impl_accessor = detail::Find<detail::IsAccessor, void, Properties...>;

  using element_type = value_type;
  using index_type = std::size_t;
  using rank_type = std::size_t;
  using extents_type = typename traits::dimension::extents_type;
  using layout_type = typename detail::PolicyOf<array_layout>::type;
  using mapping_type = typename detail::StandardMapping<layout_type, extents_type>::type;
  using accessor_type = std::conditional_t<std::is_void_v<impl_accessor>,
                                           detail::DefaultAccessor<traits>, impl_accessor>;
  using data_handle_type = typename accessor_type::data_handle_type;
  using reference = typename accessor_type::reference;
  using reference_type = reference;
  using mdspan_type = mdspan<value_type, extents_type, layout_type, accessor_type>;
  /// What is stored may differ from what the accessor shows.
  using pointer_type =
      std::conditional_t<std::is_pointer_v<data_handle_type> &&
                             std::is_object_v<std::remove_pointer_t<data_handle_type>>,
                         data_handle_type, value_type*>;

  static_assert(std::is_same_v<typename accessor_type::element_type, value_type>,
                "A View's accessor must have the View's element type, const or not alike");
  static_assert(std::is_void_v<impl_accessor> || !memory_traits::is_atomic,
                "The Atomic trait cannot apply to your own accessor: make that atomic itself");

 private:
  using Bridge = detail::MdspanBridge<extents_type>;
  using Stored = std::remove_pointer_t<pointer_type>;
  template <class T>
  using WithElements =
      View<detail::DataType<T, typename traits::dimension>, array_layout, device_type,
           memory_traits, typename detail::Rebound<impl_accessor, T>::type>;

 public:
  using type = WithElements<value_type>;
  using const_type = WithElements<const value_type>;
  using non_const_type = WithElements<std::remove_const_t<value_type>>;
  /// A mirror has no accessor: it holds the values that this View shows.
  using host_mirror_type =
      View<typename traits::non_const_data_type, typename detail::MirrorLayout<array_layout>::type,
           Device<DefaultHostExecutionSpace, typename traits::host_mirror_space::memory_space>>;
  using HostMirror = host_mirror_type;

  static constexpr detail::RankConstant<traits::rank> rank = {};
  static constexpr detail::RankConstant<traits::rank_dynamic> rank_dynamic = {};
  static constexpr bool reference_type_is_lvalue_reference = std::is_lvalue_reference_v<reference>;

  View()
    requires std::is_default_constructible_v<mapping_type> &&
                 std::is_default_constructible_v<accessor_type>
  = default;
  View(const View&) = default;
  /// Leaves `other` without elements, and with the default mapping if there is one.
  COHORT_FUNCTION View(View&& other) noexcept
      : tracker_(other.tracker_.take()),
        data_(other.data_),
        mapping_(other.mapping_),
        accessor_(other.accessor_),
        is_allocated_(other.is_allocated_) {
    other.is_allocated_ = false;
    if constexpr (std::is_default_constructible_v<data_handle_type>) other.data_ = {};
    if constexpr (std::is_default_constructible_v<mapping_type>) other.mapping_ = mapping_type();
  }
  /// By value, because the source may lie in the memory that this View lets go of.
  COHORT_FUNCTION View& operator=(View other) noexcept {
    data_ = other.data_;
    mapping_ = other.mapping_;
    accessor_ = other.accessor_;
    is_allocated_ = other.is_allocated_;
    tracker_ = other.tracker_.take();
    return *this;
  }

  /// Allocates `shape.required_span_size()` elements, as view_alloc says.
  template <detail::Options Options>
  View(const Options& options, const mapping_type& shape, const accessor_type& access)
      : data_(allocate(options, shape)),
        mapping_(shape),
        accessor_(access),
        is_allocated_(has_data()) {}
  template <detail::Options Options, class... Shape>
    requires(!(detail::AccessorPolicy<Shape> || ...))
  explicit View(const Options& options, const Shape&... shape)
      : View(options, detail::checked_mapping_for<View>(options.label.c_str(), shape...),
             accessor_type()) {}
  template <detail::Label Label, class... Shape>
    requires(!std::is_convertible_v<Label, data_handle_type>)
  explicit View(Label&& label, const Shape&... shape) : View(view_alloc(label), shape...) {}

  /// Wraps memory that the caller owns.
  COHORT_FUNCTION View(const data_handle_type& data, const mapping_type& shape,
                       const accessor_type& access)
      : View(detail::Tracker(), data, shape, access) {}
  template <class... Shape>
    requires(!(detail::AccessorPolicy<Shape> || ...))
  COHORT_FUNCTION explicit View(const data_handle_type& data, const Shape&... shape)
      : View(data, detail::mapping_for<View>(shape...), accessor_type()) {}

  /// Takes the next free bytes of a team's or thread's scratch memory.
  template <detail::ScratchSpace Scratch>
  COHORT_FUNCTION View(const Scratch& scratch, const mapping_type& shape,
                       const accessor_type& access)
      : View(data_handle_type(detail::take_scratch<Stored>(scratch, shape.required_span_size())),
             shape, access) {}
  template <detail::ScratchSpace Scratch, class... Shape>
    requires(!(detail::AccessorPolicy<Shape> || ...))
  COHORT_FUNCTION explicit View(const Scratch& scratch, const Shape&... shape)
      : View(scratch, detail::mapping_for<View>(shape...), accessor_type()) {}

  /// Shares the elements of a View whose mapping and accessor convert to this one's.
  template <class D, class... P>
    requires(detail::may_share_elements<traits, ViewTraits<D, P...>>()) &&
            std::is_constructible_v<mdspan_type, typename View<D, P...>::mdspan_type>
  COHORT_FUNCTION View(const View<D, P...>& other) : View(other.impl_track(), other.to_mdspan()) {
    is_allocated_ = other.is_allocated();
  }
  /// Shares the memory of `other`, and shows it through `access`.
  template <class D, class... P>
    requires(detail::may_alias<memory_space, typename ViewTraits<D, P...>::memory_space>())
  COHORT_FUNCTION View(const View<D, P...>& other, const accessor_type& access)
      : View(other.impl_track(), other.to_mdspan(access)) {}
  /// The same as subview(other, slices...).
  template <class D, class... P, detail::Slice First, class... Rest>
  COHORT_FUNCTION View(const View<D, P...>& other, const First& first, const Rest&... rest)
      : View(subview(other, first, rest...)) {}

  template <class T, class E, class L, class A>
    requires std::is_constructible_v<mdspan_type, mdspan<T, E, L, A>>
  COHORT_FUNCTION View(const mdspan<T, E, L, A>& source) : View(detail::Tracker(), source) {}

  /// Part of the allocation that `tracker` refers to.
  COHORT_FUNCTION View(const detail::Tracker& tracker, const data_handle_type& data,
                       const mapping_type& shape, const accessor_type& access)
      : tracker_(tracker, traits::is_managed),
        data_(data),
        mapping_(shape),
        accessor_(access),
        is_allocated_(has_data()) {}

  /// A strided layout converts to the built-in ones. Throws if its strides do not fit.
  template <class D, class... P>
    requires(!ViewTraits<D, P...>::impl_is_custom && mapping_type::is_always_strided() &&
             detail::may_share_elements<ViewTraits<D, P...>, traits>() && detail::DirectView<View>)
  COHORT_FUNCTION operator View<D, P...>() const {
    return Bridge::template view_of<View<D, P...>>(tracker_, data_, mapping_);
  }

  template <class T, class E, class L, class A>
    requires std::is_constructible_v<mdspan<T, E, L, A>, mdspan_type>
  COHORT_FUNCTION operator mdspan<T, E, L, A>() const {
    return Bridge::template mdspan_as<mdspan<T, E, L, A>>(to_mdspan());
  }
  COHORT_FUNCTION mdspan_type to_mdspan() const { return to_mdspan(accessor_); }
  template <class Accessor>
  COHORT_FUNCTION auto to_mdspan(const Accessor& access) const {
    return Bridge::mdspan_of(data_, mapping_, access);
  }

  COHORT_MAY_CALL_HOST
  template <detail::IndexLike... Indices>
  COHORT_FORCEINLINE_FUNCTION reference operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == traits::rank,
                  "Give a View as many indices as its rank: one for each * and [] in its type");
#ifdef COHORT_ENABLE_BOUNDS_CHECK
    detail::check_indices(*this, indices...);
#endif
    const auto offset = static_cast<std::size_t>(mapping_(static_cast<index_type>(indices)...));
    if constexpr (detail::DirectView<View>) {
      COHORT_HOOK(detail::hooks::element_used<memory_space>(tracker_, data() + offset));
    } else if constexpr (std::is_pointer_v<data_handle_type>) {
      COHORT_HOOK(
          detail::hooks::element_used<memory_space>(tracker_, static_cast<const Stored*>(data())));
    }
    return accessor_.access(data_, offset);
  }
  template <detail::IndexLike Index>
    requires(traits::rank == 1)
  COHORT_FORCEINLINE_FUNCTION reference operator[](Index index) const {
    return (*this)(index);
  }

  COHORT_FUNCTION const extents_type& extents() const { return mapping_.extents(); }
  COHORT_FUNCTION const mapping_type& mapping() const { return mapping_; }
  COHORT_FUNCTION const accessor_type& accessor() const { return accessor_; }
  COHORT_FUNCTION const data_handle_type& data_handle() const { return data_; }
  /// What makes another View of the same shape.
  COHORT_FUNCTION auto layout() const {
    return std::conditional_t<detail::BuiltInLayout<array_layout>, array_layout, mapping_type>(
        mapping_);
  }

  template <detail::IndexLike R>
  COHORT_FUNCTION std::size_t extent(const R& r) const {
    const auto which = static_cast<std::size_t>(r);
    return which + 1 <= traits::rank ? mapping_.extents().extent(which) : 1;
  }
  template <detail::IndexLike R>
  COHORT_FUNCTION int extent_int(const R& r) const {
    return static_cast<int>(extent(r));
  }
  COHORT_FUNCTION static constexpr std::size_t static_extent(unsigned r) {
    return traits::dimension::static_extent(r);
  }
  template <detail::IndexLike R>
  COHORT_FUNCTION std::size_t stride(const R& r) const {
    return mapping_.stride(static_cast<std::size_t>(r));
  }
  COHORT_FUNCTION std::size_t size() const {
    std::size_t count = 1;
    for (std::size_t r = 0; r != traits::rank; ++r) count *= extent(r);
    return count;
  }
  COHORT_FUNCTION bool empty() const { return size() == 0; }
  COHORT_FUNCTION std::size_t span() const { return mapping_.required_span_size(); }
  COHORT_FUNCTION bool span_is_contiguous() const {
    return is_always_exhaustive() || (is_always_unique() && span() == size());
  }

  COHORT_FUNCTION static constexpr bool is_always_unique() {
    return mapping_type::is_always_unique();
  }
  COHORT_FUNCTION static constexpr bool is_always_exhaustive() {
    return mapping_type::is_always_exhaustive();
  }
  COHORT_FUNCTION static constexpr bool is_always_strided() {
    return mapping_type::is_always_strided();
  }
  COHORT_FUNCTION bool is_unique() const { return mapping_.is_unique(); }
  COHORT_FUNCTION bool is_exhaustive() const { return mapping_.is_exhaustive(); }
  COHORT_FUNCTION bool is_strided() const { return mapping_.is_strided(); }

  /// Null if the accessor's handle does not convert to a pointer.
  COHORT_FUNCTION pointer_type data() const {
    if constexpr (std::is_convertible_v<data_handle_type, pointer_type>) {
      return data_;
    } else {
      return nullptr;
    }
  }
  COHORT_FUNCTION bool is_allocated() const { return is_allocated_ || !tracker_.is_empty(); }
  COHORT_FUNCTION int use_count() const { return traits::is_managed ? tracker_.use_count() : 0; }
  std::string label() const { return tracker_.label(); }

  template <class... Shape>
  COHORT_FUNCTION static std::size_t required_allocation_size(const Shape&... shape) {
    return detail::mapping_for<View>(shape...).required_span_size() * sizeof(Stored);
  }
  template <class... Shape>
  COHORT_FUNCTION static std::size_t shmem_size(const Shape&... shape) {
    return required_allocation_size(shape...) + detail::scratch_slack<Stored>;
  }

  COHORT_FUNCTION const detail::Tracker& impl_track() const { return tracker_; }

 private:
  template <class T, class E, class L, class A>
  COHORT_FUNCTION View(const detail::Tracker& tracker, const mdspan<T, E, L, A>& source)
      : View(tracker, Bridge::template mdspan_as<mdspan_type>(source), std::in_place) {}
  COHORT_FUNCTION View(const detail::Tracker& tracker, const mdspan_type& own, std::in_place_t)
      : View(tracker, own.data_handle(), own.mapping(), own.accessor()) {}

  template <class Options>
  data_handle_type allocate(const Options& options, const mapping_type& shape) {
    static_assert(traits::is_managed, "An Unmanaged View cannot allocate: give it a pointer");
    static_assert(std::is_constructible_v<data_handle_type, pointer_type>,
                  "To allocate, an accessor's data_handle_type must be made from a pointer");
    const LayoutRight span(shape.required_span_size());
    detail::checked_bytes(options.label.c_str(), {1, {span.dimension[0]}, {1}}, span.dimension,
                          sizeof(Stored));
    return data_handle_type(
        detail::allocate_elements<std::remove_cv_t<Stored>, execution_space, memory_space>(
            options, span.dimension[0], tracker_));
  }

  COHORT_FUNCTION bool has_data() const {
    return !std::is_convertible_v<data_handle_type, pointer_type> || data() != nullptr;
  }

  detail::Tracker tracker_;
  data_handle_type data_ = {};
  mapping_type mapping_ = {};
  accessor_type accessor_ = {};
  bool is_allocated_ = false;
};

/// Whether two Views show the same memory through equal mappings and one kind of accessor.
template <class D1, class... P1, class D2, class... P2>
  requires ViewTraits<D1, P1...>::impl_is_custom || ViewTraits<D2, P2...>::impl_is_custom
COHORT_FUNCTION bool operator==(const View<D1, P1...>& a, const View<D2, P2...>& b) {
  using A = View<D1, P1...>;
  using B = View<D2, P2...>;
  using T = typename A::const_value_type;
  if constexpr (A::rank() != B::rank() ||
                !std::is_same_v<typename A::layout_type, typename B::layout_type> ||
                !std::is_same_v<typename A::memory_space, typename B::memory_space> ||
                !std::is_same_v<typename detail::Rebound<typename A::accessor_type, T>::type,
                                typename detail::Rebound<typename B::accessor_type, T>::type>) {
    return false;
  } else {
    return a.data_handle() == b.data_handle() && a.mapping() == b.mapping();
  }
}

}  // namespace cohort
