#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/schedule/scheduler.hpp>
#include <cohort/exec_spaces/host/sweep/front.hpp>
#include <cohort/exec_spaces/host/sweep/pass.hpp>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace cohort::detail::host {
namespace {

/// A stage, ready for one instance. It has the leaves and the loop of a separate launch.
struct Kernel {
  Kernel(const Stage& stage, Workplace& workplace, std::uint64_t first_key)
      : label(stage.label()),
        job(untiled(stage.job())),
        plan(job, workplace.threads),
        launch(workplace, job, plan, first_key) {}

  static Job untiled(Job job) {
    job.is_tiled = 0;
    return job;
  }
  bool reduces() const { return job.code->pattern == Pattern::reduce; }

  /// The points between two places where it may be cut. A box is cut between slabs anyway.
  std::uint64_t step(std::uint64_t grain) const {
    if (plan.leaf != 1 || job.rank != 1) return plan.leaf;
    return std::max<std::uint64_t>(grain, plan.may_speculate ? job.code->work.vector_points : 1);
  }

  std::string_view label;
  Job job;
  Plan plan;
  Launch launch;
};

/// A part is a rank's share of the work. Usually the thread of that rank runs it.
class Pass {
 public:
  Pass(const Instance::Hold& hold, std::span<const Stage> stages, std::int64_t reach,
       const Blocking& blocking)
      : workplace_(hold.workplace), workers_(hold.workers), reach_(reach), blocking_(blocking) {
    for (const Stage& stage : stages) {
      const Kernel& kernel = kernels_.emplace_back(stage, workplace_, hold.first_key);
      axes_.emplace_back(kernel.job, kernel.step(blocking.grain));
    }
    const Plan& last = kernels_.back().plan;
    const ScratchSizes scratch{.pool_reduce = last.batch_bytes + last.subtotal_bytes};
    if (!workplace_.scratch.holds(scratch)) workplace_.scratch.grow(scratch, workers_);
  }

  void run() {
    blocking_.is_shared ? share_blocks() : run_parts();
    const Kernel& last = kernels_.back();
    if (last.reduces())
      last.job.code->consume(last.job, nullptr, subtotals(last, 0).finish(last.job));
  }

 private:
  int parts() const { return workplace_.threads; }
  Border border_at(std::int64_t index) const { return {axes_, reach_, index}; }

  /// Each thread keeps about the indices that a separate launch gives it, and so the memory that it
  /// touched first. A border leans towards higher indices, so it starts lower.
  Border border_before(int part) const {
    if (part == 0 || part == parts()) return border_at(part == 0 ? -no_index : no_index);
    const auto [begin, extent] = blocking_.domain;
    const Pieces pieces(static_cast<std::uint64_t>(extent), static_cast<std::uint64_t>(parts()));
    const std::int64_t even =
        begin + static_cast<std::int64_t>(pieces.start(static_cast<std::uint64_t>(part)));
    return border_at(even - lean_ / 2);
  }

  void run_parts() {
    const std::int64_t early = blocking_.domain.begin + blocking_.domain.extent / 8 + 1;
    lean_ = std::max<std::int64_t>(border_at(early).horizon - early - reach_, 0);
    std::vector<Flag> has_left_border(static_cast<std::size_t>(parts()));
    fork([&](int part) { run_part(part, has_left_border); });
    gather_subtotals(kernels_.back());
  }

  struct alignas(separate_lines) Flag {
    StampedCount word = 0;
  };

  void run_part(int part, std::span<Flag> has_left_border) {
    const Border first = border_before(part);
    const Border last = border_before(part + 1);
    start_subtotals(kernels_.back(), part, first.cuts.back());
    // Releases what this part has written to the acquire in await().
    const auto tell_previous = [&] {
      has_left_border[part].word.store(1, std::memory_order_release);
    };

    Front front(axes_, reach_, first, last);
    bool has_told = false;
    while (!front.is_done() && !workplace_.has_failed.load(std::memory_order_relaxed)) {
      if (front.is_at_border()) {
        workplace_.await(has_left_border[part + 1].word, 1);
        front.pass_border();
      }
      front.advance(blocking_.block, [&](std::size_t k, std::uint64_t from, std::uint64_t to) {
        run_points(k, part, from, to);
      });
      if (front.rear() >= first.horizon && !std::exchange(has_told, true)) tell_previous();
    }
    if (has_told) return;
    // A part this narrow also answers for those after it.
    if (part + 1 != parts()) workplace_.await(has_left_border[part + 1].word, 1);
    if (front.is_done()) tell_previous();
  }

  void share_blocks() {
    const Border last = border_at(no_index);
    start_subtotals(kernels_.back(), 0, 0);
    for (Front front(axes_, reach_, border_at(-no_index), last); !front.is_done();) {
      front.advance(blocking_.block, [&](std::size_t k, std::uint64_t from, std::uint64_t to) {
        share_points(k, from, to);
      });
    }
  }

  void share_points(std::size_t k, std::uint64_t from, std::uint64_t to) {
    const std::uint64_t step = kernels_[k].step(blocking_.grain);
    const Pieces pieces(divide_up(to - from, step), static_cast<std::uint64_t>(parts()));
    const auto start = [&](int part) {
      return std::min(from + pieces.start(static_cast<std::uint64_t>(part)) * step, to);
    };
    fork([&](int part) {
      if (part != 0) start_subtotals(kernels_[k], part, start(part));
      if (start(part) != start(part + 1)) run_points(k, part, start(part), start(part + 1));
    });
    gather_subtotals(kernels_[k]);
  }

  /// Calls `function(part)` for each part. A part may wait for the next, so a thread that has
  /// several, because OpenMP granted too few, takes the last one first.
  template <class Function>
  void fork(const Function& function) {
    const auto take_parts = [&](Workers::Turn turn) {
      workplace_.guard([&] {
        const int last = turn.rank + (parts() - 1 - turn.rank) / turn.threads * turn.threads;
        for (int part = last; part >= 0; part -= turn.threads) function(part);
      });
    };
    if (workers_ == nullptr) {
      take_parts({});
    } else {
      workers_->run(
          [](void* call, Workers::Turn turn) { (*static_cast<decltype(&take_parts)>(call))(turn); },
          const_cast<void*>(static_cast<const void*>(&take_parts)));
    }
    workplace_.rethrow_error();
  }

  void run_points(std::size_t k, int part, std::uint64_t from, std::uint64_t to) {
    const Kernel& kernel = kernels_[k];
    try {
      Scheduler scheduler(kernel.launch, Workers::Turn{part, parts()});
      scheduler.work_on(from / kernel.plan.leaf, divide_up(to, kernel.plan.leaf),
                        kernel.reduces() ? &subtotals(kernel, part) : nullptr);
    } catch (...) {
      detail::rethrow(std::current_exception(), kernel.label);
    }
  }

  Subtotals& subtotals(const Kernel& kernel, int part) const {
    return *reinterpret_cast<Subtotals*>(workplace_.scratch.pool_reduce(part) +
                                         kernel.plan.batch_bytes);
  }

  void start_subtotals(const Kernel& kernel, int part, std::uint64_t cut) const {
    if (kernel.reduces())
      subtotals(kernel, part).start(kernel.job, divide_up(cut, kernel.plan.leaf));
  }

  void gather_subtotals(const Kernel& kernel) const {
    for (int part = 1; kernel.reduces() && part != parts(); ++part) {
      subtotals(kernel, 0).absorb(kernel.job, subtotals(kernel, part));
    }
  }

  Workplace& workplace_;
  Workers* workers_;
  std::int64_t reach_;
  const Blocking& blocking_;
  std::deque<Kernel> kernels_;
  std::vector<SlowAxis> axes_;
  std::int64_t lean_ = 0;  ///< From a border's first cut to its last, in indices.
};

}  // namespace

void run_pass(Instance& instance, std::string_view label, std::span<const Stage> stages,
              std::int64_t reach, const Blocking& blocking) {
  std::uint64_t points = 0;
  for (const Stage& stage : stages) points += stage.job().points;
  instance.with_threads(label, points, [&](const Instance::Hold& hold) {
    Pass(hold, stages, reach, blocking).run();
  });
}

}  // namespace cohort::detail::host
