// What a View's template arguments mean.
#pragma once

#include <cohort/core/find_type.hpp>
#include <cohort/core/type_traits.hpp>
#include <cohort/core/view/layout.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

template <class Dynamic, std::size_t... Static>
struct ExtentsOf;
template <std::size_t... R, std::size_t... Static>
struct ExtentsOf<std::index_sequence<R...>, Static...> {
  using type = md::extents<std::size_t, (at_run_time | R)..., Static...>;
};

/// `Dynamic` extents known at run time, followed by the `Static` ones.
template <std::size_t Dynamic, std::size_t... Static>
struct Shape {
  static constexpr std::size_t rank_dynamic = Dynamic;
  static constexpr std::size_t rank = Dynamic + sizeof...(Static);

  /// The same as mdspan's extents.
  using extents_type = typename ExtentsOf<std::make_index_sequence<Dynamic>, Static...>::type;

  /// 0 for an extent known only at run time, and 1 beyond the rank.
  COHORT_FUNCTION static constexpr std::size_t static_extent(std::size_t r) {
    std::size_t extent = r < rank ? 0 : 1;
    [[maybe_unused]] std::size_t position = Dynamic;
    ((extent = position++ == r ? Static : extent), ...);
    return extent;
  }
};

/// Takes a data type such as `double**[3]` apart.
template <class T, std::size_t Dynamic = 0, std::size_t... Static>
struct ParsedData {
  using value_type = T;
  using shape = Shape<Dynamic, Static...>;
};
template <class T, std::size_t Dynamic, std::size_t... Static>
struct ParsedData<T*, Dynamic, Static...> : ParsedData<T, Dynamic + 1, Static...> {};
template <class T, std::size_t Dynamic, std::size_t... Static>
struct ParsedData<T[], Dynamic, Static...> : ParsedData<T, Dynamic + 1, Static...> {};
template <class T, std::size_t N, std::size_t Dynamic, std::size_t... Static>
struct ParsedData<T[N], Dynamic, Static...> : ParsedData<T, Dynamic, Static..., N> {};

template <class T, class Extents>
struct ComposedData : std::type_identity<T> {};
template <class T, std::size_t Dynamic>
  requires(Dynamic > 0)
struct ComposedData<T, Shape<Dynamic>> : ComposedData<T*, Shape<Dynamic - 1>> {};
template <class T, std::size_t Dynamic, std::size_t First, std::size_t... Rest>
struct ComposedData<T, Shape<Dynamic, First, Rest...>>
    : std::type_identity<typename ComposedData<T, Shape<Dynamic, Rest...>>::type[First]> {};

/// The data type of a View of `T` with the shape `Extents`.
template <class T, class Extents>
using DataType = typename ComposedData<T, Extents>::type;

/// Where a copy of data in `Space` lies if host code is to read it.
template <class Space, class Memory = typename Space::memory_space>
using HostMirrorSpace =
    std::conditional_t<!host_reaches<Memory>, HostSpace,
                       std::conditional_t<Space::execution_space::runs_on_host, Space,
                                          Device<DefaultHostExecutionSpace, Memory>>>;

template <class T>
concept BuiltInProperty =
    BuiltInLayout<T> || AnySpace<T> || MemoryTraitsType<T> || std::is_void_v<T>;

/// A layout or an accessor in mdspan's form.
template <class T>
concept CustomProperty = !BuiltInProperty<T> && (LayoutPolicy<T> || AccessorPolicy<T>);

/// A class that claims to be a layout, as does any that derives from LayoutLeft, but has no
/// mapping.
template <class T>
concept UnmappedLayout =
    !BuiltInProperty<T> && !LayoutPolicy<T> && requires { typename T::array_layout; };

template <class T>
struct IsLayout : std::bool_constant<BuiltInLayout<T> || (CustomProperty<T> && LayoutPolicy<T>)> {};

}  // namespace detail

/// The member types and constants of `View<Data, Properties...>`.
template <class Data, class... Properties>
struct ViewTraits {
  static_assert(!(detail::UnmappedLayout<Properties> || ...),
                "A layout of your own needs a member template mapping<Extents>, as in mdspan");
  static_assert(
      ((detail::BuiltInProperty<Properties> || detail::CustomProperty<Properties>) && ...),
      "After its data type, a View takes a layout, a space, MemoryTraits and an accessor");

 private:
  using Space = detail::Find<is_space, DefaultExecutionSpace, Properties...>;

 public:
  using dimension = typename detail::ParsedData<Data>::shape;
  static constexpr unsigned rank = dimension::rank;
  static constexpr unsigned rank_dynamic = dimension::rank_dynamic;
  static_assert(rank <= detail::max_rank, "A View has at most 8 indices");

  using value_type = typename detail::ParsedData<Data>::value_type;
  using const_value_type = std::add_const_t<value_type>;
  using non_const_value_type = std::remove_const_t<value_type>;
  using data_type = detail::DataType<value_type, dimension>;
  using const_data_type = detail::DataType<const_value_type, dimension>;
  using non_const_data_type = detail::DataType<non_const_value_type, dimension>;
  using scalar_array_type = data_type;
  using const_scalar_array_type = const_data_type;
  using non_const_scalar_array_type = non_const_data_type;

  using execution_space = typename Space::execution_space;
  using memory_space = typename Space::memory_space;
  using device_type = Device<execution_space, memory_space>;
  using host_mirror_space = detail::HostMirrorSpace<
      std::conditional_t<(AnySpace<Properties> || ...), memory_space, Space>>;
  /// As host_mirror_space, but a host execution space is kept, so that a container on it is its own
  /// mirror.
  using impl_mirror_space = detail::HostMirrorSpace<Space>;
  using array_layout =
      detail::Find<detail::IsLayout, typename execution_space::array_layout, Properties...>;
  using memory_traits = detail::Find<is_memory_traits, MemoryTraits<>, Properties...>;
  using size_type = typename memory_space::size_type;
  using specialize = void;

  /// Whether it has a layout or an accessor in mdspan's form.
  static constexpr bool impl_is_custom = (detail::CustomProperty<Properties> || ...);
  static constexpr bool is_hostspace = std::is_same_v<memory_space, HostSpace>;
  static constexpr bool is_managed = !memory_traits::is_unmanaged;
  static constexpr bool is_random_access = memory_traits::is_random_access;
};

template <class Data, class... Properties>
class View;

namespace detail {

template <class Data, class... Properties>
View<Data, Properties...> base_view(const View<Data, Properties...>&);

template <class T>
inline constexpr bool is_exactly_view = false;
template <class Data, class... Properties>
inline constexpr bool is_exactly_view<View<Data, Properties...>> = true;

/// Whether Views with the traits `To` and `From` can show the same elements, their layouts aside.
template <class To, class From>
constexpr bool may_share_elements() {
  for (std::size_t r = 0; r != To::rank; ++r) {
    const std::size_t to = To::dimension::static_extent(r);
    const std::size_t from = From::dimension::static_extent(r);
    if (to != 0 && from != 0 && to != from) return false;
  }
  return To::rank == From::rank &&
         (std::is_same_v<typename To::value_type, typename From::value_type> ||
          std::is_same_v<typename To::value_type, typename From::const_value_type>) &&
         may_alias<typename To::memory_space, typename From::memory_space>();
}

/// Whether a View with the traits `From` converts to one with `To`, if its extents then agree.
/// Custom Views have rules of their own.
template <class To, class From>
constexpr bool view_converts() {
  using ToLayout = typename To::array_layout;
  using FromLayout = typename From::array_layout;
  return may_share_elements<To, From>() && !To::impl_is_custom && !From::impl_is_custom &&
         (To::rank <= 1 || std::is_same_v<ToLayout, FromLayout> ||
          std::is_same_v<ToLayout, LayoutStride> || std::is_same_v<FromLayout, LayoutStride>);
}

/// A View with a layout or an accessor in mdspan's form. core/mdspan/ defines those.
template <class T>
concept CustomView = T::impl_is_custom;

/// For code that finds the elements of `V` by data() and stride().
template <class V>
COHORT_FUNCTION constexpr bool require_built_in_access() {
  static_assert(!CustomView<V>,
                "This needs a View with LayoutLeft, LayoutRight or LayoutStride and no accessor: "
                "convert or deep_copy yours to one");
  return true;
}

}  // namespace detail

/// A View, or a class derived from one.
template <class T>
concept AnyView = requires(const T& view) { detail::base_view(view); };

template <class T>
inline constexpr bool is_view_v = detail::is_exactly_view<std::remove_const_t<T>>;
template <class T>
struct is_view : std::bool_constant<is_view_v<T>> {};

}  // namespace cohort
