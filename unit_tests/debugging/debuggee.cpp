// The program that session.py inspects.
#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_DynamicView.hpp>
#include <Kokkos_OffsetView.hpp>
#include <Kokkos_ScatterView.hpp>

#ifdef COHORT_ENABLE_MDSPAN
#include <cohort/mdspan.hpp>
#endif

#include <cstdio>
#include <exception>
#include <utility>

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Kokkos::ALL;
using Kokkos::View;

/// Each element holds its place in memory.
template <class V>
V numbered(const V& view) {
  for (int i = 0; i != static_cast<int>(view.span()); ++i) view.data()[i] = i;
  return view;
}

struct Samples {
  View<int**, Kokkos::LayoutRight, Host> right = numbered(decltype(right)("right", 2, 3));
  View<int* [2], Kokkos::LayoutLeft, Host> left = numbered(decltype(left)("say \"é\"", 3));
  View<int[2][2], Host> fixed = numbered(decltype(fixed)("fixed"));
  View<int** [2], Host> mixed = numbered(decltype(mixed)("mixed", 1, 2));
  View<int, Host> scalar{"scalar"};
  View<int**, Host> block = Kokkos::subview(right, ALL, std::pair(1, 3));
  View<const int*, Kokkos::LayoutStride, Host> column = Kokkos::subview(right, ALL, 2);
  View<int*, Host> unmanaged{right.data() + 4, 2};
  View<int*, Host> none;
  View<int**, Host> empty{"empty", 0, 5};
  View<int**, Kokkos::LayoutStride, Host> huge{right.data(),
                                               Kokkos::LayoutStride(1 << 30, 0, 1 << 30, 0)};
#ifdef COHORT_ENABLE_MDSPAN
  View<int**, Kokkos::layout_left, Host> custom{"custom", 2, 3};
#endif
  View<Kokkos::half_t*, Host> halves = numbered(decltype(halves)("halves", 2));
  Kokkos::bhalf_t bhalf = -1.5;
  Kokkos::OffsetView<int**, Host> offset{right, {-1, 10}};
  Kokkos::DynRankView<int, Host> ranked{right};
  Kokkos::Experimental::DynamicView<int*, Host> growing{"growing", 2, 8};
  Kokkos::ScatterView<int*, Kokkos::LayoutRight, Host> scatter{"scatter", 2};
  Kokkos::DualView<int*> dual{"dual", 2};
};

__attribute__((noinline)) void inspect(const Samples& samples) {
  asm volatile("" ::"r"(&samples) : "memory");
}

template <class Space>
void overrun(const Space& space, const char* label) {
  const View<int*, Space> target("target", 1000);
  try {
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Space>(space, 0, 1000), [=](int i) {
      target(i) = 1;
      target(i + 1) = 2;  // The faulting line.
    });
    space.fence();
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}

}  // namespace

int main() {
  const Kokkos::ScopeGuard guard;
  Samples samples;
  samples.growing.resize_serial(3);
  samples.growing(2) = 7;
  samples.dual.view_host()(1) = 5;
  samples.dual.modify_host();
  samples.dual.sync_device();
  samples.dual.modify_device();
  inspect(samples);

  overrun(Host(), "on a worker");
  overrun(cohort::partition_space(Host(), 1, 1)[1], "queued");
  overrun(Host(), "");
  overrun(Kokkos::DefaultExecutionSpace(), "by default");
  try {
    samples.offset(1, 10) = 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
