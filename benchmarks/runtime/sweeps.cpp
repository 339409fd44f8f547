// Chains of kernels as a sweep, beside the same chains as separate launches.
// Usage: runtime_sweeps [NAME SIZE [STEPS]]
#include <cohort/cohort.hpp>
#include <cohort/graph.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace {

const cohort::DefaultExecutionSpace& space() {
  static const cohort::DefaultExecutionSpace instance;
  return instance;
}

struct Chain {
  int reach;
  std::function<void()> launches;
};

template <class View, class... Extents>
View smooth(Extents... extents) {
  const View view("field", extents...);
  cohort::parallel_for(view.size(), [data = view.data()] COHORT_FUNCTION(std::size_t k) {
    data[k] = 1 + 0.1 * cohort::sin(1e-3 * static_cast<double>(k));
  });
  return view;
}

/// Jacobi steps on a grid of `rows` by `columns`.
Chain jacobi(int rows, int columns, int steps) {
  using Grid = cohort::View<double**>;
  const auto step = [=](const Grid& to, const Grid& from) {
    cohort::parallel_for(
        "jacobi", cohort::MDRangePolicy<cohort::Rank<2>>({1, 1}, {rows - 1, columns - 1}),
        COHORT_LAMBDA(int j, int i) {
          to(j, i) = 0.25 * (from(j - 1, i) + from(j + 1, i) + from(j, i - 1) + from(j, i + 1));
        });
  };
  return {1, [=, a = smooth<Grid>(rows, columns), b = smooth<Grid>(rows, columns)] {
            for (int s = 0; s != steps; ++s) s % 2 == 0 ? step(b, a) : step(a, b);
          }};
}

/// Stages of a finite-volume scheme: a wave speed, a flux along each axis, and the update.
Chain fluxes(int side, int stages) {
  using Field = cohort::View<double***>;
  const auto field = [=] { return smooth<Field>(side, side, side); };
  const Field u = field(), speed = field(), fx = field(), fy = field(), fz = field();
  const cohort::MDRangePolicy<cohort::Rank<3>> inner({1, 1, 1}, {side - 1, side - 1, side - 1});
  const auto flux = [=](const Field& f, int dk, int dj, int di) {
    cohort::parallel_for(
        "flux", inner, COHORT_LAMBDA(int k, int j, int i) {
          const double left = u(k - dk, j - dj, i - di), right = u(k, j, i);
          f(k, j, i) = 0.25 * (left * left + right * right) - speed(k, j, i) * (right - left);
        });
  };
  return {1, [=] {
            for (int s = 0; s != stages; ++s) {
              cohort::parallel_for(
                  "speed", inner,
                  COHORT_LAMBDA(int k, int j, int i) { speed(k, j, i) = 0.6 * fabs(u(k, j, i)); });
              flux(fx, 0, 0, 1), flux(fy, 0, 1, 0), flux(fz, 1, 0, 0);
              cohort::parallel_for(
                  "update", inner, COHORT_LAMBDA(int k, int j, int i) {
                    u(k, j, i) -= 1e-4 * (fx(k, j, i + 1) - fx(k, j, i) + fy(k, j + 1, i) -
                                          fy(k, j, i) + fz(k + 1, j, i) - fz(k, j, i));
                  });
            }
          }};
}

/// Four updates of three vectors, as in a Krylov solver, and a norm if `with_norm`.
Chain vectors(int size, int rounds, bool with_norm) {
  using Vector = cohort::View<double*>;
  const Vector x = smooth<Vector>(size), r = smooth<Vector>(size), p = smooth<Vector>(size);
  const cohort::View<double> norm("norm");
  const auto update = [=](const Vector& to, double a, const Vector& from, double b) {
    cohort::parallel_for("update", size, COHORT_LAMBDA(int i) { to(i) = a * to(i) + b * from(i); });
  };
  return {0, [=] {
            for (int s = 0; s != rounds; ++s) {
              update(x, 0.9, p, 0.1), update(r, 0.9, x, 0.1);
              update(p, 0.5, r, 0.5), update(x, 0.5, p, 0.5);
              if (!with_norm) continue;
              cohort::parallel_reduce(
                  "norm", size, COHORT_LAMBDA(int i, double& sum) { sum += r(i) * r(i); }, norm);
            }
          }};
}

Chain chain_named(const std::string& name, int size, int steps) {
  if (name == "jacobi") return jacobi(size, size, steps);
  if (name == "strip") return jacobi(34, size, steps);
  if (name == "fluxes") return fluxes(size, steps);
  return vectors(size, steps, name == "norm");
}

/// The least time of one call, in microseconds, over a batch of about 20 ms.
double least_time(const std::function<void()>& work) {
  double least = HUGE_VAL;
  for (const cohort::Timer batch; batch.seconds() < 0.02;) {
    const cohort::Timer timer;
    work();
    space().fence();
    least = std::min(least, timer.seconds());
  }
  return 1e6 * least;
}

void compare(const std::string& name, int size, int steps) {
  constexpr int rounds = 5;
  const Chain chain = chain_named(name, size, steps);
  std::vector<double> separate, swept;
  for (int round = 0; round != rounds; ++round) {
    separate.push_back(least_time(chain.launches));
    swept.push_back(least_time([&] { cohort::sweep(space(), chain.reach, chain.launches); }));
  }
  std::ranges::sort(separate);
  std::ranges::sort(swept);
  std::printf("| %s | %d | %d | %.1f | %.1f | %.2f |\n", name.c_str(), size, steps,
              separate[rounds / 2], swept[rounds / 2], separate[rounds / 2] / swept[rounds / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  std::puts(
      "| Chain | Size | Steps | Separate, us | Sweep, us | Gain |\n|---|--:|--:|--:|--:|--:|");
  if (argc > 2) {
    compare(argv[1], std::stoi(argv[2]), argc > 3 ? std::stoi(argv[3]) : 1);
    return 0;
  }
  for (const int side : {30, 200, 370, 500, 1500, 4000}) compare("jacobi", side, 8);
  compare("jacobi", 4000, 2);
  compare("jacobi", 3000, 64);
  compare("strip", 400'000, 8);
  for (const int side : {12, 40, 60, 100, 130, 250}) compare("fluxes", side, 3);
  compare("fluxes", 250, 1);
  for (const int size : {1000, 40'000, 140'000, 500'000, 1 << 24}) compare("vectors", size, 1);
  compare("norm", 1 << 24, 1);
}
