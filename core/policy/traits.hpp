// What a policy's template arguments mean.
#pragma once

#include <cohort/core/find_type.hpp>
#include <cohort/core/type_traits.hpp>

#include <type_traits>

namespace cohort {

/// Each thread gets one contiguous share of the work.
struct Static {};
/// Threads take smaller shares as they become free.
struct Dynamic {};

template <class Kind>
struct Schedule {
  static_assert(std::is_same_v<Kind, Static> || std::is_same_v<Kind, Dynamic>,
                "A Schedule is Static or Dynamic");
  using schedule_type = Schedule;
  using type = Kind;
};

template <class T>
struct IndexType {
  static_assert(std::is_integral_v<T>, "An IndexType is an integer type");
  using index_type = IndexType;
  using type = T;
};

/// The largest block that a GPU kernel is compiled for, and how many should fit a multiprocessor.
template <unsigned MaxThreads = 0, unsigned MinBlocks = 0>
struct LaunchBounds {
  using launch_bounds = LaunchBounds;
  static constexpr unsigned maxTperB = MaxThreads;
  static constexpr unsigned minBperSM = MinBlocks;
};

/// Which index of a multidimensional range runs fastest.
enum class Iterate { Default, Left, Right };

template <unsigned N, Iterate Outer = Iterate::Default, Iterate Inner = Iterate::Default>
struct Rank {
  static_assert(N >= 1 && N <= 8, "A Rank is between 1 and 8");
  using iteration_pattern = Rank;
  static constexpr int rank = N;
  static constexpr Iterate outer_direction = Outer;
  static constexpr Iterate inner_direction = Inner;
};

/// The fewest iterations that the dynamic schedule hands out at once.
struct ChunkSize {
  int value;
  ChunkSize(int size) : value(size) {}
};

/// Hints about a kernel's size. Cohort measures kernels instead, so they change nothing.
struct WorkItemProperty {
  template <unsigned long Flags>
  struct Hint {
    using work_item_property = Hint;
    static constexpr unsigned long value = Flags;

    template <unsigned long Others>
    constexpr Hint<Flags | Others> operator|(Hint<Others> /*other*/) const {
      return {};
    }
    template <unsigned long Others>
    constexpr Hint<Flags & Others> operator&(Hint<Others> /*other*/) const {
      return {};
    }
    template <unsigned long Others>
    constexpr bool operator==(Hint<Others> /*other*/) const {
      return Flags == Others;
    }
  };
  using None_t = Hint<0>;
  using HintLightWeight_t = Hint<1>;
  using HintHeavyWeight_t = Hint<2>;
  using HintRegular_t = Hint<4>;
  using HintIrregular_t = Hint<8>;
  static constexpr None_t None = {};
  static constexpr HintLightWeight_t HintLightWeight = {};
  static constexpr HintHeavyWeight_t HintHeavyWeight = {};
  static constexpr HintRegular_t HintRegular = {};
  static constexpr HintIrregular_t HintIrregular = {};
};

template <ExecutionPolicy Policy, unsigned long Flags>
Policy require(const Policy& policy, WorkItemProperty::Hint<Flags> /*hint*/) {
  return policy;
}

namespace detail {

#define COHORT_SELF_NAMED(trait, member)             \
  template <class T>                                 \
      struct trait : std::bool_constant < requires { \
    requires std::same_as<T, typename T::member>;    \
  }>{};

COHORT_SELF_NAMED(is_schedule, schedule_type)
COHORT_SELF_NAMED(is_index_type, index_type)
COHORT_SELF_NAMED(is_launch_bounds, launch_bounds)
COHORT_SELF_NAMED(is_iteration_pattern, iteration_pattern)
COHORT_SELF_NAMED(is_hint, work_item_property)
COHORT_SELF_NAMED(is_ignored_property, ignored_property)
#undef COHORT_SELF_NAMED

template <class T>
struct is_work_tag
    : std::bool_constant<std::is_class_v<T> && !ExecutionSpace<T> && !is_schedule<T>::value &&
                         !is_index_type<T>::value && !is_launch_bounds<T>::value &&
                         !is_iteration_pattern<T>::value && !is_hint<T>::value &&
                         !is_ignored_property<T>::value> {};

/// The member types of a policy with these template arguments, which may come in any order.
template <class... Properties>
struct PolicyTraits {
  static_assert((is_work_tag<Properties>::value + ... + 0) <= 1,
                "A policy takes one work tag at most, beside a space, Schedule, IndexType, Rank "
                "and LaunchBounds");

  using execution_space = Find<is_execution_space, DefaultExecutionSpace, Properties...>;
  using schedule_type = Find<is_schedule, Schedule<Static>, Properties...>;
  using launch_bounds = Find<is_launch_bounds, LaunchBounds<>, Properties...>;
  using iteration_pattern = Find<is_iteration_pattern, void, Properties...>;
  using work_item_property = Find<is_hint, WorkItemProperty::None_t, Properties...>;
  using work_tag = Find<is_work_tag, void, Properties...>;
  using index_type = typename Find<
      is_index_type,
      IndexType<Find<std::is_integral, typename execution_space::size_type, Properties...>>,
      Properties...>::type;

  static constexpr bool impl_index_type_given =
      ((is_index_type<Properties>::value || std::is_integral_v<Properties>) || ...);
  static constexpr bool impl_is_dynamic = std::is_same_v<typename schedule_type::type, Dynamic>;
};

}  // namespace detail
}  // namespace cohort
