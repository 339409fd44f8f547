#include <cohort/core/runtime/settings.hpp>

namespace cohort {

InitializationSettings& InitializationSettings::set_device_allocator(
    std::function<void*(std::size_t)> allocate) {
  values_.device_allocator = nullptr;
  if (!allocate) return *this;
  return set_device_allocator(
      [plain = std::move(allocate)](std::size_t bytes, const char*) { return plain(bytes); });
}

InitializationSettings& InitializationSettings::set_device_allocator(
    std::function<void*(std::size_t, const char*)> allocate) {
  values_.device_allocator = std::move(allocate);
  return *this;
}

InitializationSettings& InitializationSettings::set_device_deallocator(
    std::function<void(void*)> release) {
  values_.device_deallocator = nullptr;
  if (!release) return *this;
  return set_device_deallocator(
      [plain = std::move(release)](void* pointer, const char*) { plain(pointer); });
}

InitializationSettings& InitializationSettings::set_device_deallocator(
    std::function<void(void*, const char*)> release) {
  values_.device_deallocator = std::move(release);
  return *this;
}

InitializationSettings& InitializationSettings::set_timer_init(std::function<void()> init) {
  values_.timer_init = std::move(init);
  return *this;
}

InitializationSettings& InitializationSettings::set_timer_finalize(std::function<void()> finalize) {
  values_.timer_finalize = std::move(finalize);
  return *this;
}

InitializationSettings& InitializationSettings::set_timer_start(
    std::function<void(const char*)> start) {
  values_.timer_start = std::move(start);
  return *this;
}

InitializationSettings& InitializationSettings::set_timer_stop(
    std::function<void(const char*)> stop) {
  values_.timer_stop = std::move(stop);
  return *this;
}

}  // namespace cohort
