// Interrupts a thread now and then to see where it is. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/run_record.hpp>

#include <functional>

namespace cohort::detail::advisor {

/// Calls `work`. At each tick of the system's clock that finds this thread running it, a signal
/// handler calls `take` with the stack.
void run_with_samples(const std::function<void()>& work,
                      const std::function<void(const Stack&)>& take);

}  // namespace cohort::detail::advisor
