// Turns a missing COHORT_FUNCTION into a compile error.
//
// nvcc drops a call from a host-device function to a host function, and with it the kernel. It only
// warns of that, and in an installed package's headers it does not even warn. The same call from a
// __device__ function is an error, so a device reaches the user's code through the ones here. clang
// needs no such help.
#pragma once

#include <cohort/core/patterns/half_sum.hpp>
#include <cohort/core/patterns/reduction.hpp>

#include <type_traits>

#if defined(__NVCC__) && COHORT_DEVICE_PASS
#define COHORT_DEVICE_ONLY __device__ COHORT_ALWAYS_INLINE
#else
#define COHORT_DEVICE_ONLY COHORT_FORCEINLINE_FUNCTION
#endif

namespace cohort::detail {

template <class Functor>
struct DeviceCall {
  const Functor& functor;

  template <class... Args>
  COHORT_DEVICE_ONLY void operator()(Args&&... args) const {
    functor(static_cast<Args&&>(args)...);  // An error here: the functor lacks COHORT_FUNCTION.
  }
};

/// What code that runs on `Space` calls in place of `functor`.
template <class Space, class Functor>
COHORT_FORCEINLINE_FUNCTION decltype(auto) called_on(const Functor& functor) {
  if constexpr (Space::runs_on_host) {
    return functor;
  } else {
    return DeviceCall<Functor>{functor};
  }
}

/// Is compiled but never run. It calls each function of `Rules` that a reduction would, so that
/// nvcc rejects any that lacks COHORT_FUNCTION.
template <class Tag, class Rules, class Value, class Argument, class ConstArgument>
COHORT_DEVICE_ONLY void call_every_rule([[maybe_unused]] const Rules& rules, Value* raw,
                                        [[maybe_unused]] Argument value,
                                        [[maybe_unused]] ConstArgument other) {
  // An error here: a constructor, operator+=, init, join or final lacks COHORT_FUNCTION.
  ::new (raw) Value();
  if constexpr (takes_tagged_init<Rules, Tag, Argument>) {
    rules.init(Tag(), value);
  } else if constexpr (takes_init<Rules, Argument>) {
    rules.init(value);
  }
  if constexpr (takes_tagged_join<Rules, Tag, Argument, ConstArgument>) {
    rules.join(Tag(), value, other);
  } else if constexpr (takes_join<Rules, Argument, ConstArgument>) {
    rules.join(value, other);
  } else if constexpr (requires { *raw += *raw; }) {
    *raw += static_cast<const Value&>(*raw);
  }
  if constexpr (takes_tagged_final<Rules, Tag, Argument>) {
    rules.final(Tag(), value);
  } else if constexpr (takes_final<Rules, Argument>) {
    rules.final(value);
  }
}

/// Fails to compile unless a device can call `Rules` for a `Value`, which is T[] for an array.
template <class Tag, class Rules, class Value>
COHORT_DEVICE_ONLY void require_device_rules() {
#if defined(__NVCC__) && COHORT_DEVICE_PASS
  using T = std::remove_extent_t<Value>;
  constexpr bool is_array = std::is_unbounded_array_v<Value>;
  static_cast<void>(&call_every_rule<Tag, Rules, T, std::conditional_t<is_array, T*, T&>,
                                     std::conditional_t<is_array, const T*, const T&>>);
#endif
}

template <class Tag, class Source, class Value, class Memory>
COHORT_DEVICE_ONLY void require_device_rules(const Reduction<Tag, Source, Value, Memory>&) {
  detail::require_device_rules<Tag, typename RulesFrom<Source>::type, Value>();
}

template <class Narrow>
COHORT_DEVICE_ONLY void require_device_rules(const HalfSum<Narrow>& sum) {
  detail::require_device_rules(sum.narrow);
}

template <class Tag, std::size_t... I, class... Parts>
COHORT_DEVICE_ONLY void require_device_rules(
    const CombinedReduction<Tag, std::index_sequence<I...>, Parts...>& reduction) {
  (detail::require_device_rules(field<I>(reduction.parts)), ...);
}

}  // namespace cohort::detail

#undef COHORT_DEVICE_ONLY
