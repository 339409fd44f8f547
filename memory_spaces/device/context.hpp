// Which devices are in use. A context starts on first use, serves every instance and pool on its
// device, and ends at finalize. The device is never reset, because other libraries may use it.
#pragma once

#include <cohort/core/runtime/queue.hpp>
#include <cohort/devices/driver.hpp>

#include <functional>
#include <iosfwd>
#include <vector>

namespace cohort::detail::device {

/// The device back end's part of initialize(): chooses the default device, if there is any.
void start();
void describe(std::ostream& out);

/// 0 with no GPU or no driver.
int count();

/// Fails with what is missing if there is no device.
int default_device();

/// Whether `device` is the default of the present run, or of the last one.
bool is_default(int device);

/// The ranks of this node that share the default device.
int default_device_sharers();

/// The device whose own memory holds `address`, or -1 if there is none or only one to choose from.
int device_at(const void* address);

/// Starts the context of `device` if need be. Fails if there is no such device.
const vendor::DeviceFacts& context(int device);

/// Calls `submit` with a new stream, and waits for that work alone.
void run_apart(int device, const std::function<void(vendor::Stream)>& submit);

/// Gives the devices' lock tables to any shared library loaded since. Call it before each launch.
void share_lock_tables();

/// Appends a milestone for the present work of every stream on the devices in use, the program's
/// own streams included. It is reached only when someone waits for the whole device. This function
/// makes no vendor call.
void add_work_of_all_streams(std::vector<Milestone>& milestones);

/// True on a thread that is running a host task for a stream, where vendors forbid their calls.
extern constinit thread_local bool inside_task;

/// Calls `release` now or, inside a task, at the next run_postponed().
void release_when_allowed(std::function<void()> release);
void run_postponed();

/// False inside a task, inside a kernel and in a forked child.
bool may_call_vendor();

/// Fails unless Cohort is running and may_call_vendor().
void require_host_code(const char* action, std::string_view label);

}  // namespace cohort::detail::device
