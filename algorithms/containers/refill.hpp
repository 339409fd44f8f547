// A fill for host memory that mostly holds the value already.
#pragma once

#include <cstddef>
#include <type_traits>

namespace cohort::detail {

/// Makes `elements` repeat `stretch`.
void refill(void* elements, std::size_t bytes, const void* stretch, std::size_t stretch_bytes);

/// Gives each element `value`. It leaves most cache lines that need no change unwritten, so other
/// cores keep their copies of them.
template <class T>
void refill(T* elements, std::size_t count, const T& value) {
  constexpr std::size_t per_stretch = 1024 / sizeof(T);
  if constexpr (std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> &&
                per_stretch > 1) {
    if (count >= 16 * per_stretch) {
      T copies[per_stretch];
      for (T& each : copies) each = value;
      return detail::refill(elements, count * sizeof(T), copies, sizeof copies);
    }
  }
  for (std::size_t i = 0; i != count; ++i) elements[i] = value;
}

}  // namespace cohort::detail
