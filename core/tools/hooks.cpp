#include <cohort/core/tools/hooks.hpp>

namespace cohort::detail {

constinit bool any_tool = false;

void begin_kernel(KernelKind, std::string_view, const char*, std::uint32_t) {}
void begin_copy(const char*, std::string_view, const void*, const char*, std::string_view,
                const void*, std::uint64_t) {}
void begin_fence(std::string_view, std::uint32_t) {}
void report_allocation(const char*, const char*, const void*, std::uint64_t) {}
void report_deallocation(const char*, const char*, const void*, std::uint64_t) {}
void end_scope() noexcept {}

}  // namespace cohort::detail
