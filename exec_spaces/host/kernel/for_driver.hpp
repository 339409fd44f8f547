// The loop of a parallel_for: what one host thread does with the points that it is given.
#pragma once

#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/kernel/versions.hpp>
#include <cohort/exec_spaces/host/kernel/walkers.hpp>

namespace cohort::detail::host {

template <class Walker, class Tag, class Functor>
struct ForDriver {
  COHORT_KERNEL_LOOP static void work(const void* COHORT_RESTRICT shared, const Job& /*job*/,
                                      Share& share) {
    const auto& functor = functor_at<Functor>(shared);
    const Untagged<Tag, Functor> target{functor};
    while (share.next()) {
      Walker rows(share);
      host::walk(rows, share.last - share.first, target);
    }
  }

  static constexpr PlainUse plain_use =
      Walker::has_short_loop ? PlainUse::short_rows : PlainUse::only_traps;
  static constexpr Code code = {Pattern::for_each, versions_of<work, plain_use>, copier_of<Functor>,
                                copied_per_thread<Functor>};
};

}  // namespace cohort::detail::host
