// An adapter gives every form of reduction (a variable, a View, a reducer, an array or several
// results) the one interface below, which is all that the engines use. A value is count()
// consecutive elements of value_type, passed as a pointer to the first.
//
//   init(functor, value)                    constructs the identity in raw memory
//   start_term(functor, term, current)      the same, or a copy if joining that changes nothing
//   join(functor, into, from)               `from` stands for later indices than `into`
//   apply(functor, value, indices...)       calls the kernel of a reduction
//   apply_scan(functor, value, index, final)
//   finish(functor, value)                  calls final(), once, on the total
//   each_result(value, visit)               visit(to, from, count, std::type_identity<Memory>) for
//                                           each place in `Memory` that receives part of the total
//   blocks()                                whether the caller reads the results without a fence
//   joins_by_functor                        if not, join() ignores its functor
//   tests_for_nan                           whether join() does, as those of Min and Max do
//   grouping, is_array, arguments           the last is the kernel's parameters after the indices
#pragma once

#include <cohort/core/patterns/invoke.hpp>
#include <cohort/core/patterns/reducers.hpp>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// Calls `rules.name(...)`, with the work tag in front if it takes one, and tells whether that
/// function exists. A function of that name which takes its value by copy could not change it, so
/// it does not count.
#define COHORT_OPTIONAL_RULE(name)                                                             \
  template <class Rules, class Value, class... Args>                                           \
  concept takes_##name = requires(const Rules& rules, Value value, Args... args) {             \
    rules.name(value, args...);                                                                \
  } && (std::is_pointer_v<Value> || !requires(const Rules& rules, Value value, Args... args) { \
                           rules.name(std::move(value), args...);                              \
                         });                                                                   \
  template <class Rules, class Tag, class... Args>                                             \
  concept takes_tagged_##name =                                                                \
      requires(const Rules& rules, Args... args) { rules.name(Tag(), args...); };              \
  template <class Rules, class Tag, class Value, class... Args>                                \
  concept has_##name =                                                                         \
      takes_tagged_##name<Rules, Tag, Value, Args...> || takes_##name<Rules, Value, Args...>;  \
  template <class Tag, class Rules, class... Args>                                             \
  COHORT_FORCEINLINE_FUNCTION void call_##name(const Rules& rules, Args&&... args) {           \
    if constexpr (takes_tagged_##name<Rules, Tag, Args...>) {                                  \
      rules.name(Tag(), args...);                                                              \
    } else {                                                                                   \
      rules.name(args...);                                                                     \
    }                                                                                          \
  }

COHORT_OPTIONAL_RULE(init)
COHORT_OPTIONAL_RULE(join)
COHORT_OPTIONAL_RULE(final)
#undef COHORT_OPTIONAL_RULE

template <class Source>
inline constexpr bool is_sum_reducer = false;
template <class Scalar, class Space>
inline constexpr bool is_sum_reducer<Sum<Scalar, Space>> = true;

/// Says that init, join and final are those of the kernel's own functor, as far as it has them.
template <class Functor>
struct RulesOfFunctor {};

template <class Source>
struct RulesFrom : std::type_identity<Source> {};
template <class Functor>
struct RulesFrom<RulesOfFunctor<Functor>> : std::type_identity<Functor> {};

/// A reduction with one result, of type `Value` or, for `Value` = T[], an array. `Source` is a
/// reducer, RulesOfFunctor or Absent. Without rules, values start as T() and are added.
template <class Tag, class Source, class Value, class Memory>
class Reduction {
  using Rules = typename RulesFrom<Source>::type;

 public:
  using value_type = std::remove_extent_t<Value>;
  static constexpr bool is_array = std::is_unbounded_array_v<Value>;

 private:
  using Argument = std::conditional_t<is_array, value_type*, value_type&>;
  using ConstArgument = std::conditional_t<is_array, const value_type*, const value_type&>;
  static constexpr bool custom_init = has_init<Rules, Tag, Argument>;
  static constexpr bool custom_join = has_join<Rules, Tag, Argument, ConstArgument>;

  static constexpr Grouping find_grouping() {
    if constexpr (requires {
                    requires std::is_same_v<Source, typename Source::reducer>;
                    Source::impl_grouping;
                  }) {
      return Source::impl_grouping;
    } else if constexpr (custom_init || custom_join ||
                         (is_array && !std::is_integral_v<value_type>)) {
      return Grouping::ordered;
    } else {
      return arithmetic_grouping<value_type>;
    }
  }

 public:
  using arguments = TypeList<Argument>;
  using scan_arguments = TypeList<Argument, bool>;
  static constexpr Grouping grouping = find_grouping();
  static constexpr bool joins_by_functor = custom_join && !std::is_same_v<Source, Rules>;
  static constexpr bool tests_for_nan = requires { requires Source::impl_keeps_nan; };
  static constexpr bool is_sum =
      !is_array && ((!custom_init && !custom_join) || is_sum_reducer<Source>);

  /// `owner` keeps `result` alive; a null `result` drops the total.
  COHORT_FORCEINLINE_FUNCTION Reduction(const Source& source, value_type* result, bool blocks,
                                        std::size_t count = 1, const Tracker& owner = {})
      : source_(source), result_(result), count_(count), blocks_(blocks), owner_(owner) {}

  COHORT_FORCEINLINE_FUNCTION std::size_t count() const { return is_array ? count_ : 1; }
  COHORT_FUNCTION bool blocks() const { return blocks_; }

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void init([[maybe_unused]] const Functor& functor,
                                        value_type* value) const {
    for (std::size_t k = 0; k != count(); ++k) ::new (value + k) value_type();
    if constexpr (custom_init) call_init<Tag>(rules(functor), argument(value));
  }

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void start_term([[maybe_unused]] const Functor& functor,
                                              value_type* term,
                                              [[maybe_unused]] const value_type* current) const {
    if constexpr (requires { Source::impl_is_idempotent; }) {
      *term = *current;
    } else {
      init(functor, term);
    }
  }

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void join([[maybe_unused]] const Functor& functor, value_type* into,
                                        const value_type* from) const {
    if constexpr (custom_join) {
      call_join<Tag>(rules(functor), argument(into), argument(from));
    } else {
      static_assert(
          requires { *into += *from; },
          "This reduction's value has no operator+=: add one, give the functor a join(), "
          "or pass a reducer");
      for (std::size_t k = 0; k != count(); ++k) into[k] += from[k];
    }
  }

  template <class Functor, class... Indices>
  COHORT_FORCEINLINE_FUNCTION void apply(const Functor& functor, value_type* value,
                                         Indices&&... indices) const {
    detail::invoke<Tag>(functor, indices..., argument(value));
  }

  template <class Functor, class Index>
  COHORT_FORCEINLINE_FUNCTION void apply_scan(const Functor& functor, value_type* value,
                                              Index index, bool is_final) const {
    detail::invoke<Tag>(functor, index, argument(value), is_final);
  }

  template <class Functor>
  COHORT_FUNCTION void finish([[maybe_unused]] const Functor& functor,
                              [[maybe_unused]] value_type* value) const {
    if constexpr (has_final<Rules, Tag, Argument>) call_final<Tag>(rules(functor), argument(value));
  }

  template <class Visit>
  COHORT_FORCEINLINE_FUNCTION void each_result(const value_type* value, const Visit& visit) const {
    if (result_ == nullptr) return;
    // A variable is on the host, whatever space its reducer names.
    if (std::is_same_v<Memory, HostSpace> || blocks_) {
      visit(result_, value, count(), std::type_identity<HostSpace>());
    } else {
      visit(result_, value, count(), std::type_identity<Memory>());
    }
  }

 private:
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION const Rules& rules([[maybe_unused]] const Functor& functor) const {
    if constexpr (std::is_same_v<Source, Rules>) {
      return source_;
    } else {
      return functor;
    }
  }

  template <class T>
  COHORT_FORCEINLINE_FUNCTION static std::conditional_t<is_array, T*, T&> argument(T* value) {
    if constexpr (is_array) {
      return value;
    } else {
      return *value;
    }
  }

  Source source_;
  value_type* result_;
  std::size_t count_;
  bool blocks_;
  Tracker owner_;
};

template <std::size_t I, class T>
struct Field {
  T field;
};

/// A tuple that is an aggregate, and trivial if its members are.
template <class Indices, class... Types>
struct Fields;
template <std::size_t... I, class... Types>
struct Fields<std::index_sequence<I...>, Types...> : Field<I, Types>... {};

template <std::size_t I, class T>
COHORT_FORCEINLINE_FUNCTION T& field(Field<I, T>& fields) {
  return fields.field;
}
template <std::size_t I, class T>
COHORT_FORCEINLINE_FUNCTION const T& field(const Field<I, T>& fields) {
  return fields.field;
}

/// Several reductions of single values in one pass.
template <class Tag, class Indices, class... Parts>
struct CombinedReduction;

template <class Tag, std::size_t... I, class... Parts>
struct CombinedReduction<Tag, std::index_sequence<I...>, Parts...> {
  static_assert((!Parts::is_array && ...), "An array reduction must be a kernel's only result");

  using value_type = Fields<std::index_sequence<I...>, typename Parts::value_type...>;
  using arguments = TypeList<typename Parts::value_type&...>;
  static constexpr bool is_array = false;
  static constexpr bool joins_by_functor = false;
  static constexpr bool tests_for_nan = (Parts::tests_for_nan || ...);
  static constexpr Grouping grouping =
      ((Parts::grouping == Grouping::exact) && ...)                             ? Grouping::exact
      : ((Parts::grouping == Grouping::ordered) || ...) || is_bulky<value_type> ? Grouping::ordered
                                                                                : Grouping::lanes;

  Fields<std::index_sequence<I...>, Parts...> parts;

  COHORT_FUNCTION static constexpr std::size_t count() { return 1; }
  COHORT_FUNCTION bool blocks() const { return (field<I>(parts).blocks() || ...); }

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void init(const Functor& functor, value_type* value) const {
    (field<I>(parts).init(functor, &field<I>(*value)), ...);
  }
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void start_term(const Functor& functor, value_type* term,
                                              const value_type* current) const {
    (field<I>(parts).start_term(functor, &field<I>(*term), &field<I>(*current)), ...);
  }
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void join(const Functor& functor, value_type* into,
                                        const value_type* from) const {
    (field<I>(parts).join(functor, &field<I>(*into), &field<I>(*from)), ...);
  }
  template <class Functor, class... Indices>
  COHORT_FORCEINLINE_FUNCTION void apply(const Functor& functor, value_type* value,
                                         Indices&&... indices) const {
    detail::invoke<Tag>(functor, indices..., field<I>(*value)...);
  }
  template <class Functor>
  COHORT_FUNCTION void finish(const Functor& functor, value_type* value) const {
    (field<I>(parts).finish(functor, &field<I>(*value)), ...);
  }
  template <class Visit>
  COHORT_FORCEINLINE_FUNCTION void each_result(const value_type* value, const Visit& visit) const {
    (field<I>(parts).each_result(&field<I>(*value), visit), ...);
  }
};

/// Called with indices, this adds the kernel's term for them to `value`.
template <class Adapter, class Functor>
struct Accumulate {
  const Adapter& reduction;
  const Functor& functor;
  typename Adapter::value_type* value;

  template <class... Indices>
  COHORT_FORCEINLINE_FUNCTION void operator()(Indices&&... indices) const {
    reduction.apply(functor, value, indices...);
  }
};

/// A visitor for each_result that stores the results directly. The caller must be able to reach
/// their memory.
struct StoreResult {
  template <class T, class Memory>
  COHORT_FORCEINLINE_FUNCTION void operator()(T* to, const T* from, std::size_t count,
                                              Memory /*memory*/) const {
    for (std::size_t k = 0; k != count; ++k) to[k] = from[k];
  }
};

}  // namespace cohort::detail
