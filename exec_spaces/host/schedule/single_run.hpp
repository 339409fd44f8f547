// The short way through a job that one thread runs without a cut, as most on Serial are. It calls
// the same loop on the same leaves as a Launch would, and spares it the plan and the scheduler.
// For .cpp files only.
#pragma once

#include <cohort/core/numerics/speculation.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace cohort::detail::host {

class SingleRun : Share {
 public:
  /// Runs `job` as the rank that has `key`, and delivers its results. If it needs more than one
  /// run, or more scratch, this does nothing and returns false.
  static bool attempt(const Job& job, const Scratch& scratch, std::uint64_t key) {
    if (job.points == 0 || job.is_tiled || (job.team_size != 0 && !is_bare_team(job))) return false;
    SingleRun run(job, key);
    if (job.code->pattern == Pattern::for_each) {
      run.work();
      return true;
    }
    // A scan works on three values at once.
    if (scratch.sizes().pool_reduce < run.leaves_.batch_bytes + 3 * job.value_bytes) return false;
    run.slots = scratch.pool_reduce(0);
    if (job.code->pattern == Pattern::reduce && job.code->grouping != Grouping::exact) {
      return run.reduce_one_batch();
    }
    run.accumulate();
    return true;
  }

 private:
  SingleRun(const Job& job, std::uint64_t key) : job_(job), leaves_(job), key_(key) {
    ahead = Ahead::this_run;
    axes = job.axes;
    last = job.points;
    leaf = leaves_.leaf;
  }

  /// A team of one thread without scratch.
  static bool is_bare_team(const Job& job) {
    const auto& [per_team, per_thread] = job.scratch;
    return job.team_size == 1 && (per_team[0] | per_team[1] | per_thread[0] | per_thread[1]) == 0;
  }

  void work() {
    const struct Playing {
      std::uint64_t key_before;
      ~Playing() { rank_key = key_before; }
    } playing{std::exchange(rank_key, key_)};
    const Versions& versions = job_.code->work;
    const bool speculates = versions.speculative != versions.plain &&
                            leaves_.allow_speculation(job_) && !traps_are_on();
    const Work version = speculates ? versions.speculative : versions.plain;
    if (job_.team_size == 0) return version(job_.functor, job_, *this);
    TeamState team_of_one;
    team = &team_of_one;
    version(job_.functor, job_, *this);
  }

  /// An exact reduction or a scan, which adds to the value in the first slot.
  void accumulate() {
    last_carry = slots;
    job_.code->init(job_, slots);
    work();
    job_.code->consume(job_, nullptr, slots);
  }

  bool reduce_one_batch() {
    if (leaves_.batch_bytes == 0 || leaves_.units > leaves_.batch) return false;
    char* const batch = static_cast<char*>(slots);
    char* const total = batch + leaves_.batch_bytes;
    work();
    job_.code->fold(job_, total, batch, leaves_.units * leaves_.values_per_leaf,
                    leaves_.spare_in(batch, job_));
    job_.code->consume(job_, nullptr, total);
    return true;
  }

  const Job& job_;
  const Leaves leaves_;
  const std::uint64_t key_;
};

}  // namespace cohort::detail::host
