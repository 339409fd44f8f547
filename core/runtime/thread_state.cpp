#include <cohort/core/runtime/thread_state.hpp>

namespace cohort::detail {

constinit thread_local bool inside_kernel = false;
constinit thread_local bool inside_queue = false;
constinit thread_local bool inside_partition_master = false;
constinit thread_local int thread_rank = 0;
constinit thread_local std::uint64_t rank_key = 0;

}  // namespace cohort::detail
