// mdspan's types as declarations, which let View name them at no cost to programs that use none.
// <cohort/mdspan.hpp> defines them.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <type_traits>

// The reference implementation, as cmake/mdspan.cmake renames it.
namespace std::cohort_mdspan {  // NOLINT(cert-dcl58-cpp)
template <class Index, size_t... Extents>
class extents;
template <class T>
struct default_accessor;
template <class T, class Extents, class Layout, class Accessor>
class mdspan;
struct layout_left;
struct layout_right;
struct layout_stride;
}  // namespace std::cohort_mdspan

namespace cohort {
namespace detail {

namespace md = std::cohort_mdspan;

/// The value of dynamic_extent.
inline constexpr std::size_t at_run_time = ~std::size_t{0};

template <class T>
struct AtomicAccessor;
template <class Extents>
class StridedMapping;

/// Converts between Views and mdspans with these extents.
template <class Extents>
struct MdspanBridge {
  static_assert(std::is_void_v<Extents>, "Include <cohort/mdspan.hpp> to use a View as an mdspan");
};

template <template <class> class Template>
struct TemplateName;

/// A layout in the standard's form: a class with a member template `mapping<Extents>`.
template <class T>
concept LayoutPolicy = requires { typename TemplateName<T::template mapping>; };

/// An accessor in the standard's form.
template <class T>
concept AccessorPolicy = requires { typename T::offset_policy; };

/// A layout's mapping, from any implementation of mdspan.
template <class T>
concept LayoutMapping = requires(const T& mapping) { mapping.required_span_size(); };

}  // namespace detail

/// As layout_left, but the stride of the second index is a multiple of `Padding`.
template <std::size_t Padding = detail::at_run_time>
struct layout_left_padded {
  template <class Extents>
  class mapping;
};

/// As layout_right, but the stride of the last index but one is a multiple of `Padding`.
template <std::size_t Padding = detail::at_run_time>
struct layout_right_padded {
  template <class Extents>
  class mapping;
};

namespace detail {

/// The layout without gaps that `Layout` pads, or else `Layout`.
template <class Layout>
struct Unpadded : std::type_identity<Layout> {};
template <std::size_t Padding>
struct Unpadded<layout_left_padded<Padding>> : std::type_identity<md::layout_left> {};
template <std::size_t Padding>
struct Unpadded<layout_right_padded<Padding>> : std::type_identity<md::layout_right> {};

/// A mapping of `Layout`, padded or not.
template <class T, class Layout>
concept MappingOf =
    LayoutMapping<T> && std::is_same_v<typename Unpadded<typename T::layout_type>::type, Layout>;

/// A mapping of one of the standard's layouts that may have its indices in the order of `Order`.
template <class T, class Order>
concept MappingInOrder =
    MappingOf<T, Order> || MappingOf<T, md::layout_stride> ||
    ((MappingOf<T, md::layout_left> || MappingOf<T, md::layout_right>) &&
     (T::extents_type::rank() <= 1 || std::is_same_v<Order, md::layout_stride>));

}  // namespace detail
}  // namespace cohort
