// Views with the same extents and layout in another memory space, by default the host's.
#pragma once

#include <cohort/core/view/deep_copy.hpp>
#include <cohort/core/view/view.hpp>

#include <string>
#include <string_view>
#include <type_traits>

namespace cohort {
namespace detail {

/// What may come before the View in a call for a mirror.
template <class T>
concept MirrorOption = Options<T> || AnySpace<T> || std::is_same_v<T, WithoutInitializing_t>;

/// What a View and its mirrors have in common. Custom Views specialise this.
template <class Source>
struct Mirrored {
  using array_layout = typename Source::array_layout;
  /// Whether create_mirror_view may return the View itself.
  static constexpr bool stands_in = true;

  static array_layout layout_of(const Source& source) {
    array_layout layout = source.layout();
    if constexpr (array_layout::is_extent_constructible) layout.stride = unspecified_extent;
    return layout;
  }
};

/// The type of a mirror of `Source` in `Space`, or on the host if that is Absent.
template <class Source, class Space>
struct MirrorIn : std::type_identity<View<typename Source::non_const_data_type,
                                          typename Mirrored<Source>::array_layout, Space>> {};
template <class Source>
struct MirrorIn<Source, Absent> : std::type_identity<typename Source::host_mirror_type> {};

template <class... Given>
struct MirrorSpace : std::type_identity<Find<is_space, Absent, Given...>> {};
template <Options Given>
struct MirrorSpace<Given> : std::type_identity<typename Given::memory_type> {};

template <class Source, class... Given>
using Mirror = typename MirrorIn<Source, typename MirrorSpace<Given...>::type>::type;

/// Whether `Source` can stand in for its own mirror.
template <class Source, class... Given>
inline constexpr bool is_own_mirror =
    Mirrored<Source>::stands_in &&
    std::is_same_v<typename Source::memory_space,
                   typename Mirror<Source, Given...>::memory_space> &&
    (Present<typename MirrorSpace<Given...>::type> ||
     !std::is_const_v<typename Source::value_type>);

/// The GPU that an argument of create_mirror or its kin names, or any_gpu. A default instance names
/// none, because programs often pass one just to name a space.
template <class Given>
int gpu_asked_by([[maybe_unused]] const Given& given) {
  if constexpr (Options<Given>) {
    return detail::gpu_named_by(given);
  } else if constexpr (requires { given.impl_gpu(); }) {
    return given.impl_gpu();
  } else if constexpr (requires { given.device_id(); }) {
    return given == Given() ? any_gpu : given.device_id();
  } else {
    return any_gpu;
  }
}

/// Whether `source` lies on another GPU than the one that is asked for.
template <class Source, class... Given>
bool is_elsewhere([[maybe_unused]] const Source& source, [[maybe_unused]] const Given&... given) {
  if constexpr (!host_reaches<typename Source::memory_space>) {
    return ((gpu_asked_by(given) != any_gpu && gpu_asked_by(given) != gpu_of(source)) || ...);
  } else {
    return false;
  }
}

/// The memory space that goes with `space`. An instance of the program's own may have state.
template <AnySpace Space>
typename Space::memory_space memory_of([[maybe_unused]] const Space& space) {
  if constexpr (MemorySpace<Space>) {
    return space;
  } else {
    return typename Space::memory_space();
  }
}

template <Options Given>
Given mirror_options(const Given& given) {
  return given;
}
template <AnySpace... Space>
auto mirror_options(const Space&... space) {
  return view_alloc(detail::memory_of(space)...);
}
template <class... Space>
auto mirror_options(WithoutInitializing_t how, const Space&... space) {
  return view_alloc(how, detail::memory_of(space)...);
}

template <class Source, class... Given>
Mirror<Source, Given...> new_mirror(const Source& source, const Given&... given) {
  auto options = detail::mirror_options(given...);
  ((options.gpu = detail::gpu_asked_by(given)), ...);
  if (options.gpu == any_gpu) options.gpu = detail::gpu_of(source);
  if (options.label.empty()) options.label = source.label() + "_mirror";
  return Mirror<Source, Given...>(options, Mirrored<Source>::layout_of(source));
}

template <class Source, class... Given>
auto mirror_if_needed(const Source& source, [[maybe_unused]] const Given&... given) {
  if constexpr (!is_own_mirror<Source, Given...>) {
    return detail::new_mirror(source, given...);
  } else if constexpr (Present<typename MirrorSpace<Given...>::type> ||
                       !std::is_convertible_v<Source, Mirror<Source>>) {
    if constexpr (Source::is_managed && !host_reaches<typename Source::memory_space>) {
      if (detail::is_elsewhere(source, given...))
        return Source(detail::new_mirror(source, given...));
    }
    return source;
  } else {
    return Mirror<Source>(source);
  }
}

template <class Source, Options Given>
Mirror<Source, Given> copied_mirror(const Source& source, const Given& given) {
  using Memory = typename Given::memory_type;
  // Host code assigns such elements, which must exist first. Others are copied as bytes.
  constexpr bool constructs = !std::is_trivially_destructible_v<typename Source::value_type> &&
                              std::is_default_constructible_v<typename Source::value_type> &&
                              host_reaches<Memory> && host_reaches<typename Source::memory_space>;
  using How = std::conditional_t<constructs, SequentialHostInit_t, WithoutInitializing_t>;
  auto options =
      view_alloc(given.label.empty() ? source.label() : given.label, How(), given.memory);
  options.gpu = detail::gpu_named_by(given);
  auto mirror = detail::new_mirror(source, options);
  if constexpr (Present<typename Given::execution_type>) {
    cohort::deep_copy(given.execution, mirror, source);
  } else {
    cohort::deep_copy(mirror, source);
  }
  return mirror;
}

}  // namespace detail

/// create_mirror always allocates. create_mirror_view returns `source` itself if that is already
/// in the right memory. Before the View may come a space, WithoutInitializing, both, or the result
/// of view_alloc. Neither copies the elements.
#define COHORT_MIRROR_FUNCTION(name, implementation)                                      \
  template <class D, class... P>                                                          \
  auto name(const View<D, P...>& source) {                                                \
    return detail::implementation(source);                                                \
  }                                                                                       \
  template <detail::MirrorOption Option, class D, class... P>                             \
  auto name(const Option& option, const View<D, P...>& source) {                          \
    return detail::implementation(source, option);                                        \
  }                                                                                       \
  template <AnySpace Space, class D, class... P>                                          \
  auto name(WithoutInitializing_t how, const Space& space, const View<D, P...>& source) { \
    return detail::implementation(source, how, space);                                    \
  }

COHORT_MIRROR_FUNCTION(create_mirror, new_mirror)
COHORT_MIRROR_FUNCTION(create_mirror_view, mirror_if_needed)
#undef COHORT_MIRROR_FUNCTION

/// `source` itself if it is in the memory space that `options` name, or else a copy there. With an
/// execution space among the options, the copy is made in its order.
template <detail::Options Options, class D, class... P>
auto create_mirror_view_and_copy(const Options& options, const View<D, P...>& source) {
  static_assert(detail::Present<typename Options::memory_type>,
                "create_mirror_view_and_copy needs a memory space in its view_alloc");
  using Source = View<D, P...>;
  if constexpr (detail::is_own_mirror<Source, Options>) {
    if constexpr (Source::is_managed && !detail::host_reaches<typename Source::memory_space>) {
      if (detail::is_elsewhere(source, options))
        return Source(detail::copied_mirror(source, options));
    }
    if constexpr (!detail::Present<typename Options::execution_type>) {
      cohort::fence("cohort::create_mirror_view_and_copy");
    }
    return source;
  } else {
    return detail::copied_mirror(source, options);
  }
}

template <AnySpace Space, class D, class... P>
auto create_mirror_view_and_copy(const Space& space, const View<D, P...>& source,
                                 std::string_view label = {}) {
  using Result = std::conditional_t<detail::is_own_mirror<View<D, P...>, Space>, View<D, P...>,
                                    detail::Mirror<View<D, P...>, Space>>;
  auto options = view_alloc(label, detail::memory_of(space));
  options.gpu = detail::gpu_asked_by(space);
  return Result(cohort::create_mirror_view_and_copy(options, source));
}

/// `source` itself if the host can read it, or else a copy on the host.
template <class D, class... P>
auto create_mirror_view_and_copy(const View<D, P...>& source) {
  using Memory = typename View<D, P...>::host_mirror_type::memory_space;
  return cohort::create_mirror_view_and_copy(Memory(), source);
}

}  // namespace cohort
