// Runs stages of a sweep together, on the threads of an instance. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/sweep/blocking.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace cohort::detail::host {

class Instance;

/// Returns when all of `stages` have run, and any result is stored. Only the last may be a
/// reduction.
void run_pass(Instance& instance, std::string_view label, std::span<const Stage> stages,
              std::int64_t reach, const Blocking& blocking);

}  // namespace cohort::detail::host
