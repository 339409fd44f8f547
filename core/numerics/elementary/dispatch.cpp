// The elementary functions for x86 code that was compiled without AVX2 and FMA. They ask the
// processor, so a program gets the same bits and much the same speed whatever its flags.
#include <cohort/core/numerics/elementary/variants.hpp>

#include <cmath>

using cohort::detail::elementary::double_pack, cohort::detail::elementary::float_pack;

namespace {

bool has_avx2_and_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

/// On older processors the C library stands in. Traps are held off, since a lane may belong to a
/// branch that the program does not take.
template <class T, class... More>
void lane_by_lane(T (*function)(T, More...), int lanes, T* x, const More*... more) {
  constexpr unsigned all_traps_masked = 0x1F80;
  const unsigned control = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(control | all_traps_masked);
  for (int lane = 0; lane != lanes; ++lane) x[lane] = function(x[lane], more[lane]...);
  __builtin_ia32_ldmxcsr(control);
}

}  // namespace

#define COHORT_LANES_1(T) reinterpret_cast<T*>(&x)
#define COHORT_LANES_2(T) reinterpret_cast<T*>(&x), reinterpret_cast<T*>(&y)

// The stand-in is a function of its own, so that the usual path is a test and a jump.
#define COHORT_DISPATCH(attribute, T, lanes, symbol, function, arity)                           \
  attribute COHORT_HEAD(T##_pack<lanes>, cohort_avx2_##symbol, arity);                          \
  attribute                                                                                     \
      __attribute__((noinline)) static COHORT_HEAD(T##_pack<lanes>, stand_in_##symbol, arity) { \
    lane_by_lane(::function, lanes, COHORT_LANES_##arity(T));                                   \
    return x;                                                                                   \
  }                                                                                             \
  attribute COHORT_HEAD(T##_pack<lanes>, cohort_##symbol, arity) {                              \
    if (!has_avx2_and_fma()) [[unlikely]]                                                       \
      return stand_in_##symbol(COHORT_ARGUMENTS_##arity);                                       \
    return cohort_avx2_##symbol(COHORT_ARGUMENTS_##arity);                                      \
  }

#define COHORT_DEFINE_FOR(T, function, narrow, wide, arity)                                    \
  COHORT_DISPATCH(, T, 1, function, function, arity)                                           \
  COHORT_DISPATCH(, T, narrow, function##_##narrow, function, arity)                           \
  COHORT_DISPATCH(__attribute__((target("avx"))), T, wide, function##_##wide, function, arity) \
  COHORT_EXPORT_NARROW_VARIANTS(cohort_##function, narrow, wide, arity)

#define COHORT_DEFINE(name, arity)             \
  COHORT_DEFINE_FOR(double, name, 2, 4, arity) \
  COHORT_DEFINE_FOR(float, name##f, 4, 8, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE)
}
