// Heat diffusing in a unit cube whose walls are kept cold, solved by Crank-Nicolson steps with
// conjugate gradients. The same solver runs on Cohort and on plain serial loops.
//
// Usage: heat [cells along an edge]
#include <cohort/cohort.hpp>
#include <cohort/graph.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace {

constexpr double pi = cohort::numbers::pi;
constexpr double end_time = 0.02;
constexpr int steps = 50;

/// Loops over the points inside the cube, in parallel.
struct CohortLoops {
  using Field = cohort::View<double***>;
  cohort::MDRangePolicy<cohort::Rank<3>> inside;
  cohort::View<double, cohort::SharedHostPinnedSpace> swept_total{"total"};

  explicit CohortLoops(int cells) : inside({1, 1, 1}, {cells, cells, cells}) {}

  template <class Body>
  void each(const char* label, const Body& body) const {
    cohort::parallel_for(label, inside, body);
  }
  template <class Body>
  double sum(const char* label, const Body& body) const {
    double total = 0;
    cohort::parallel_reduce(label, inside, body, total);
    return total;
  }
  /// Runs `first`, and then sums `second`, a stencil, in one pass through memory.
  template <class First, class Second>
  double each_then_sum(const char* label, const First& first, const char* sum_label,
                       const Second& second) const {
    cohort::sweep(inside.space(), /*reach=*/1, [&] {
      each(label, first);
      cohort::parallel_reduce(sum_label, inside, second, swept_total);
    });
    return swept_total();
  }
};

/// The same loops as anyone would write them.
struct PlainLoops {
  using Field = cohort::View<double***, cohort::LayoutRight, cohort::HostSpace>;
  int cells;

  template <class Body>
  void each(const char* /*label*/, const Body& body) const {
    for (int i = 1; i < cells; ++i) {
      for (int j = 1; j < cells; ++j) {
        for (int k = 1; k < cells; ++k) body(i, j, k);
      }
    }
  }
  template <class Body>
  double sum(const char* label, const Body& body) const {
    double total = 0;
    each(label, [&](int i, int j, int k) { body(i, j, k, total); });
    return total;
  }
  template <class First, class Second>
  double each_then_sum(const char* label, const First& first, const char* sum_label,
                       const Second& second) const {
    each(label, first);
    return sum(sum_label, second);
  }
};

/// The exact solution: three standing waves, each fading at its own rate.
COHORT_FUNCTION double exact(double x, double y, double z, double time) {
  double temperature = 0;
  for (int wave = 1; wave <= 3; ++wave) {
    temperature += cohort::sin(wave * pi * x) * cohort::sin(pi * y) * cohort::sin(wave * pi * z) *
                   cohort::exp(-(2 * wave * wave + 1) * pi * pi * time);
  }
  return temperature;
}

template <class Field>
COHORT_FUNCTION double laplacian(const Field& u, int i, int j, int k) {
  return u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) +
         u(i, j, k + 1) - 6 * u(i, j, k);
}

/// Solves (1 - c L) u' = (1 + c L) u in place, and returns the number of iterations.
template <class Loops, class Field>
int take_step(const Loops& loops, const Field& u, double c) {
  const Field residual("residual", u.layout());
  const Field direction("direction", u.layout());
  const Field product("product", u.layout());
  double norm = loops.sum(
      "start", COHORT_LAMBDA(int i, int j, int k, double& sum) {
        residual(i, j, k) = 2 * c * laplacian(u, i, j, k);
        sum += residual(i, j, k) * residual(i, j, k);
      });

  const auto apply = COHORT_LAMBDA(int i, int j, int k, double& sum) {
    product(i, j, k) = direction(i, j, k) - c * laplacian(direction, i, j, k);
    sum += direction(i, j, k) * product(i, j, k);
  };
  int iterations = 0;
  for (double goal = 1e-20 * norm, turn = 0; norm > goal; ++iterations) {
    const auto steer = COHORT_LAMBDA(int i, int j, int k) {
      direction(i, j, k) = residual(i, j, k) + turn * direction(i, j, k);
    };
    const double curvature = loops.each_then_sum("turn", steer, "apply", apply);
    const double length = norm / curvature;
    const double next_norm = loops.sum(
        "advance", COHORT_LAMBDA(int i, int j, int k, double& sum) {
          u(i, j, k) += length * direction(i, j, k);
          residual(i, j, k) -= length * product(i, j, k);
          sum += residual(i, j, k) * residual(i, j, k);
        });
    turn = next_norm / norm;
    norm = next_norm;
  }
  return iterations;
}

struct Outcome {
  double seconds;
  double error;  ///< Root mean square, against the exact solution.
};

template <class Loops>
Outcome solve(int cells, bool shows_progress) {
  const Loops loops{cells};
  const double h = 1.0 / cells;
  const typename Loops::Field u("temperature", cells + 1, cells + 1, cells + 1);
  loops.each(
      "initial",
      COHORT_LAMBDA(int i, int j, int k) { u(i, j, k) = exact(i * h, j * h, k * h, 0); });

  const cohort::Timer timer;
  for (int step = 1, iterations = 0; step <= steps; ++step) {
    iterations += take_step(loops, u, end_time / steps / (2 * h * h));
    if (shows_progress && step % 10 == 0) {
      std::printf("  step %d of %d: %d iterations so far\n", step, steps, iterations);
    }
  }
  const double seconds = timer.seconds();

  const double squares = loops.sum(
      "error", COHORT_LAMBDA(int i, int j, int k, double& sum) {
        const double difference = u(i, j, k) - exact(i * h, j * h, k * h, end_time);
        sum += difference * difference;
      });
  return {seconds, std::sqrt(squares * h * h * h)};
}

}  // namespace

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  const int cells = argc > 1 ? std::atoi(argv[1]) : 66;
  if (cells < 8 || cells > 1024) {
    std::fprintf(stderr, "Usage: heat [cells along an edge, from 8 to 1024]\n");
    return EXIT_FAILURE;
  }
  cohort::Serial().print_configuration(std::cout);
  cohort::DefaultExecutionSpace().print_configuration(std::cout);
  std::cout << "Heat diffusion on " << cells << "^3 cells" << std::endl;

  const Outcome parallel = solve<CohortLoops>(cells, true);
  const Outcome plain = solve<PlainLoops>(cells, false);
  std::printf("Error against the exact solution: %.3e (plain loops: %.3e)\n", parallel.error,
              plain.error);
  std::printf("Cohort: %.3f s. Plain serial loops: %.3f s. Speed-up: %.1fx\n", parallel.seconds,
              plain.seconds, plain.seconds / parallel.seconds);
  // The scheme is of second order.
  return parallel.error < 1.0 / (cells * cells) ? EXIT_SUCCESS : EXIT_FAILURE;
}
