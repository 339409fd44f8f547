// A module with hidden visibility, whose kernels need the state that the library keeps.
#include "module.hpp"

#include <Kokkos_Core.hpp>
#include <Kokkos_ScatterView.hpp>

#include <stdexcept>

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Counts = Kokkos::View<int*, Host>;
using Teams = Kokkos::TeamPolicy<Host>;
constexpr int threads = 3;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void check_kernels() {
  const Counts holders("holders", threads);
  const Counts total("total", 1);
  const Kokkos::Experimental::UniqueToken<Host> tokens;
  const auto scattered = Kokkos::Experimental::create_scatter_view(total);
  Kokkos::parallel_for(Teams(1, threads), [=](const Teams::member_type& team) {
    const int token = tokens.acquire();
    Kokkos::atomic_inc(&holders(token));
    const auto share = scattered.access();
    team.team_barrier();
    for (int k = 0; k != 100000; ++k) share(0) += 1;
    tokens.release(token);
    // These would wait for their own kernel, if the library did not know that they are in one.
    Kokkos::parallel_for(Kokkos::RangePolicy<Host>(0, 1), [](int) {});
    Host().fence();
  });
  Kokkos::Experimental::contribute(total, scattered);
  for (int token = 0; token != threads; ++token) require(holders(token) == 1, "a shared token");
  require(total(0) == threads * 100000, "lost updates");
  require(holders.use_count() == 1, "a wrong use count");

  int points = 0;
  Kokkos::parallel_reduce(100, KOKKOS_LAMBDA(int, int& sum) { ++sum; }, points);
  require(points == 100, "a wrong sum on the default space");
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const Module the_module = {
    Kokkos::is_initialized,
    [] { Kokkos::initialize(Kokkos::InitializationSettings().set_num_threads(threads)); },
    Kokkos::finalize,
    check_kernels,
    [] {
      Kokkos::parallel_for(Kokkos::RangePolicy<Host>(0, threads), [](int i) {
        if (i == threads - 1) throw std::out_of_range("from a kernel");
      });
    },
    []() -> std::shared_ptr<void> { return std::make_shared<Counts>("passed", 10); },
    [](const void* view) { return Counts(*static_cast<const Counts*>(view)).use_count(); }};
