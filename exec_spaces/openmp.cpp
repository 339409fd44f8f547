#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/exec_spaces/host/crew.hpp>
#include <cohort/exec_spaces/host/family.hpp>
#include <cohort/exec_spaces/openmp.hpp>

#include <omp.h>

#include <algorithm>
#include <thread>

namespace cohort {
namespace detail::host {
namespace {

/// Each thread that starts a parallel region has OpenMP threads of its own, so a partition needs
/// no nested parallelism.
class OpenMPWorkers final : public Workers {
 public:
  explicit OpenMPWorkers(const Placement& seats) : Workers(seats) {
    if (placement().is_managed()) {
      on_each_thread([](const Placement& where, int rank) { where.place_thread(rank); });
    }
  }

  /// The threads outlive us and may serve the program's own regions.
  ~OpenMPWorkers() override {
    if (!placement().is_managed() || std::this_thread::get_id() != starter_) return;
    on_each_thread([](const Placement& where, int /*rank*/) { where.free_thread(); });
  }

  int available() const override {
    if (omp_get_active_level() >= omp_get_max_active_levels() || omp_in_parallel() != 0) return 1;
    return std::min(placement().threads(), omp_get_thread_limit());
  }

  void run(Function function, void* context, bool needs_all) override {
    const bool was_dynamic = needs_all && omp_get_dynamic() != 0;
    if (was_dynamic) omp_set_dynamic(0);
    const std::uint32_t round = ++round_;
    const int threads = omp_in_parallel() != 0 ? 1 : placement().threads();
#pragma omp parallel num_threads(threads) firstprivate(function, context, round)
    function(context, {omp_get_thread_num(), omp_get_num_threads(), round});
    if (was_dynamic) omp_set_dynamic(1);
  }

 private:
  void on_each_thread(void (*action)(const Placement&, int)) const {
#pragma omp parallel num_threads(placement().threads())
    if (omp_get_thread_num() != 0) action(placement(), omp_get_thread_num());
  }

  std::uint32_t round_ = 0;
  std::thread::id starter_ = std::this_thread::get_id();
};

/// libgomp waits forever for threads that did not survive a fork, so a child uses a crew.
std::unique_ptr<Workers> make_openmp_workers(const Placement& placement) {
  if (fork_generation() != 0) return make_crew(placement);
  return std::make_unique<OpenMPWorkers>(placement);
}

void start_openmp() {
  Placement placement = default_placement();
  if (omp_get_proc_bind() != omp_proc_bind_false) placement.leave_to_openmp();
  family(Kind::openmp).start(OpenMP::name(), std::move(placement), make_openmp_workers);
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
