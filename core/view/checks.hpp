// Checks on a View's extents and indices. Failures throw and name the View.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/view/mapping.hpp>
#include <cohort/core/view/tracker.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort::detail {

/// The bytes that a View of `geometry` needs. Throws if an extent is negative, if the size
/// overflows, or if `requested`, a layout's extents, disagrees with those fixed by the type.
std::size_t checked_bytes(const char* label, const Geometry& geometry, const std::size_t* requested,
                          std::size_t element_bytes);

[[noreturn]] void fail_unlike_extents(const char* destination_label, const Geometry& destination,
                                      const char* source_label, const Geometry& source);

/// `indices` count from zero. The message counts from `begins`, if there are any.
[[noreturn]] void fail_index(const char* label, const Geometry& geometry,
                             const std::size_t* indices, const std::int64_t* begins = nullptr);

[[noreturn]] void fail_slice(const char* label, const Geometry& geometry, std::size_t r,
                             std::size_t begin, std::size_t end);

[[noreturn]] void fail_conversion(const char* label, const Geometry& source);

}  // namespace cohort::detail
