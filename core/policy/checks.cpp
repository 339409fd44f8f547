// The refusals of policies, kept out of the headers.
#include <cohort/core/error.hpp>
#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/team_policy.hpp>

#include <algorithm>
#include <cinttypes>
#include <climits>

namespace cohort::detail {

Axis axis_between(std::int64_t begin, std::int64_t end) {
  Axis axis{begin, 0};
  if (begin < end && __builtin_sub_overflow(end, begin, &axis.extent)) {
    fail("The range [%" PRId64 ", %" PRId64 ") has more than 2^63 - 1 indices. Check its bounds.",
         begin, end);
  }
  return axis;
}

std::uint64_t count_points(const Axis* axes, std::size_t rank) {
  if (std::any_of(axes, axes + rank, [](const Axis& axis) { return axis.extent == 0; })) return 0;
  std::int64_t points = 1;
  for (std::size_t r = 0; r != rank; ++r) {
    if (__builtin_mul_overflow(points, axes[r].extent, &points)) {
      fail("An MDRangePolicy has more than 2^63 - 1 points. Check its bounds.");
    }
  }
  return static_cast<std::uint64_t>(points);
}

void fail_bound(std::uint64_t bound) {
  fail("The policy bound %" PRIu64
       " is above 2^63 - 1. Look for a negative value that was converted to an unsigned type.",
       bound);
}

void fail_index_type(Axis axis, int bits, bool is_signed) {
  fail("The range [%" PRId64 ", %" PRId64
       ") does not fit its %s %d-bit index. Use std::int64_t, in the kernel's parameters and in "
       "any IndexType.",
       axis.begin, axis.begin + axis.extent, is_signed ? "signed" : "unsigned", bits);
}

int checked_team_number(const char* what, std::int64_t value, int least) {
  if (value < least || value > INT_MAX) {
    fail("TeamPolicy: the %s is %" PRId64 ". Give one from %d to %d.", what, value, least, INT_MAX);
  }
  return static_cast<int>(value);
}

int checked_scratch_level(int level) {
  if (level != 0 && level != 1)
    fail("TeamPolicy: scratch level %d does not exist. Use 0 or 1.", level);
  return level;
}

}  // namespace cohort::detail
