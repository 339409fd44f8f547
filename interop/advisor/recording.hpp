// The tool that keeps a RunRecord while cohort-advise runs the program. For .cpp files only.
#pragma once

namespace cohort::detail::advisor {

/// Does nothing unless the environment names a folder. A later run goes on with the same record.
void start_recording();
void stop_recording();

}  // namespace cohort::detail::advisor
