// What Cuda, HIP and Emulator have in common, which is all but their names and stream types.
#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/view/layout.hpp>
#include <cohort/exec_spaces/device/engine.hpp>
#include <cohort/exec_spaces/device/team_member.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace cohort::detail::device {

/// An instance is an in-order queue on one device. Copies name the same instance, and the last to
/// go drains it and frees its stream and scratch.
template <class Self, class Memory, class Stream>
class SpaceBase {
 public:
  using execution_space = Self;
  using memory_space = Memory;
  using device_type = Device<Self, Memory>;
  using array_layout = LayoutLeft;
  using size_type = std::size_t;
  using scratch_memory_space = ScratchMemorySpace<Self>;
  using team_member = TeamMember<Self>;
  using engine = Engine<Self>;

  static constexpr bool runs_on_host = false;

  /// Hidden, or g++ would share its static between modules that each link their own Cohort.
  __attribute__((visibility("hidden"))) static const Backend& backend() {
    static constexpr Backend instance{Self::name(), start, describe};
    return instance;
  }

  /// The default instance. Naming it does not touch the device.
  SpaceBase() = default;

  /// An instance on the user's stream, which must outlive it unless `destroys_stream`.
  explicit SpaceBase(Stream stream, bool destroys_stream = false)
      : handle_(Handle::on_stream(stream, destroys_stream)) {}

  /// A new instance on `device`. Views made with view_alloc(instance, ...) live there too.
  static Self on_device(int device) {
    Self space;
    space.handle_ = Handle::on_device(device);
    return space;
  }

  /// 0 if there is no device, or no driver.
  static int device_count() { return count(); }
  int device_id() const { return handle_.device(); }

  /// The threads that the device holds at once.
#ifdef COHORT_STATIC_CONCURRENCY
  static int concurrency(const SpaceBase& instance = {}) { return instance.handle_.concurrency(); }
#else
  int concurrency() const { return handle_.concurrency(); }
#endif

  /// Waits for this instance's work, and throws if any of it failed.
  void fence(std::string_view label = unnamed_instance_fence) const {
    expect_wait(label);
    const FenceScope scope(label, tool_device_id(static_cast<const Self&>(*this)));
    handle_.fence();
  }

  /// Later work on this instance waits for the work that `other` has now.
  template <ExecutionSpace Other>
  void wait_for(const Other& other) const {
    if constexpr (Other::runs_on_host) {
      other.fence("cohort::wait_for");
    } else {
      handle_.wait_for(other.impl_handle());
    }
  }

  /// For the user's own kernels and libraries. Fences and the pools then allow for work in it.
  Stream stream() const { return static_cast<Stream>(handle_.expose_stream()); }

  void print_configuration(std::ostream& out, bool /*verbose*/ = false) const { describe(out); }

  friend bool operator==(const Self& a, const Self& b) { return a.handle_ == b.handle_; }

  std::uint32_t impl_instance_id() const noexcept { return handle_.id(); }
  const Handle& impl_handle() const { return handle_; }

 private:
  Handle handle_;
};

}  // namespace cohort::detail::device
