#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/core/view/checks.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace cohort::detail {
namespace {

/// Numbers as the user wrote them: a negative one has wrapped round on its way here.
std::string listed(const std::size_t* numbers, std::size_t count) {
  std::string text = "(";
  for (std::size_t r = 0; r != count; ++r) {
    if (r != 0) text += ", ";
    text += std::to_string(static_cast<std::ptrdiff_t>(numbers[r]));
  }
  return text + ")";
}

std::string extents_of(const Geometry& geometry) { return listed(geometry.extents, geometry.rank); }

void check_extent(const char* label, const Geometry& geometry, std::size_t r,
                  std::size_t requested) {
  if (requested == unspecified_extent) return;
  if (requested > PTRDIFF_MAX) {
    fail("View \"%s\": extent %zu is negative or too large. Check the size that was passed.", label,
         r);
  }
  if (r < geometry.rank && requested != geometry.extents[r]) {
    fail("View \"%s\": extent %zu is given as %zu, but its type fixes it at %zu. Leave it out.",
         label, r, requested, geometry.extents[r]);
  }
  if (r >= geometry.rank && requested > 1) {
    fail("View \"%s\" has rank %zu, but was given more extents than that. Leave them out.", label,
         geometry.rank);
  }
}

/// The end of a sentence that names the kernel on this thread, if there is one.
std::string in_which_kernel() {
  std::optional<std::string> label;
  if (rank_key != 0) label = host_kernel_label();
  COHORT_HOOK(if (hooks::in_kernel()) label = hooks::kernel_label());
  if (!label) return "";
  return label->empty() ? ", in a kernel without a label" : ", in the kernel \"" + *label + "\"";
}

}  // namespace

/// Every failed bounds check comes through here, so that one breakpoint stops at them all.
extern "C" [[noreturn]] __attribute__((noinline, used)) void cohort_bad_index(const char* problem) {
  fail(
      "%s%s. To stop at the faulting line, run in gdb with \"break cohort_bad_index\", or set "
      "COHORT_ON_ERROR=abort for a core file.",
      problem, in_which_kernel().c_str());
}

std::size_t checked_bytes(const char* label, const Geometry& geometry, const std::size_t* requested,
                          std::size_t element_bytes) {
  for (std::size_t r = 0; r != max_rank; ++r) check_extent(label, geometry, r, requested[r]);
  if (std::count(geometry.extents, geometry.extents + geometry.rank, 0) != 0) return 0;

  // A packed layout's strides wrap round if the count does, so the count is checked too.
  std::ptrdiff_t count = 1;
  std::ptrdiff_t span = 1;
  bool overflows = false;
  for (std::size_t r = 0; r != geometry.rank; ++r) {
    std::ptrdiff_t reach = 0;
    overflows = overflows || __builtin_mul_overflow(count, geometry.extents[r], &count) ||
                __builtin_mul_overflow(geometry.extents[r] - 1, geometry.strides[r], &reach) ||
                __builtin_add_overflow(span, reach, &span);
  }
  if (overflows || __builtin_mul_overflow(span, element_bytes, &span)) {
    fail("View \"%s\": the extents %s need more bytes than an address can count. Make it smaller.",
         label, extents_of(geometry).c_str());
  }
  return static_cast<std::size_t>(span);
}

void fail_unlike_extents(const char* destination_label, const Geometry& destination,
                         const char* source_label, const Geometry& source) {
  fail(
      "deep_copy: View \"%s\" has extents %s, but its source \"%s\" has %s. Resize one, or copy "
      "between subviews of the same extents.",
      destination_label, extents_of(destination).c_str(), source_label, extents_of(source).c_str());
}

void fail_index(const char* label, const Geometry& geometry, const std::size_t* indices,
                const std::int64_t* begins) {
  std::size_t given[max_rank] = {};
  std::string ranges;
  for (std::size_t r = 0; r != geometry.rank; ++r) {
    given[r] = indices[r] + (begins != nullptr ? begins[r] : 0);
    if (begins == nullptr) continue;
    ranges += formatted(r == 0 ? "[%td, %td)" : ", [%td, %td)", std::ptrdiff_t{begins[r]},
                        static_cast<std::ptrdiff_t>(begins[r] + geometry.extents[r]));
  }
  const std::string bounds =
      begins != nullptr ? "ranges " + ranges : "extents " + extents_of(geometry);
  cohort_bad_index(formatted("View \"%s\": index %s is outside its %s", label,
                             listed(given, geometry.rank).c_str(), bounds.c_str())
                       .c_str());
}

void fail_slice(const char* label, const Geometry& geometry, std::size_t r, std::size_t begin,
                std::size_t end) {
  cohort_bad_index(
      formatted("subview of View \"%s\": [%td, %td) in dimension %zu is outside its extents %s",
                label, static_cast<std::ptrdiff_t>(begin), static_cast<std::ptrdiff_t>(end), r,
                extents_of(geometry).c_str())
          .c_str());
}

void fail_conversion(const char* label, const Geometry& source) {
  fail(
      "View \"%s\", with extents %s and strides %s, does not fit the type it is assigned to. "
      "Assign it to a LayoutStride View with run-time extents, or use deep_copy.",
      label, extents_of(source).c_str(), listed(source.strides, source.rank).c_str());
}

}  // namespace cohort::detail
