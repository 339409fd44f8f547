// Operations on Kokkos's SIMD types, each in a loop over arrays that fit the first-level cache.
#include "support.hpp"

#ifdef BENCHMARK_NATIVE_HEADER
#include <cohort/simd.hpp>
#else
#include <Kokkos_SIMD.hpp>
#endif

#include <cstdint>

#if defined(BENCHMARK_NATIVE_HEADER) || KOKKOS_VERSION >= 50000

namespace {

using namespace rows;
using namespace Kokkos::Experimental;

constexpr int count = 1024;

/// Padded, so that a load and a store do not share the low bits of their addresses.
template <class T>
struct Arrays {
  alignas(64) T out[count + 80], x[count + 80], y[count];
};

/// Times `operation(x, y, from, to)` on each pack. It gives a pack to store, or stores by itself.
template <class T, class Operation>
void apply(benchmark::State& state) {
  using Pack = simd<T>;
  Arrays<T> arrays;
  for (int i = 0; i != count; ++i) {
    arrays.x[i] = static_cast<T>(1 + 9.0 * i / count);
    arrays.y[i] = static_cast<T>(8 - 6.0 * i / count);
  }
  time(state, [&] {
    for (int i = 0; i < count; i += Pack::size()) {
      const auto x = simd_unchecked_load<Pack>(arrays.x + i, simd_flag_default);
      const auto y = simd_unchecked_load<Pack>(arrays.y + i, simd_flag_default);
      Operation::run(x, y, arrays.x + i, arrays.out + i);
    }
    benchmark::DoNotOptimize(arrays);
  });
}

#define STATEMENT(name, ...)                                          \
  struct name##_operation {                                           \
    template <class Pack, class T>                                    \
    static void run([[maybe_unused]] Pack x, [[maybe_unused]] Pack y, \
                    [[maybe_unused]] const T* from, T* to) {          \
      __VA_ARGS__;                                                    \
    }                                                                 \
  }
#define EXPRESSION(name, ...) \
  STATEMENT(name, simd_unchecked_store(Pack(__VA_ARGS__), to, simd_flag_default))
#define SIMD_ROW(name, T) ROW("simd_" #name "_" #T, (apply<T, name##_operation>), count)
#define FLOATING_ROWS(name) \
  SIMD_ROW(name, double);   \
  SIMD_ROW(name, float)

using std::int32_t;

EXPRESSION(polynomial, (x * y + x) * x - y);
EXPRESSION(quotient, Kokkos::sqrt(x) / y);
EXPRESSION(extremes, Kokkos::max(Kokkos::min(x, y), Kokkos::abs(x - y)));
EXPRESSION(condition, condition(x < y && !(x * x < y), x, y));
EXPRESSION(floor, Kokkos::floor(x));
EXPRESSION(masked_load, simd_partial_load(from, x < y, simd_flag_default));
EXPRESSION(exp, Kokkos::exp(x));
EXPRESSION(log, Kokkos::log(x));
EXPRESSION(pow, Kokkos::pow(x, y));
EXPRESSION(sin, Kokkos::sin(x));
STATEMENT(masked_store, simd_partial_store(x, to, x < y, simd_flag_default));
STATEMENT(any_of, if (any_of(x < y)) * to = 1);
STATEMENT(reduce, *to = reduce(x));

FLOATING_ROWS(polynomial);
FLOATING_ROWS(quotient);
FLOATING_ROWS(extremes);
FLOATING_ROWS(condition);
FLOATING_ROWS(floor);
FLOATING_ROWS(masked_load);
FLOATING_ROWS(masked_store);
FLOATING_ROWS(any_of);
FLOATING_ROWS(reduce);
FLOATING_ROWS(exp);
FLOATING_ROWS(log);
FLOATING_ROWS(pow);
FLOATING_ROWS(sin);
SIMD_ROW(polynomial, int32_t);
SIMD_ROW(extremes, int32_t);

}  // namespace

#endif
