// Copies of objects whose type has been erased.
#pragma once

namespace cohort::detail {

/// Copies an object of one type to the heap, and deletes such a copy.
struct Copier {
  void* (*copy)(const void* object) = nullptr;
  void (*drop)(void* copy) = nullptr;
};

template <class T>
inline constexpr Copier copier_of = {
    [](const void* object) -> void* { return ::new T(*static_cast<const T*>(object)); },
    [](void* copy) { ::delete static_cast<T*>(copy); }};

}  // namespace cohort::detail
