// A library with hidden visibility, whose launches the program around it sweeps and captures.
#pragma once

#include <cohort/cohort.hpp>

#include <memory>

#define SOLVER_EXPORT __attribute__((visibility("default")))

namespace cohort_test {

/// What a kernel throws when it is told to.
struct SOLVER_EXPORT Planted{};

/// A random chain of stencils, kernels over packs, reductions and copies, with a serial model.
class SOLVER_EXPORT Solver {
 public:
  virtual ~Solver() = default;

  /// What a sweep of launch() must promise.
  virtual int reach() const = 0;
  /// Sends the chain to the solver's instance, and waits for nothing.
  virtual void launch() const = 0;

  // Call these only while none of the chain is under way.

  /// Sets the arrays to their first values. If `throws`, one point of the chain will throw Planted.
  virtual void reset(bool throws) = 0;
  /// Whether all results are those of running the chain `rounds` times since reset().
  virtual bool is_right_after(int rounds) const = 0;
};

// A solver whose arrays have about `points` elements each.
#ifdef COHORT_ENABLE_THREADS
SOLVER_EXPORT std::unique_ptr<Solver> make_solver(const cohort::Threads& space, unsigned seed,
                                                  int points);
#endif
#ifdef COHORT_ENABLE_OPENMP
SOLVER_EXPORT std::unique_ptr<Solver> make_solver(const cohort::OpenMP& space, unsigned seed,
                                                  int points);
#endif

}  // namespace cohort_test
