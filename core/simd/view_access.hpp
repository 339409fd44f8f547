// What indexing a View with a simd_index, or with packs of integers, does.
//
// Every element is reached through the View's own operator() for numbers. So layouts, offsets,
// bounds checks and the emulator's checks need no code here.
#pragma once

#include <cohort/core/patterns/reduction.hpp>
#include <cohort/core/simd/index.hpp>
#include <cohort/core/simd/memory.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// Without optimisation, each inlined access would keep stack of its own, more than an AMD GPU has.
#ifdef __OPTIMIZE__
#define COHORT_ACCESS_FUNCTION COHORT_FORCEINLINE_FUNCTION
#else
#define COHORT_ACCESS_FUNCTION COHORT_FUNCTION
#endif

namespace cohort {
namespace detail::packs {

template <class T>
inline constexpr bool is_index = false;
template <class T, class Abi>
inline constexpr bool is_index<basic_simd_index<T, Abi>> = true;

/// An index as Elements keeps it: what another View returned becomes a plain pack.
template <class Index>
struct Kept : std::type_identity<Index> {};
template <PackLike Index>
  requires(!is_index<Index>)
struct Kept<Index> : std::type_identity<Common<Index>> {};

template <class Index>
COHORT_FORCEINLINE_FUNCTION auto index_in_lane(const Index& index, [[maybe_unused]] int lane) {
  if constexpr (PackLike<Index>) {
    static_assert(std::is_integral_v<typename Index::value_type>,
                  "A View's index is a number, a simd_index or a pack of integers");
    return index[lane];
  } else {
    return index;
  }
}

template <class View, class Ranks, class... Indices>
class Elements;

/// The element of a View that each lane stands for.
template <class View, std::size_t... R, class... Indices>
class Elements<View, std::index_sequence<R...>, Indices...> {
  using Element = typename View::non_const_value_type;
  using Abi = typename AbiOf<Indices...>::type;
  static_assert((std::is_same_v<typename AbiOf<Indices, basic_simd<int, Abi>>::type, Abi> && ...),
                "The packs that index a View must have the same number of lanes");
  static_assert(std::is_arithmetic_v<Element>, "Only a View of numbers can be indexed by packs");

 public:
  /// Narrow integers are promoted, as in any expression.
  using Pack = basic_simd<decltype(+Element()), Abi>;
  using Mask = typename Pack::mask_type;
  static constexpr bool are_atomic = View::memory_traits::is_atomic;
  static constexpr bool are_const = std::is_const_v<typename View::value_type>;
  /// Whether a simd_index says which lanes are idle.
  static constexpr bool know_idle_lanes = (is_index<Indices> || ...);

  COHORT_FORCEINLINE_FUNCTION explicit Elements(const View& view, const Indices&... indices)
      : view_(view), indices_{{indices}...} {}

  COHORT_ACCESS_FUNCTION decltype(auto) operator[](int lane) const {
    return view_(packs::index_in_lane(field<R>(indices_), lane)...);
  }

  COHORT_ACCESS_FUNCTION Pack load() const {
    if constexpr (always_adjacent) {
      return load_adjacent();
    } else {
      if constexpr (may_be_adjacent) {
        if (are_adjacent()) return load_adjacent();
      }
      return Pack([&](int lane) COHORT_INLINE_LAMBDA -> Element { return (*this)[lane]; });
    }
  }

  /// Only after load(), which has checked the indices.
  COHORT_ACCESS_FUNCTION void store(const Pack& values) const {
    if constexpr (may_be_adjacent) {
      if (are_adjacent() && index().impl_is_full()) return values.copy_to(&(*this)[0]);
    }
    if constexpr (know_idle_lanes) {
      store(values, Mask(true));
    } else {
      packs::for_each_lane<Abi::lanes>(StoreLane{*this, values});
    }
  }

  COHORT_ACCESS_FUNCTION void store(const Pack& values, const Mask& mask) const {
    if constexpr (may_be_adjacent) {
      if (are_adjacent()) return cohort::simd_partial_store(values, &(*this)[0], mask && active());
    }
    if constexpr (!always_adjacent) each_in(mask, StoreLane{*this, values});
  }

  /// Calls `visit(lane)` for the lanes in `mask` that are not known to be idle.
  template <class Visit>
  COHORT_FORCEINLINE_FUNCTION void each_in(const Mask& mask, const Visit& visit) const {
    packs::for_each_lane_in<Abi::lanes>(packs::lane_bits((mask && active()).impl_storage), visit);
  }

 private:
  /// The last dimension that has a simd_index.
  static constexpr std::size_t position = [] {
    std::size_t found = 0;
    ((found = is_index<Indices> ? R : found), ...);
    return found;
  }();
  static constexpr bool may_be_adjacent =
      Abi::lanes > 1 && know_idle_lanes && (PackLike<Indices> + ...) == 1 &&
      std::is_same_v<Element, typename Pack::value_type>&& View::reference_type_is_lvalue_reference;
  static constexpr bool always_adjacent =
      may_be_adjacent &&
      ((std::is_same_v<typename View::array_layout, LayoutLeft> && position == 0) ||
       (std::is_same_v<typename View::array_layout, LayoutRight> && position + 1 == sizeof...(R)));

  COHORT_FORCEINLINE_FUNCTION const auto& index() const { return field<position>(indices_); }
  COHORT_FORCEINLINE_FUNCTION bool are_adjacent() const {
    return always_adjacent || view_.stride(+position) == 1;
  }

  COHORT_FORCEINLINE_FUNCTION Pack load_adjacent() const {
    const Element* const first = &(*this)[0];
    const Element* const last = &(*this)[Abi::lanes - 1];
    if (index().impl_is_full()) return Pack(first);
    return cohort::condition(active(), Pack(first, active()), *last);
  }

  struct StoreLane {
    const Elements& elements;
    const Pack& values;

    COHORT_FORCEINLINE_FUNCTION void operator()(int lane) const {
      elements[lane] = static_cast<Element>(values[lane]);
    }
  };

  COHORT_FORCEINLINE_FUNCTION Mask active() const {
    if constexpr (know_idle_lanes) {
      return index().template impl_mask<typename Pack::value_type>();
    } else {
      return Mask(true);
    }
  }

  const View& view_;
  Fields<std::index_sequence<R...>, Indices...> indices_;
};

#define COHORT_EACH_ASSIGNMENT(X) X(=) X(+=) X(-=) X(*=) X(/=) X(%=) X(&=) X(|=) X(^=) X(<<=) X(>>=)

/// What indexing a View that can be written gives. It is the pack that was there, so it serves in
/// any expression, and compilers drop that load if nothing uses it. Assigning to it stores.
template <class Elements>
class Reference : public Elements::Pack {
  using Pack = typename Elements::Pack;

 public:
  COHORT_FORCEINLINE_FUNCTION explicit Reference(const Elements& elements)
      : Pack(elements.load()), impl_elements(elements) {}
  Reference(const Reference&) = default;
  ~Reference() = default;

  // Only `view(i) = x` itself stores. After `auto y = view(i)`, `y = x` might mean either.
  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
#define COHORT_ASSIGNMENT(symbol)                                                            \
  template <class Value>                                                                     \
    requires Operands<Pack, Value>                                                           \
  COHORT_FORCEINLINE_FUNCTION Pack operator symbol(Value value)&& {                          \
    return assign([](auto&& to, const auto& from) COHORT_INLINE_LAMBDA { to symbol from; },  \
                  value);                                                                    \
  }                                                                                          \
  template <class Value>                                                                     \
  COHORT_FUNCTION void operator symbol(const Value& /*value*/)& {                            \
    static_assert(never<Value>,                                                              \
                  "This variable was declared `auto` from a View's elements. To change it, " \
                  "declare it as a simd<T>; to store, assign to view(i) itself");            \
  }
  COHORT_EACH_ASSIGNMENT(COHORT_ASSIGNMENT)
#undef COHORT_ASSIGNMENT
  COHORT_FORCEINLINE_FUNCTION Pack operator=(const Reference& other) && {
    return static_cast<Reference&&>(*this) = static_cast<const Pack&>(other);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  Elements impl_elements;

 private:
  template <class Update, class Value>
  COHORT_ACCESS_FUNCTION Pack assign(const Update& update, const Value& value) const {
    const Common<Pack, Value> operand(value);
    Common<Pack, Value> result(static_cast<const Pack&>(*this));
    update(result, operand);
    if constexpr (Elements::are_atomic) {
      static_assert(Elements::know_idle_lanes || never<Value>,
                    "At the end of a row, idle lanes would repeat this atomic update. Write "
                    "where(i.mask(), view(indices)) += value");
      impl_elements.each_in(typename Pack::mask_type(true), [&](int lane) COHORT_INLINE_LAMBDA {
        update(impl_elements[lane], operand[lane]);
      });
    } else {
      impl_elements.store(Pack(result));
    }
    return Pack(result);
  }
};

/// What where(mask, view(i)) gives. Assigning to it stores only the lanes in the mask.
template <class Elements>
class MaskedReference {
  using Pack = typename Elements::Pack;

 public:
  COHORT_FORCEINLINE_FUNCTION MaskedReference(const typename Elements::Mask& mask,
                                              const Reference<Elements>& target)
      : mask_(mask), target_(target) {}

  // The other lanes compute with 1, so that a mask can guard a division.
  // NOLINTBEGIN(misc-unconventional-assign-operator)
#define COHORT_ASSIGNMENT(symbol)                                                    \
  template <class Value>                                                             \
    requires Operands<Pack, Value>                                                   \
  COHORT_FORCEINLINE_FUNCTION void operator symbol(Value value) const {              \
    assign([](auto&& to, const auto& from) COHORT_INLINE_LAMBDA { to symbol from; }, \
           Common<Pack, Value>(cohort::condition(mask_, value, 1)));                 \
  }
  COHORT_EACH_ASSIGNMENT(COHORT_ASSIGNMENT)
#undef COHORT_ASSIGNMENT
  // NOLINTEND(misc-unconventional-assign-operator)

 private:
  template <class Update, class Operand>
  COHORT_ACCESS_FUNCTION void assign(const Update& update, const Operand& operand) const {
    const Elements& elements = target_.impl_elements;
    if constexpr (Elements::are_atomic) {
      elements.each_in(
          mask_, [&](int lane) COHORT_INLINE_LAMBDA { update(elements[lane], operand[lane]); });
    } else {
      Operand result(static_cast<const Pack&>(target_));
      update(result, operand);
      elements.store(Pack(result), mask_);
    }
  }

  typename Elements::Mask mask_;
  Reference<Elements> target_;
};
#undef COHORT_EACH_ASSIGNMENT
#undef COHORT_ACCESS_FUNCTION

}  // namespace detail::packs

template <class M, class Abi, class Elements>
COHORT_FORCEINLINE_FUNCTION detail::packs::MaskedReference<Elements> where(
    const basic_simd_mask<M, Abi>& mask, detail::packs::Reference<Elements>&& target) {
  return {mask, target};
}

/// A View's operator() calls this if any index is a pack or a simd_index.
template <class View, class... Indices>
COHORT_FORCEINLINE_FUNCTION auto impl_index_by_packs(const View& view, const Indices&... indices) {
  using Elements = detail::packs::Elements<View, std::index_sequence_for<Indices...>,
                                           typename detail::packs::Kept<Indices>::type...>;
  Elements elements(view, indices...);
  if constexpr (Elements::are_const) {
    return elements.load();
  } else {
    return detail::packs::Reference<Elements>(elements);
  }
}

}  // namespace cohort
