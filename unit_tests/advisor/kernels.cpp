// Kernels with one fault each, and clean ones, for cohort-advise to judge. The build chooses which
// of them a program holds.
#include "kernels.hpp"

#include <cohort/cohort.hpp>
#ifdef ALL_KERNELS
#include <cohort/exec_spaces/sweep.hpp>
#include <cohort/graph.hpp>
#endif

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace {

using Host = cohort::DefaultHostExecutionSpace;
using Range = cohort::RangePolicy<Host>;
using Vector = cohort::View<double*, cohort::HostSpace>;
using Label = const std::string&;

constexpr int size = 1 << 16;

/// Gives each kernel's vector loop more work than the launch, but stays in the cache.
inline double polynomial(double x) {
  double sum = 1;
#pragma GCC unroll 12
  for (int term = 0; term != 12; ++term) sum = sum * x + term;
  return sum;
}

struct Fields {
  /// Without kernels, which would show in the report.
  Fields() { std::fill_n(x.data(), size, 0.7); }

  Vector x{cohort::view_alloc("x", cohort::SequentialHostInit), size};
  Vector y{cohort::view_alloc("y", cohort::SequentialHostInit), size};
  int row =
      static_cast<int>(x.size()) / 250;  ///< No compiler knows it, and it is no multiple of 4.
};
using Launch = void (*)(Label, const Fields&);

void vector_loop(Label label, const Fields& fields) {
  cohort::parallel_for(label, Range(0, size),
                       [x = fields.x, y = fields.y](int i) { y(i) = polynomial(x(i)); });
}

#ifdef ALL_KERNELS

using Box = cohort::MDRangePolicy<Host, cohort::Rank<2>>;
using Teams = cohort::TeamPolicy<Host>;

/// Takes as many steps as `x` needs, one after the other.
inline double settle(double x, double tolerance) {
  for (double step = 1; step > tolerance; x += step) step = step * x * 0.1 / (1 + x);
  return x;
}

/// Integer work that grows with `i`.
template <class... Schedule>
void triangle(Label label, const Fields& fields) {
  cohort::parallel_for(label, cohort::RangePolicy<Host, Schedule...>(0, 400),
                       [y = fields.y](int i) {
                         unsigned state = 1;
                         for (int step = 0; step != i * i; ++step)
                           state = (state ^ state >> 7) * 2654435761U;
                         y(i) = state;
                       });
}

void flattened(Label label, const Fields& fields, const Host& space) {
  cohort::parallel_for(label, Range(space, 0, size),
                       [x = fields.x, y = fields.y, row = fields.row](int n) {
                         const int j = n / row, i = n % row;
                         if (i != 0 && j != 0) y(n) = x(n) - 0.5 * x(n - row);
                       });
}

const std::map<std::string, Launch> launches = {
    {"vector", vector_loop},
    {"sum",
     [](Label label, const Fields& fields) {
       cohort::parallel_reduce(
           label, Range(0, size), [x = fields.x](int i, double& sum) { sum += polynomial(x(i)); },
           fields.y(0));
     }},
    {"rows_with_remainders",
     [](Label label, const Fields& fields) {
       const int row = fields.row + 1;
       cohort::parallel_for(label, Box({0, 0}, {size / row, row}),
                            [=, x = fields.x, y = fields.y](int j, int i) {
                              y(j * row + i) = polynomial(x(j * row + i));
                            });
     }},
    {"division_for_each_team",
     [](Label label, const Fields& fields) {
       const int row = fields.row;
       cohort::parallel_for(label, Teams(size / row, 1),
                            [=, x = fields.x, y = fields.y](const Teams::member_type& team) {
                              const int start = team.league_rank() * row;
                              const int layer = team.league_rank() / (row / 20);
                              cohort::parallel_for(
                                  cohort::TeamVectorRange(team, start, start + row),
                                  [&](int i) { y(i) = polynomial(x(i) + layer); });
                            });
     }},
    {"own_exp",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size),
                            [x = fields.x, y = fields.y](int i) { y(i) = 2 * cohort::exp(x(i)); });
     }},
    {"scan",
     [](Label label, const Fields& fields) {
       cohort::parallel_scan(label, Range(0, size),
                             [x = fields.x, y = fields.y](int i, double& sum, bool is_final) {
                               sum += x(i);
                               if (is_final) y(i) = sum;
                             });
     }},
    {"copy", [](Label, const Fields& fields) { cohort::deep_copy(fields.y, fields.x); }},
    {"dynamic_triangle", triangle<cohort::Schedule<cohort::Dynamic>>},

    {"triangle", triangle<>},
    {"flattened", [](Label label, const Fields& fields) { flattened(label, fields, {}); }},
    {"flattened_and_queued",
     [](Label label, const Fields& fields) {
       static const Host part = cohort::partition_space(Host(), 1, 1)[0];
       flattened(label, fields, part);
       part.fence();
     }},
    {"iterating",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size),
                            [x = fields.x, y = fields.y](int i) { y(i) = settle(x(i), 1e-12); });
     }},
    {"std_exp",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size),
                            [x = fields.x, y = fields.y](int i) { y(i) = std::exp(x(i)); });
     }},
    {"std_sin_and_pow",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size), [x = fields.x, y = fields.y](int i) {
         y(i) = std::sin(x(i)) + std::pow(x(i), 1.3);
       });
     }},
    {"allocating",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size), [y = fields.y](int i) {
         std::vector<double> work(1 + i % 4);
         asm volatile("" : : "r"(work.data()) : "memory");
         y(i) = work[0];
       });
     }},
    {"histogram",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, size), [x = fields.x, y = fields.y](int i) {
         cohort::atomic_add(&y(i % 16), x(i));
       });
     }},
    {"fresh_memory",
     [](Label label, const Fields& fields) {
       constexpr std::size_t bytes = size * sizeof(double);
       void* const fresh =
           mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
       cohort::parallel_for(
           label, Range(0, size),
           [x = fields.x, y = static_cast<double*>(fresh)](int i) { y[i] = 2 * x(i); });
       munmap(fresh, bytes);
     }},
    {"in_a_graph",
     [](Label label, const Fields& fields) {
       const auto graph = cohort::capture(Host(), [&] { flattened(label, fields, {}); });
       graph.submit(Host());
     }},
    {"in_a_sweep",
     [](Label label, const Fields& fields) {
       cohort::sweep(Host(), fields.row, [&] {
         for (int step = 0; step != 4; ++step) flattened(label, fields, {});
         launches.at("sum")("sum", fields);
       });
     }},
    {"few_points",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, 24), [y = fields.y](int i) { y(i) += 1; });
     }},
    {"throwing",
     [](Label label, const Fields& fields) {
       cohort::parallel_for(label, Range(0, 1000), [y = fields.y](int i) {
         try {
           throw i;
         } catch (int thrown) {
           y(i) = thrown;
         }
       });
     }},
};

#else
const std::map<std::string, Launch> launches = {{"vector", vector_loop}};
#endif

}  // namespace

void start_cohort() { cohort::initialize(); }
void stop_cohort() { cohort::finalize(); }

void run_kernel(const char* name, const char* label, double seconds) {
  const Fields fields;
  const Launch launch = launches.at(name);
  const std::string text = label;
  // Counted in processor time, so that a busy machine gives as many samples.
  const std::clock_t end = std::clock() + static_cast<std::clock_t>(seconds * CLOCKS_PER_SEC);
  do {
    launch(text, fields);
  } while (std::clock() < end);
}
