// Runs the user's program. For .cpp files only.
#pragma once

namespace cohort::detail::advisor {

/// Runs the null-terminated `command`, found as a shell would find it, and returns its status as
/// waitpid() gives it. A request to end this process goes to the program instead, so that a run
/// which is cut short still gets its report. Throws std::system_error if it cannot be started.
int run_program(char* const command[]);

}  // namespace cohort::detail::advisor
