#include "solver.hpp"

#include <cohort/simd.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace cohort_test {
namespace {

using namespace cohort;
using Number = std::int64_t;
using Grid = View<Number**, HostSpace>;
using Pack = simd<Number, 4>;
using Index = simd_index<Number, 4>;

/// Kernels over a range touch only the first column.
enum class Kind { box, box_of_packs, summed_packs, copy_through_temporary, range_with_tokens };

/// It updates the rows [first, last) of the array `to` from the array `from`.
struct Step {
  Kind kind;
  int to, from, first, last;
};

/// The same update for a point, a pack and the model.
template <class Value>
Value mix(Value own, Value below, Value above) {
  return (own + below + 3 * above + 1) & 0xffff;
}

template <class Space>
class RandomSolver final : public Solver {
 public:
  RandomSolver(const Space& space, unsigned seed, int points) : space_(space) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    reach_ = below(4);
    columns_ = 1 + below(1 << below(6));
    rows_ = points / columns_ + 2 * reach_ + 1;
    for (Grid& array : arrays_) array = uninitialized("array");
    // The first kernel has all the rows, and so the point that may throw.
    steps_.push_back({Kind::box, 0, 1, reach_, rows_ - reach_});
    victim_ = reach_ + below(rows_ - 2 * reach_);
    std::array kinds = {Kind::box, Kind::box_of_packs, Kind::summed_packs,
                        Kind::copy_through_temporary, Kind::range_with_tokens};
    std::shuffle(kinds.begin(), kinds.end(), random);
    for (const Kind kind : kinds) {
      for (int repeats = 1 + below(2); repeats != 0; --repeats) {
        const int to = below(3);
        const int first = reach_ + below(2) * below(rows_ - 2 * reach_);
        const int last = rows_ - reach_ - below(2) * below(rows_ - reach_ - first);
        steps_.push_back({kind, to, (to + 1 + below(2)) % 3, first, last});
      }
    }
    sums_ = View<Number*, HostSpace>(view_alloc("sums", WithoutInitializing), steps_.size());
    reset(false);
  }

  int reach() const override { return reach_; }

  void launch() const override {
    for (std::size_t k = 0; k != steps_.size(); ++k) launch_step(k);
  }

  void reset(bool throws) override {
    for (std::size_t k = 0; k != arrays_.size(); ++k) {
      std::ranges::copy(first_values(k), arrays_[k].data());
    }
    std::fill_n(sums_.data(), sums_.size(), 0);
    throws_ = throws;
  }

  bool is_right_after(int rounds) const override {
    std::array model = {first_values(0), first_values(1), first_values(2)};
    std::vector<Number> sums(steps_.size());
    for (int round = 0; round != rounds; ++round) {
      for (std::size_t k = 0; k != steps_.size(); ++k) {
        const Step& step = steps_[k];
        const Number sum = run_model(step, model[step.to], model[step.from]);
        if (step.kind == Kind::summed_packs) sums[k] = sum;
        // A row has the token that a separate launch gives it.
        if (step.kind == Kind::range_with_tokens) {
          with_tokens(step, &sums[k], [](int) {});
          space_.fence();
        }
      }
    }
    const auto holds = [](const auto& view, const std::vector<Number>& values) {
      return std::equal(values.begin(), values.end(), view.data());
    };
    return std::ranges::equal(arrays_, model, holds) && holds(sums_, sums);
  }

 private:
  /// Unlike a View of zeros, it waits for nothing.
  Grid uninitialized(const char* label) const {
    return Grid(view_alloc(label, WithoutInitializing), rows_, columns_);
  }

  std::vector<Number> first_values(std::size_t array) const {
    std::vector<Number> values(arrays_[array].size());
    for (std::size_t k = 0; k != values.size(); ++k) values[k] = Number(k * k % 1013 + array);
    return values;
  }

  /// Returns the sum of what the step's kernel wrote.
  Number run_model(const Step& step, std::vector<Number>& to,
                   const std::vector<Number>& from) const {
    if (step.kind == Kind::copy_through_temporary) {
      to = from;
      return 0;
    }
    const bool is_box = step.kind == Kind::box || step.kind == Kind::box_of_packs;
    const int distance = reach_ * columns_;
    Number sum = 0;
    for (int k = step.first * columns_; k < step.last * columns_; k += is_box ? 1 : columns_) {
      sum += to[k] = mix(to[k], from[k - distance], from[k + distance]);
    }
    return sum;
  }

  void launch_step(std::size_t k) const {
    const Step& step = steps_[k];
    const Grid to = arrays_[step.to], from = arrays_[step.from];
    const RangePolicy<Space> range(space_, step.first, step.last);
    const MDRangePolicy<Space, Rank<2>> box(space_, {step.first, 0}, {step.last, columns_});
    const auto update = [to, from, reach = reach_]<class Value>(Value, auto j, auto i) {
      return to(j, i) = mix<Value>(to(j, i), from(j - reach, i), from(j + reach, i));
    };
    switch (step.kind) {
      case Kind::box:
        return parallel_for(box, [this, update](int j, int i) {
          if (throws_ && j == victim_) throw Planted();
          update(Number(), j, i);
        });
      case Kind::box_of_packs:
        return parallel_for(vectorized<Number, 4>(box),
                            [update](int j, Index i) { update(Pack(), j, i); });
      case Kind::summed_packs:
        return parallel_reduce(
            vectorized<Number, 4>(range),
            [update](Index j, Pack& sum) { sum += update(Pack(), j, 0); }, subview(sums_, k));
      case Kind::copy_through_temporary: {
        const Grid temporary = uninitialized("temporary");
        deep_copy(space_, temporary, from);
        return deep_copy(space_, to, temporary);
      }
      case Kind::range_with_tokens:
        return with_tokens(step, &sums_(k), [update](int j) { update(Number(), j, 0); });
    }
  }

  /// Calls `body` for each row while holding a token, and adds up the tokens in `sum`.
  void with_tokens(const Step& step, Number* sum, const std::function<void(int)>& body) const {
    const UniqueToken<Space> tokens(space_);
    parallel_for(RangePolicy<Space>(space_, step.first, step.last), [=, this](int j) {
      const int token = tokens.acquire();
      if (holders_[token]++ != 0) cohort::abort("two threads hold one token");
      body(j);
      if (token != 0) atomic_add(sum, token);
      --holders_[token];
      tokens.release(token);
      // This would wait for its own kernel, if the runtime did not know that it is in one.
      if (j % 64 == 0) Space().fence();
    });
  }

  Space space_;
  int reach_, rows_, columns_;
  int victim_;  ///< The row that may throw.
  bool throws_ = false;
  std::array<Grid, 3> arrays_;
  View<Number*, HostSpace> sums_;
  std::vector<Step> steps_;
  mutable std::vector<std::atomic<int>> holders_ =
      std::vector<std::atomic<int>>(space_.concurrency());
};

}  // namespace

#ifdef COHORT_ENABLE_THREADS
std::unique_ptr<Solver> make_solver(const Threads& space, unsigned seed, int points) {
  return std::make_unique<RandomSolver<Threads>>(space, seed, points);
}
#endif
#ifdef COHORT_ENABLE_OPENMP
std::unique_ptr<Solver> make_solver(const OpenMP& space, unsigned seed, int points) {
  return std::make_unique<RandomSolver<OpenMP>>(space, seed, points);
}
#endif

}  // namespace cohort_test
