// What spaces, layouts and policies are, and which space can reach which memory.
#pragma once

#include <cohort/core/macros.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace cohort {

/// A type declares its kind with a member alias that names the type itself, such as
/// `execution_space`. A program's own types can do the same.
template <class T>
concept ExecutionSpace = std::derived_from<std::remove_cv_t<T>, typename T::execution_space>;
template <class T>
concept MemorySpace = std::derived_from<std::remove_cv_t<T>, typename T::memory_space>;
template <class T>
concept DeviceType = std::same_as<std::remove_cv_t<T>, typename T::device_type>;
template <class T>
concept ArrayLayout = std::same_as<std::remove_cv_t<T>, typename T::array_layout>;
template <class T>
concept MemoryTraitsType = std::same_as<std::remove_cv_t<T>, typename T::memory_traits>;
template <class T>
concept ExecutionPolicy = std::derived_from<std::remove_cv_t<T>, typename T::execution_policy>;
template <class T>
concept Reducer = std::derived_from<std::remove_cv_t<T>, typename T::reducer>;
template <class T>
concept AnySpace = ExecutionSpace<T> || MemorySpace<T> || DeviceType<T>;

/// What a team kernel receives, on any space.
template <class T>
concept TeamHandle = requires(const T& team) {
  typename T::execution_space;
  team.league_rank();
  team.team_rank();
  team.team_barrier();
};

/// An execution space paired with the memory it works on.
template <class Execution, class Memory>
struct Device {
  using execution_space = Execution;
  using memory_space = Memory;
  using device_type = Device;
};

namespace detail {

/// An integer, an enumerator, or a class that converts to one.
template <class T>
concept IndexLike = std::is_convertible_v<T, std::size_t> || std::is_enum_v<T>;

/// A pack of numbers, or a simd_index (core/simd/).
template <class T>
concept PackLike = requires { T::impl_is_pack; };

/// What vectorized() makes of a policy or a nested range.
template <class T>
concept OverPacks = requires { T::impl_is_over_packs; };

/// Whether kernels on `Execution` may touch `Memory`. A memory space can say so with
/// `reachable_from<Execution>`. By default its own execution space may, and so may every host space
/// if that is a host space too.
template <class Execution, class Memory>
constexpr bool reaches() {
  using Owner = typename Memory::execution_space;
  if constexpr (requires { Memory::template reachable_from<Execution>; }) {
    return Memory::template reachable_from<Execution>;
  } else {
    return std::same_as<Execution, Owner> || (Execution::runs_on_host && Owner::runs_on_host);
  }
}

/// A memory space's name() may be static or not.
template <class Memory>
const char* name_of() {
  if constexpr (std::is_pointer_v<decltype(&Memory::name)>) {
    return Memory::name();
  } else {
    return Memory().name();
  }
}

template <class Memory>
inline constexpr bool host_reaches = reaches<DefaultHostExecutionSpace, Memory>();

/// Whether a View of `To` may alias memory of `From`: every space that reaches `To` reaches it.
template <class To, class From>
constexpr bool may_alias() {
  if constexpr (requires { To::is_anonymous; } || requires { From::is_anonymous; }) {
    return true;
  } else {
    using Owner = typename To::execution_space;
    return std::same_as<To, From> ||
           (std::same_as<Owner, typename From::execution_space> && reaches<Owner, From>() &&
            (!host_reaches<To> || host_reaches<From>) &&
            (!reaches<DefaultExecutionSpace, To>() || reaches<DefaultExecutionSpace, From>()));
  }
}

}  // namespace detail

/// What code running in `Accessor` can do with `Memory`.
template <AnySpace Accessor, MemorySpace Memory>
struct SpaceAccessibility {
  static constexpr bool accessible = detail::reaches<typename Accessor::execution_space, Memory>();
  static constexpr bool assignable = detail::may_alias<typename Accessor::memory_space, Memory>();
  static constexpr bool deepcopy = true;
  using space =
      std::conditional_t<std::same_as<typename Accessor::memory_space, Memory> || !accessible,
                         Accessor, Device<typename Accessor::execution_space, Memory>>;
};

}  // namespace cohort
