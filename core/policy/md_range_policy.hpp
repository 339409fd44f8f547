// A box of indices in up to six dimensions.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/policy/range_policy.hpp>
#include <cohort/core/utility/array.hpp>
#include <cohort/core/view/layout.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// Whether the first index runs fastest under `Pattern`. By default the contiguous one does.
template <class Pattern, class Space>
inline constexpr bool left_is_fastest =
    Pattern::inner_direction != Iterate::Default ? Pattern::inner_direction == Iterate::Left
    : Pattern::outer_direction != Iterate::Default
        ? Pattern::outer_direction == Iterate::Left
        : std::is_same_v<typename Space::array_layout, LayoutLeft>;

/// The inner list of a corner written as {{a, b}}, whose numbers may differ in type.
template <std::size_t N>
struct InnerList {
  Array<std::int64_t, N> values;

  template <IndexLike... Numbers>
    requires(sizeof...(Numbers) == N && N > 1)
  InnerList(Numbers... numbers) : values{{to_bound(numbers)...}} {}
};

/// A number for each of `N` dimensions: a braced list of any numbers, an Array or a C array.
/// With `Partial`, those left out are 0.
template <std::size_t N, bool Partial = false>
struct Corner {
  Array<std::int64_t, N> values = {};

  template <IndexLike... Numbers>
    requires(sizeof...(Numbers) == N || (Partial && sizeof...(Numbers) < N))
  Corner(Numbers... numbers) : values{{to_bound(numbers)...}} {}

  Corner(const InnerList<N>& list) : values(list.values) {}

  template <class T, std::size_t M>
    requires(M == N || (Partial && M < N))
  Corner(const Array<T, M>& numbers) {
    for (std::size_t r = 0; r != M; ++r) values[r] = to_bound(numbers[r]);
  }
  template <class T, std::size_t M>
    requires(M == N || (Partial && M < N))
  Corner(const T (&numbers)[M]) : Corner(cohort::to_array(numbers)) {}
};

}  // namespace detail

/// The points from `lower` up to `upper`, which is excluded in each dimension. `Properties` must
/// include a Rank. Tile sizes are a hint for locality; 0 leaves the choice to Cohort.
template <class... Properties>
class MDRangePolicy : public detail::PolicyBase<MDRangePolicy<Properties...>, Properties...> {
  using Base = detail::PolicyBase<MDRangePolicy, Properties...>;

 public:
  using typename Base::execution_space;
  using typename Base::index_type;
  // Deducing template arguments instantiates this class without any.
  using iteration_pattern = detail::Find<detail::is_iteration_pattern, Rank<1>, Properties...>;

  static constexpr int rank = iteration_pattern::rank;
  static_assert(rank <= 6, "An MDRangePolicy has at most 6 dimensions");
  static constexpr bool impl_left_is_fastest =
      detail::left_is_fastest<iteration_pattern, execution_space>;
  static constexpr Iterate inner_direction = impl_left_is_fastest ? Iterate::Left : Iterate::Right;
  static constexpr Iterate outer_direction = iteration_pattern::outer_direction == Iterate::Default
                                                 ? inner_direction
                                                 : iteration_pattern::outer_direction;

  using member_type = index_type;
  using array_index_type = std::int64_t;
  using point_type = Array<array_index_type, rank>;
  using tile_type = Array<array_index_type, rank>;

  // Public under these names because programs written for Kokkos read them.
  point_type m_lower = {};
  point_type m_upper = {};
  tile_type m_tile = {};

  MDRangePolicy() = default;

  /// With a device space, the corner {0, 0} also converts to an instance on a null stream. This
  /// constructor is a template so that overload resolution then prefers the next one.
  template <class = void>
  MDRangePolicy(const execution_space& space, const detail::Corner<rank>& lower,
                const detail::Corner<rank>& upper, const detail::Corner<rank, true>& tile = {})
      : Base(space), m_lower(lower.values), m_upper(upper.values), m_tile(tile.values) {
    static_assert(!std::is_void_v<typename Base::iteration_pattern>,
                  "An MDRangePolicy needs its rank, as in MDRangePolicy<Rank<2>>");
    for (int r = 0; r != rank; ++r) {
      axes_[r] = detail::axis_between(m_lower[r], m_upper[r]);
      if constexpr (Base::impl_index_type_given) detail::require_fit<index_type>(axes_[r]);
      if (m_tile[r] < 0) detail::fail("MDRangePolicy: a tile size is negative. Use 0 for any.");
    }
    points_ = detail::count_points(axes_, rank);
  }
  MDRangePolicy(const detail::Corner<rank>& lower, const detail::Corner<rank>& upper,
                const detail::Corner<rank, true>& tile = {})
      : MDRangePolicy(execution_space(), lower, upper, tile) {}

  template <class... Others>
  MDRangePolicy(const MDRangePolicy<Others...>& other)
      : MDRangePolicy(other.space(), other.m_lower, other.m_upper, other.m_tile) {}

  /// As much of one row as a tile can hold.
  tile_type tile_size_recommended() const {
    tile_type tile;
    for (auto& size : tile) size = 1;
    const int fastest = impl_left_is_fastest ? 0 : rank - 1;
    const std::int64_t row = axes_[fastest].extent;
    if (row > 1) tile[fastest] = row < max_total_tile_size() ? row : max_total_tile_size();
    return tile;
  }
  int max_total_tile_size() const { return execution_space::runs_on_host ? INT32_MAX : 512; }

  COHORT_FUNCTION const detail::Axis* impl_axes() const { return axes_; }
  COHORT_FUNCTION std::uint64_t impl_points() const { return points_; }

 private:
  detail::Axis axes_[rank];
  std::uint64_t points_ = 0;
};

#define COHORT_DEDUCE_RANK(corners, ...)                                                        \
  template <class L, class U, std::size_t N __VA_ARGS__>                                        \
  MDRangePolicy(COHORT_UNWRAP corners) -> MDRangePolicy<Rank<N>>;                               \
  template <class L, class U, std::size_t N __VA_ARGS__>                                        \
  MDRangePolicy(const DefaultExecutionSpace&, COHORT_UNWRAP corners) -> MDRangePolicy<Rank<N>>; \
  template <ExecutionSpace S, class L, class U, std::size_t N __VA_ARGS__>                      \
    requires(!std::is_same_v<S, DefaultExecutionSpace>)                                         \
  MDRangePolicy(const S&, COHORT_UNWRAP corners) -> MDRangePolicy<S, Rank<N>>;

COHORT_DEDUCE_RANK((const L (&)[N], const U (&)[N]), )
COHORT_DEDUCE_RANK((const L (&)[N], const U (&)[N], const T (&)[M]), , class T, std::size_t M)
COHORT_DEDUCE_RANK((const Array<L, N>&, const Array<U, N>&, const Tile&...), , class... Tile)
#undef COHORT_DEDUCE_RANK

}  // namespace cohort
