#include <cohort/core/numerics/speculation.hpp>

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace cohort::detail {

bool traps_are_on() noexcept {
#if defined(__x86_64__)
  // fegetexcept reads only the x87 unit's masks, but a program may turn on traps for SSE alone.
  return _MM_GET_EXCEPTION_MASK() != _MM_MASK_MASK;
#else
  return fegetexcept() > 0;
#endif
}

bool speculation_witness() noexcept { return true; }

}  // namespace cohort::detail
