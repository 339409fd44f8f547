// The options with which a View is allocated.
#pragma once

#include <cohort/core/find_type.hpp>
#include <cohort/core/type_traits.hpp>
#include <cohort/core/view/tracker.hpp>

#include <string>
#include <string_view>
#include <type_traits>

namespace cohort {

/// Leaves the elements unconstructed; they are not destroyed either.
struct WithoutInitializing_t {};
inline constexpr WithoutInitializing_t WithoutInitializing;

/// Constructs the elements one by one on the calling thread.
struct SequentialHostInit_t {};
inline constexpr SequentialHostInit_t SequentialHostInit;

/// Permits gaps between rows. Cohort leaves none.
struct AllowPadding_t {};
inline constexpr AllowPadding_t AllowPadding;

namespace detail {

enum class Initialization { parallel, sequential, none };

template <class T>
concept Label = std::is_convertible_v<const T&, std::string_view>;

template <class Execution, class Memory, Initialization How>
struct AllocationOptions {
  using execution_type = Execution;
  using memory_type = Memory;
  static constexpr Initialization initialization = How;

  std::string label;
  Execution execution;
  Memory memory;
  int gpu = any_gpu;  ///< Where to allocate, unless `execution` or `memory` says.
};

template <class Execution, class Memory, Initialization How>
void accept_options(const AllocationOptions<Execution, Memory, How>&);

/// What view_alloc returns.
template <class T>
concept Options = requires(const T& options) { detail::accept_options(options); };

/// What view_alloc takes.
template <class T>
concept Option =
    Label<T> || ExecutionSpace<T> || MemorySpace<T> || std::is_same_v<T, WithoutInitializing_t> ||
    std::is_same_v<T, SequentialHostInit_t> || std::is_base_of_v<AllowPadding_t, T>;

/// The first argument of type `Wanted`, or else a default one.
template <class Wanted>
Wanted pick() {
  return Wanted();
}
template <class Wanted, class First, class... Rest>
Wanted pick(const First& first, const Rest&... rest) {
  if constexpr (std::is_same_v<Wanted, First>) {
    return first;
  } else if constexpr (std::is_same_v<Wanted, std::string> && Label<First>) {
    return std::string(first);
  } else {
    return detail::pick<Wanted>(rest...);
  }
}

}  // namespace detail

/// Gathers, in any order: a label, an execution space instance, a memory space instance,
/// WithoutInitializing, SequentialHostInit and AllowPadding. With an execution space the elements
/// are initialized in that instance's order, and the constructor does not wait.
template <detail::Option... Args>
auto view_alloc(const Args&... args) {
  using detail::Initialization;
  using Execution = detail::Find<is_execution_space, detail::Absent, Args...>;
  using Memory = detail::Find<is_memory_space, detail::Absent, Args...>;
  constexpr auto how = (std::is_same_v<Args, WithoutInitializing_t> || ...) ? Initialization::none
                       : (std::is_same_v<Args, SequentialHostInit_t> || ...)
                           ? Initialization::sequential
                           : Initialization::parallel;
  return detail::AllocationOptions<Execution, Memory, how>{detail::pick<std::string>(args...),
                                                           detail::pick<Execution>(args...),
                                                           detail::pick<Memory>(args...)};
}

/// Short for view_alloc(WithoutInitializing, label).
struct ViewAllocateWithoutInitializing
    : detail::AllocationOptions<detail::Absent, detail::Absent, detail::Initialization::none> {
  explicit ViewAllocateWithoutInitializing(std::string_view name)
      : AllocationOptions{std::string(name), {}, {}} {}
};

/// Names a pointer as the memory that a View is to wrap.
template <class T>
COHORT_FUNCTION T* view_wrap(T* pointer) {
  return pointer;
}

}  // namespace cohort
