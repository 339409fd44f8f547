#include <cohort/interop/kokkos/runtime.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/settings_parser.hpp>

#ifdef COHORT_DEVICE_SPACE
#include <cohort/devices/driver.hpp>
#endif

#include <algorithm>
#include <exception>

namespace cohort {

int num_devices() noexcept {
#ifdef COHORT_DEVICE_SPACE
  try {
    const char* why_none = nullptr;
    const int present = detail::vendor::count_devices(why_none);
    const std::vector<int> visible = detail::is_running()
                                         ? detail::settings().visible_devices
                                         : detail::parse_settings({}, {}).values.visible_devices;
    if (visible.empty()) return present;
    return static_cast<int>(std::ranges::count_if(visible, [&](int id) { return id < present; }));
  } catch (const std::exception& error) {
    detail::warn("num_devices() is 0, since initialize() would fail: %s", error.what());
    return 0;
  }
#else
  return -1;
#endif
}

bool show_warnings() noexcept { return !detail::settings().disable_warnings; }

bool tune_internals() noexcept { return detail::settings().tune_internals; }

}  // namespace cohort
