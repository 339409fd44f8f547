// With C names, so that a program can also look them up in a plugin.
#pragma once

extern "C" {
void start_cohort();
void stop_cohort();
/// Launches the kernel `name` again and again, for so much processor time.
void run_kernel(const char* name, const char* label, double seconds);
}
