#include <cohort/algorithms/containers/refill.hpp>

#include <cohort/core/runtime/settings.hpp>

#include <algorithm>
#include <cstring>

namespace cohort::detail {

void refill(void* elements, std::size_t bytes, const void* stretch, std::size_t stretch_bytes) {
  constexpr std::size_t page_bytes = 4096;
  char* const begin = static_cast<char*>(elements);
  const char* const wanted = static_cast<const char*>(stretch);

  // A memory checker turns the pool off, and would report a look at new memory.
  const bool may_look = settings().pool_enabled;
  // A new page that was read first would fault again when it is written.
  for (std::size_t at = 0; at < bytes; at += page_bytes) begin[at] = wanted[at % stretch_bytes];

  for (std::size_t at = 0; at < bytes; at += stretch_bytes) {
    const std::size_t length = std::min(stretch_bytes, bytes - at);
    if (may_look && std::memcmp(begin + at, wanted, length) == 0) continue;
    std::memcpy(begin + at, wanted, length);
  }
}

}  // namespace cohort::detail
