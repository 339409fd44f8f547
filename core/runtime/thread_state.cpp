#include <cohort/core/runtime/own_launches.hpp>
#include <cohort/core/runtime/recorder.hpp>
#include <cohort/core/runtime/thread_state.hpp>

namespace cohort::detail {

constinit thread_local bool inside_kernel = false;
constinit thread_local bool inside_queue = false;
constinit thread_local bool inside_partition_master = false;
constinit thread_local const OwnLaunches* own_launches = nullptr;
constinit thread_local int thread_rank = 0;
constinit thread_local std::uint64_t rank_key = 0;
constinit thread_local Recorder* recorder = nullptr;
constinit thread_local bool inside_capture = false;
constinit thread_local bool rank_bound_copied = false;

void expect_wait(std::string_view label) {
  if (recorder != nullptr) Recorder::tell(&Recorder::expect_wait, label);
}

}  // namespace cohort::detail
