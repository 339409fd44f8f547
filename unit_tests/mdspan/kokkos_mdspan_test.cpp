// What Kokkos programs expect of mdspan, and of View's member types, from Kokkos_Core.hpp alone.
#include <Kokkos_Core.hpp>

#include <cohort/core/utility/spans.hpp>

#include <gtest/gtest.h>

#include <experimental/mdspan>

namespace {

using Matrix = Kokkos::View<int* [3], Kokkos::LayoutLeft, Kokkos::HostSpace>;
using Anywhere = Kokkos::Device<Matrix::execution_space, Kokkos::AnonymousSpace>;
static_assert(std::is_same_v<
              Matrix::uniform_runtime_const_nomemspace_type,
              Kokkos::View<const int**, Kokkos::LayoutLeft, Anywhere, Kokkos::MemoryTraits<>>>);
static_assert(
    std::is_same_v<Kokkos::View<int*, Kokkos::LayoutRight, Kokkos::MemoryUnmanaged>::uniform_type,
                   Kokkos::View<int*, Kokkos::LayoutLeft>::uniform_type>);
static_assert(
    Kokkos::Impl::layout_iterate_type_selector<Kokkos::LayoutLeft>::outer_iteration_pattern ==
    Kokkos::Iterate::Left);
static_assert(
    std::is_same_v<Kokkos::View<int, Kokkos::Serial>::host_mirror_space, Kokkos::HostSpace>);

#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_THREADS)
#error "Kokkos programs assume one parallel host space at most"
#endif

TEST(KokkosMdspan, NeedsNoOtherHeader) {
  const Matrix matrix("matrix", 2);
  const Kokkos::mdspan<int, Kokkos::dextents<int, 2>, Kokkos::Experimental::layout_left_padded<>>
      span = matrix;
  const auto column = Kokkos::submdspan(span, Kokkos::full_extent, 2);
  static_assert(MDSPAN_USE_BRACKET_OPERATOR == (__cplusplus > 202002L));
  column(1) = 7;
  EXPECT_EQ(matrix(1, 2), 7);
}

TEST(KokkosMdspan, LeavesRoomForTheProgramsOwn) {
  const Matrix matrix("matrix", 2);
  namespace own = std::experimental;
  using Span = own::mdspan<int, own::dextents<int, 2>, own::layout_left>;
  EXPECT_EQ(&cohort::to_mdspan<Span>(matrix)(1, 2), &matrix(1, 2));
}

}  // namespace
