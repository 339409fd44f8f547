// C-style allocation in any memory space.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/view/allocation.hpp>

#include <cstddef>
#include <string_view>

namespace cohort {

template <class DataType, class... Properties>
class View;

namespace detail {

/// A memory space without its type.
struct RawSpace {
  const char* name;
  void* (*allocate)(const char* label, std::size_t bytes);
  void (*deallocate)(const char* label, void* pointer, std::size_t bytes);
};

template <class Space>
RawSpace raw_space() {
  using Memory = typename Space::memory_space;
  return {name_of<Memory>(),
          [](const char* label, std::size_t bytes) {
            Memory memory;
            return detail::allocate_in(memory, label, bytes);
          },
          [](const char* label, void* pointer, std::size_t bytes) {
            Memory memory;
            detail::deallocate_in(memory, label, pointer, bytes);
          }};
}

using CopyBytes = void (*)(void* to, void* from, std::size_t bytes);

void* raw_malloc(const RawSpace& space, std::string_view label, std::size_t bytes);
void* raw_realloc(const RawSpace& space, void* pointer, std::size_t bytes, CopyBytes copy);
void raw_free(const RawSpace& space, void* pointer);

}  // namespace detail

/// Uninitialized memory in `Space`, or in its memory space if it is an execution space.
template <class Space = DefaultExecutionSpace>
void* kokkos_malloc(std::string_view label, std::size_t bytes) {
  return detail::raw_malloc(detail::raw_space<Space>(), label, bytes);
}

template <class Space = DefaultExecutionSpace>
void* kokkos_malloc(std::size_t bytes) {
  return kokkos_malloc<Space>("no-label", bytes);
}

/// Moves an allocation to one of `bytes` bytes, with its label and as much of its contents as
/// fits. If that fails, the old one is intact.
template <class Space = DefaultExecutionSpace>
void* kokkos_realloc(void* pointer, std::size_t bytes) {
  return detail::raw_realloc(
      detail::raw_space<Space>(), pointer, bytes, [](void* to, void* from, std::size_t count) {
        using Bytes = View<char*, typename Space::memory_space>;
        deep_copy(Bytes(static_cast<char*>(to), count), Bytes(static_cast<char*>(from), count));
      });
}

/// Does nothing with null. Fails for a pointer that is not a live kokkos_malloc of this space.
template <class Space = DefaultExecutionSpace>
void kokkos_free(void* pointer) {
  detail::raw_free(detail::raw_space<Space>(), pointer);
}

}  // namespace cohort
