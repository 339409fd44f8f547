// Names that only Kokkos programs use.
#pragma once

#include <cohort/cohort.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace cohort {
namespace Experimental {

using namespace ::cohort;

/// As in Kokkos, and unlike with cohort::partition_space, a launch on a host partition is done when
/// it returns. Partitions run at the same time if each is driven from a thread of its own.
template <ExecutionSpace Space, detail::Weight Weight>
  requires Space::runs_on_host
std::vector<Space> partition_space(const Space& space, const std::vector<Weight>& weights) {
  return Space::engine::partition(space, detail::checked_shares<Space>(weights),
                                  detail::host::Launches::synchronous);
}

template <ExecutionSpace Space, detail::Weight First, detail::Weight... Others>
  requires Space::runs_on_host
Partitions<Space, 1 + sizeof...(Others)> partition_space(const Space& space, First first,
                                                         Others... others) {
  return {Experimental::partition_space(space, detail::as_shares(first, others...))};
}

// For devices. On hosts those above are chosen, because they are more specific.
using ::cohort::partition_space;

/// local_deep_copy notices contiguous Views itself.
template <class... Arguments>
COHORT_FUNCTION void local_deep_copy_contiguous(const Arguments&... arguments) {
  cohort::local_deep_copy(arguments...);
}

// The plain bit operations already use the compiler's built-ins.
#define COHORT_BUILTIN_SPELLING(name)                                           \
  template <class... Explicit, class... Args>                                   \
  COHORT_FORCEINLINE_FUNCTION auto name##_builtin(const Args&... args) noexcept \
      -> decltype(cohort::name<Explicit...>(args...)) {                         \
    return cohort::name<Explicit...>(args...);                                  \
  }
COHORT_BUILTIN_SPELLING(bit_cast)
COHORT_BUILTIN_SPELLING(bit_ceil)
COHORT_BUILTIN_SPELLING(bit_floor)
COHORT_BUILTIN_SPELLING(bit_width)
COHORT_BUILTIN_SPELLING(byteswap)
COHORT_BUILTIN_SPELLING(countl_one)
COHORT_BUILTIN_SPELLING(countl_zero)
COHORT_BUILTIN_SPELLING(countr_one)
COHORT_BUILTIN_SPELLING(countr_zero)
COHORT_BUILTIN_SPELLING(has_single_bit)
COHORT_BUILTIN_SPELLING(popcount)
COHORT_BUILTIN_SPELLING(rotl)
COHORT_BUILTIN_SPELLING(rotr)
#undef COHORT_BUILTIN_SPELLING

}  // namespace Experimental

/// For Views that may show memory of any space. It allocates none.
struct AnonymousSpace {
  using memory_space = AnonymousSpace;
  using execution_space = DefaultExecutionSpace;
  using device_type = Device<execution_space, AnonymousSpace>;
  using size_type = std::size_t;

  static constexpr bool is_anonymous = true;
  template <class Execution>
  static constexpr bool reachable_from = true;
  static constexpr const char* name() { return "Anonymous"; }
};

template <class T>
COHORT_FORCEINLINE_FUNCTION T volatile_load(const volatile T* source) {
  return cohort::atomic_load(const_cast<T*>(source));
}

template <class T>
COHORT_FORCEINLINE_FUNCTION void volatile_store(volatile T* destination,
                                                const std::type_identity_t<T>& value) {
  cohort::atomic_store(const_cast<T*>(destination), value);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION T safe_load(const T* source) {
  return *source;
}

/// Stands where a template has no type to give.
struct InvalidType {};

namespace detail {

/// view_alloc takes it as the hint that it derives from, and so ignores it.
template <class T>
struct CommonValue : AllowPadding_t {
  using value_type = T;
  using data_type = T;
  using scalar_array_type = T;
};

}  // namespace detail

/// An option of view_alloc whose `value_type` can hold the elements of all these Views.
template <class... Views>
using DeducedCommonPropsType =
    detail::CommonValue<std::common_type_t<typename Views::value_type...>>;
template <class... Views>
COHORT_FUNCTION DeducedCommonPropsType<Views...> common_view_alloc_prop(const Views&... /*views*/) {
  return {};
}

/// The few of Kokkos's internals that programs often call.
namespace Impl {

using cohort::ALL_t;

/// The order in which to run through a View with `Layout`.
template <class Layout>
struct layout_iterate_type_selector {
  static constexpr Iterate inner_iteration_pattern =
      std::is_same_v<Layout, LayoutLeft>    ? Iterate::Left
      : std::is_same_v<Layout, LayoutRight> ? Iterate::Right
                                            : Iterate::Default;
  static constexpr Iterate outer_iteration_pattern = inner_iteration_pattern;
};

inline constexpr unsigned MEMORY_ALIGNMENT = 64;

[[noreturn]] inline void throw_runtime_exception(const std::string& message) {
  detail::fail("%s", message.c_str());
}

template <class Accessor, class Memory>
struct MemorySpaceAccess : SpaceAccessibility<Accessor, Memory> {};

/// Constructing one copies bytes between two memory spaces.
template <class To, class From, class Execution = typename To::execution_space>
struct DeepCopy {
  DeepCopy(void* to, const void* from, std::size_t bytes) {
    cohort::deep_copy(View<char*, To>(static_cast<char*>(to), bytes), source(from, bytes));
  }
  DeepCopy(const Execution& space, void* to, const void* from, std::size_t bytes) {
    cohort::deep_copy(space, View<char*, To>(static_cast<char*>(to), bytes), source(from, bytes));
  }

 private:
  static auto source(const void* from, std::size_t bytes) {
    return View<const char*, From>(static_cast<const char*>(from), bytes);
  }
};

}  // namespace Impl
}  // namespace cohort
