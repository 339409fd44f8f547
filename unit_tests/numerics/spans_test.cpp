#include <cohort/cohort.hpp>
#include <cohort/core/utility/spans.hpp>

#include <gtest/gtest.h>

#include <vector>

#if defined(__cpp_lib_mdspan)
#define MDSPAN_NAMESPACE std
#elif __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#define MDSPAN_NAMESPACE cuda::std
#endif

namespace {

using Matrix = cohort::View<int**, cohort::LayoutRight, cohort::HostSpace>;

TEST(Spans, ShareAContiguousViewsElements) {
  const Matrix matrix("matrix", 2, 3);
  cohort::to_span(matrix).back() = 7;
  EXPECT_EQ(matrix(1, 2), 7);
  EXPECT_THROW(cohort::to_span(cohort::subview(matrix, cohort::ALL, 1)), std::runtime_error);

  std::vector<int> values(4);
  cohort::deep_copy(cohort::to_view(std::span(values).subspan(2)), 1);
  EXPECT_EQ(values, (std::vector{0, 0, 1, 1}));
}

#ifdef MDSPAN_NAMESPACE
namespace md = MDSPAN_NAMESPACE;
template <class Layout>
using Mdspan = md::mdspan<int, md::dextents<int, 2>, Layout>;

TEST(Mdspans, ConvertBothWays) {
  const Matrix matrix("matrix", 3, 4);
  const auto whole = cohort::to_mdspan<Mdspan<md::layout_right>>(matrix);
  EXPECT_EQ(whole.mapping()(2, 1), &matrix(2, 1) - whole.data_handle());
  EXPECT_TRUE(Matrix(cohort::to_view(whole)) == matrix);

  const auto part = cohort::subview(matrix, cohort::ALL, std::pair(1, 3));
  EXPECT_EQ(&cohort::to_view(cohort::to_mdspan<Mdspan<md::layout_stride>>(part))(2, 1),
            &matrix(2, 2));
  EXPECT_THROW(cohort::to_mdspan<Mdspan<md::layout_right>>(part), std::runtime_error);
  EXPECT_THROW(cohort::to_mdspan<Mdspan<md::layout_left>>(matrix), std::runtime_error);
  EXPECT_THROW((cohort::to_mdspan<md::mdspan<int, md::extents<int, 3, 5>>>(matrix)),
               std::runtime_error);
#ifdef __cpp_lib_mdspan
  EXPECT_EQ(cohort::to_mdspan(part).stride(0), 4U);
#endif
}
#endif

}  // namespace
