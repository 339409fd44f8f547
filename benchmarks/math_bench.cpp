// exp, log and the other elementary functions, in loops that vectorise and in loops that cannot.
#include "support.hpp"

namespace {

using namespace rows;

/// Smooth data, from `first` to `last`.
template <class T>
Kokkos::View<T*> ramp(int n, double first, double last) {
  const Kokkos::View<T*> view("ramp", n);
  Kokkos::parallel_for(
      "fill", n,
      KOKKOS_LAMBDA(int i) { view(i) = static_cast<T>(first + (last - first) * i / n); });
  return view;
}

enum class Loop { plain, branch, scalar };

template <class T, class Function, Loop Kind>
void apply(benchmark::State& state) {
  const int n = size(state);
  const auto x = ramp<T>(n, Function::first, Function::last), y = ramp<T>(n, -2.5, 3.5);
  const Kokkos::View<T*> out("out", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const T a = x(i), b = y(i);
    if (Kind == Loop::branch && b < -2) return;
    out(i) = Function::at(a, b);
    if (Kind == Loop::scalar) asm volatile("");  // No compiler vectorises this.
  };
  time_kernels(state, [&] { Kokkos::parallel_for("apply", n, kernel); });
}

#define FUNCTION_ROWS(name, from, to, ...)                                        \
  struct name##_function {                                                        \
    static constexpr double first = from, last = to;                              \
    template <class T>                                                            \
    KOKKOS_INLINE_FUNCTION static T at(T x, [[maybe_unused]] T y) {               \
      return Kokkos::name(__VA_ARGS__);                                           \
    }                                                                             \
  };                                                                              \
  ROW(#name, (apply<double, name##_function, Loop::plain>), in_cache);            \
  ROW(#name "_float", (apply<float, name##_function, Loop::plain>), in_cache);    \
  ROW(#name "_branch", (apply<double, name##_function, Loop::branch>), in_cache); \
  ROW(#name "_scalar", (apply<double, name##_function, Loop::scalar>), in_cache); \
  ROW(#name "_scalar_float", (apply<float, name##_function, Loop::scalar>), in_cache)

FUNCTION_ROWS(exp, -20, 20, x);
FUNCTION_ROWS(log, 0.01, 100, x);
FUNCTION_ROWS(pow, 0.01, 100, x, y);
FUNCTION_ROWS(sin, -10, 10, x);
FUNCTION_ROWS(cos, -10, 10, x);
FUNCTION_ROWS(tanh, -4, 4, x);
FUNCTION_ROWS(atan2, -3, 2, x, y);
FUNCTION_ROWS(erf, -3, 3, x);
FUNCTION_ROWS(cbrt, 0.01, 100, x);

}  // namespace
