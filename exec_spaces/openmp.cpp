#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/threads/thread_pool.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>
#include <cohort/exec_spaces/openmp.hpp>

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>
#include <utility>

namespace cohort {
namespace detail::host {
namespace {

bool openmp_binds_threads() { return omp_get_proc_bind() != omp_proc_bind_false; }

/// Each thread that starts a parallel region has OpenMP threads of its own, so a partition needs
/// no nested parallelism.
class OpenMPWorkers final : public Workers {
 public:
  using Workers::Workers;

  void run(Function function, void* context, std::uint32_t round, bool needs_all) override {
    const bool was_dynamic = needs_all && omp_get_dynamic() != 0;
    if (was_dynamic) omp_set_dynamic(0);
    const int threads = omp_in_parallel() != 0 ? 1 : placement().threads();
    const Masks masks = threads == 1 ? Masks::unchanged : choose_masks();
#pragma omp parallel num_threads(threads) firstprivate(function, context, round, masks)
    take_turn(function, context, {omp_get_thread_num(), omp_get_num_threads(), round}, masks);
    if (was_dynamic) omp_set_dynamic(1);
  }

 private:
  /// What a launch does to the affinity masks of its threads.
  enum class Masks {
    unchanged,
    set_for_good,    ///< The threads belong to a partition's own thread, and end with it.
    set_for_launch,  ///< They also serve the program's regions, which get the old masks back.
  };

  Masks choose_masks() const {
    if (!needs_masks_) return Masks::unchanged;
    return inside_queue || inside_partition_master ? Masks::set_for_good : Masks::set_for_launch;
  }

  void take_turn(Function function, void* context, Turn turn, Masks masks) const {
    if (masks == Masks::set_for_good) {
      // OpenMP may give any region new threads, as libgomp does after a smaller one.
      static constinit thread_local std::pair<std::uint64_t, int> placed_as;
      const std::pair wanted(number_, turn.rank);
      if (std::exchange(placed_as, wanted) != wanted) placement().place_thread(turn.rank);
    }
    const auto work = [&] {
      if (turn.threads != 1) placement().keep_in_place(turn.rank);
      function(context, turn);
    };
    if (masks == Masks::set_for_launch && (turn.rank != 0 || openmp_binds_threads())) {
      call_bound(placement().affinity(turn.rank), std::cref(work));
    } else {
      work();
    }
  }

  static inline constinit std::atomic<std::uint64_t> made = 0;
  const std::uint64_t number_ = ++made;
  /// Either to pin threads, or to undo OMP_PROC_BIND.
  const bool needs_masks_ =
      placement().is_managed() &&
      (placement().hold() == Placement::Hold::pinned || openmp_binds_threads());
};

/// Serves a thread pool from one long parallel region, so that omp_get_thread_num() is the rank.
/// The region's first thread only sleeps: rank 0 is whoever launches.
void start_threads_in_region(int size, const std::function<void(int)>& serve,
                             std::vector<std::thread>& threads) {
  threads.emplace_back([size, serve] {
    std::latch serving(size - 1);
    omp_set_dynamic(0);
    omp_set_max_active_levels(1);
#pragma omp parallel num_threads(size)
    if (const int rank = omp_get_thread_num(); rank != 0) {
      serve(rank);
      serving.count_down();
    } else {
      serving.wait();
    }
  });
}

/// In a forked child, libgomp would wait forever for the threads that the forking thread had. A
/// new thread gets new ones.
std::unique_ptr<Workers> make_openmp_workers(const Placement& placement) {
  if (fork_generation() == 0) return std::make_unique<OpenMPWorkers>(placement);
  return make_thread_pool_from(start_threads_in_region, placement,
                               std::min(placement.threads(), omp_get_thread_limit()));
}

int thread_limit(bool for_caller) {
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

  if (openmp_binds_threads() && settings().bind == Bind::automatic) placement.leave_to_openmp();
  registry(Kind::openmp)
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
