// Loads through the read-only cache of an NVIDIA GPU, for RandomAccess Views of const.
#pragma once

#include <cohort/core/concepts.hpp>

#include <type_traits>

namespace cohort::detail {

#ifdef COHORT_ENABLE_CUDA
/// The numbers that CUDA has such a load for.
template <class T>
concept ReadOnlyNumber =
    std::is_same_v<T, const float> || std::is_same_v<T, const double> ||
    std::is_same_v<T, const int> || std::is_same_v<T, const unsigned> ||
    std::is_same_v<T, const long> || std::is_same_v<T, const unsigned long> ||
    std::is_same_v<T, const long long> || std::is_same_v<T, const unsigned long long>;
#else
template <class T>
concept ReadOnlyNumber = false;
#endif

/// Whether a View with `Traits` reads that way. Only device and managed memory can be read so, and
/// those are the memory spaces that have impl_on_gpu().
template <class Traits>
inline constexpr bool loads_read_only =
    Traits::is_random_access && !Traits::memory_traits::is_atomic &&
    ReadOnlyNumber<typename Traits::value_type> &&
    requires { Traits::memory_space::impl_on_gpu(0); };

/// No thread may write the element while the kernel runs.
template <class T>
COHORT_FORCEINLINE_FUNCTION T load_read_only(const T* element) {
#ifdef __CUDA_ARCH__
  return __ldg(element);
#else
  return *element;
#endif
}

}  // namespace cohort::detail
