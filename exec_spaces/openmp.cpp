#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/exec_spaces/host/registry.hpp>
#include <cohort/exec_spaces/host/threads/thread_pool.hpp>
#include <cohort/exec_spaces/openmp.hpp>

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace cohort {
namespace detail::host {
namespace {

/// Each thread that starts a parallel region has OpenMP threads of its own, so a partition needs
/// no nested parallelism.
class OpenMPWorkers final : public Workers {
 public:
  using Workers::Workers;

  /// The threads outlive us and may serve the program's own regions.
  ~OpenMPWorkers() override {
    if (round_ == 0 || !places_threads()) return;
    const auto set_free = [](void* self, Turn turn) {
      if (turn.rank != 0) static_cast<OpenMPWorkers*>(self)->placement().free_thread();
    };
    OpenMPWorkers::run(set_free, this, true);
  }

  void run(Function function, void* context, bool needs_all) override {
    const bool was_dynamic = needs_all && omp_get_dynamic() != 0;
    if (was_dynamic) omp_set_dynamic(0);
    const std::uint32_t round = ++round_;
    const int threads = omp_in_parallel() != 0 ? 1 : placement().threads();
    const std::uint64_t seating = threads > 1 && places_threads() ? seating_ : 0;
#pragma omp parallel num_threads(threads) firstprivate(function, context, round, seating)
    {
      // OpenMP may give any region new threads, as libgomp does after a smaller one. They start
      // with their creator's mask, which in a partition is one processor.
      static constinit thread_local std::uint64_t seat = 0;
      const int rank = omp_get_thread_num();
      const std::uint64_t wanted = seating + static_cast<std::uint64_t>(rank);
      if (seating != 0 && rank != 0 && std::exchange(seat, wanted) != wanted) {
        placement().place_thread(rank);
      }
      function(context, {rank, omp_get_num_threads(), round});
    }
    if (was_dynamic) omp_set_dynamic(1);
  }

 private:
  /// Only those of the thread that started us, because only those can be freed again.
  bool places_threads() const {
    return placement().is_managed() && std::this_thread::get_id() == starter_;
  }

  static inline constinit std::atomic<std::uint64_t> made = 0;
  const std::uint64_t seating_ = ++made << 32;  ///< Plus a rank, it names one seat for good.
  const std::thread::id starter_ = std::this_thread::get_id();
  std::uint32_t round_ = 0;
};

/// libgomp waits forever for threads that did not survive a fork, so a child uses a thread pool.
std::unique_ptr<Workers> make_openmp_workers(const Placement& placement) {
  if (fork_generation() != 0) return make_thread_pool(placement);
  return std::make_unique<OpenMPWorkers>(placement);
}

int thread_limit(bool for_caller) {
  if (fork_generation() != 0) return INT_MAX;
  const bool is_nested = for_caller && omp_in_parallel() != 0;
  return is_nested || omp_get_max_active_levels() == 0 ? 1 : omp_get_thread_limit();
}

/// What omp_get_max_threads() gave on this thread before Cohort changed it, or 0.
constinit thread_local int programs_threads = 0;

void restore_programs_threads() {
  if (programs_threads != 0) omp_set_num_threads(std::exchange(programs_threads, 0));
}

void start_openmp() {
  restore_programs_threads();  // The last run may have ended on another thread.
  Placement placement = default_placement(std::min(omp_get_max_threads(), omp_get_thread_limit()));
  // Programs size arrays by omp_get_max_threads(), and index them by omp_get_thread_num().
  programs_threads = omp_get_max_threads();
  omp_set_num_threads(placement.threads());
  push_teardown("OpenMP's thread count", restore_programs_threads);

  if (omp_get_proc_bind() != omp_proc_bind_false) placement.leave_to_openmp();
  family(Kind::openmp)
      .start(OpenMP::name(), std::move(placement), {make_openmp_workers, thread_limit});
}

}  // namespace
}  // namespace detail::host

const detail::Backend& OpenMP::backend() {
  static constexpr detail::Backend backend = {
      name(), detail::host::start_openmp,
      [](std::ostream& out) { OpenMP().print_configuration(out); }};
  return backend;
}

}  // namespace cohort
