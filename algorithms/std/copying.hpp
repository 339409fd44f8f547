// Algorithms that write every element of a range.
#pragma once

#include <cohort/algorithms/std/forms.hpp>
#include <cohort/algorithms/std/primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

template <class Predicate, class T>
struct Substitute {
  Predicate predicate;
  T replacement;
  template <class U>
  COHORT_FUNCTION U operator()(const U& value) const {
    return predicate(value) ? static_cast<U>(replacement) : value;
  }
};

template <class Predicate, class T>
struct Overwrite {
  Predicate predicate;
  T replacement;
  template <class Element>
  COHORT_FUNCTION void operator()(Element&& element) const {
    if (predicate(element)) element = replacement;
  }
};

template <class A, class B>
COHORT_FUNCTION bool overlap(const A& a, const B& b, Position n) {
  const auto at = [](const auto& it, Position i) {
    return reinterpret_cast<std::uintptr_t>(it.address(i));
  };
  if (n == 0 || at(a, 0) > at(b, n - 1) || at(b, 0) > at(a, n - 1)) return false;
  // Two columns of a matrix interleave without meeting.
  const std::uintptr_t step = at(a, 1) - at(a, 0);
  const std::uintptr_t apart = at(a, 0) < at(b, 0) ? at(b, 0) - at(a, 0) : at(a, 0) - at(b, 0);
  return step == 0 || step != at(b, 1) - at(b, 0) || apart % step == 0;
}

/// Stores take(element) for each element. The ranges may overlap as the standard allows: with `out`
/// to the left, or to the right when going `backward`.
template <bool backward, class W, class It, class Out, class Take>
COHORT_FUNCTION void transfer(const W& where, It first, It last, Out out, Take take) {
  const Position n = detail::checked(where, out, detail::length(where, first, last));
  if constexpr (std::is_same_v<ElementOf<It>, ElementOf<Out>>) {
    if (detail::overlap(first, out, n)) {
      if constexpr (backward) {
        detail::compact(where, n, Everything{true}, detail::mapped(take, Reversed<It>{last}),
                        Reversed<Out>{out + n});
      } else {
        detail::compact(where, n, Everything{true}, detail::mapped(take, first), out);
      }
      return;
    }
  }
  detail::store_all(where, n, detail::mapped(take, first), out);
}

template <class Size>
COHORT_FUNCTION Position at_least_zero(Size n) {
  return n > 0 ? static_cast<Position>(n) : 0;
}

}  // namespace detail

template <detail::Where W, detail::Iterator It, class Function>
COHORT_FUNCTION Function for_each(const W& where, It first, It last, Function function) {
  detail::visit_all(where, detail::length(where, first, last), detail::mapped(function, first));
  return function;
}
COHORT_RANGE_FORMS(for_each)

template <detail::Where W, detail::Iterator It, class Size, class Function>
COHORT_FUNCTION It for_each_n(const W& where, It first, Size n, Function function) {
  const It last = first + detail::at_least_zero(n);
  cohort::for_each(where, first, last, function);
  return last;
}
COHORT_VIEW_FORM(for_each_n, cohort::begin(view))
COHORT_LABELLED_FORM(for_each_n)

template <detail::Where W, detail::Iterator Out, class Size, class T>
COHORT_FUNCTION Out fill_n(const W& where, Out out, Size n, const T& value) {
  return detail::store_all(where, detail::at_least_zero(n), detail::Constant<T>{value}, out);
}
COHORT_VIEW_FORM(fill_n, cohort::begin(view))
COHORT_LABELLED_FORM(fill_n)

template <detail::Where W, detail::Iterator It, class T>
COHORT_FUNCTION void fill(const W& where, It first, It last, const T& value) {
  cohort::fill_n(where, first, detail::length(where, first, last), value);
}
COHORT_RANGE_FORMS(fill)

template <detail::Where W, detail::Iterator Out, class Size, class Generator>
COHORT_FUNCTION Out generate_n(const W& where, Out out, Size n, Generator generator) {
  return detail::store_all(where, detail::at_least_zero(n), detail::Generated<Generator>{generator},
                           out);
}
COHORT_VIEW_FORM(generate_n, cohort::begin(view))
COHORT_LABELLED_FORM(generate_n)

template <detail::Where W, detail::Iterator It, class Generator>
COHORT_FUNCTION void generate(const W& where, It first, It last, Generator generator) {
  cohort::generate_n(where, first, detail::length(where, first, last), generator);
}
COHORT_RANGE_FORMS(generate)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Function>
COHORT_FUNCTION Out transform(const W& where, It first, It last, Out out, Function function) {
  return detail::store_all(where, detail::length(where, first, last),
                           detail::mapped(function, first), out);
}
template <detail::Where W, detail::Iterator It, detail::Iterator It2, detail::Iterator Out,
          class Function>
COHORT_FUNCTION Out transform(const W& where, It first, It last, It2 first2, Out out,
                              Function function) {
  const detail::Position n = detail::checked(where, first2, detail::length(where, first, last));
  return detail::store_all(where, n, detail::mapped(function, first, first2), out);
}
template <detail::Where W, detail::RankOneView A, detail::RankOneView B, detail::RankOneView To,
          class Function>
COHORT_FUNCTION auto transform(const W& where, const A& a, const B& b, const To& to,
                               Function function) {
  return cohort::transform(where, cohort::begin(a), cohort::end(a), cohort::begin(b),
                           cohort::begin(to), function);
}
COHORT_RANGE_TO_FORMS(transform)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out copy(const W& where, It first, It last, Out out) {
  detail::transfer<false>(where, first, last, out, detail::Unchanged{});
  return out + (last - first);
}
COHORT_RANGE_TO_FORMS(copy)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out move(const W& where, It first, It last, Out out) {
  detail::transfer<false>(where, first, last, out, detail::Move{});
  return out + (last - first);
}
COHORT_RANGE_TO_FORMS(move)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out copy_backward(const W& where, It first, It last, Out out_last) {
  detail::transfer<true>(where, first, last, out_last - (last - first), detail::Unchanged{});
  return out_last - (last - first);
}
COHORT_TWO_VIEW_FORM(copy_backward, cohort::end(other))
COHORT_LABELLED_FORM(copy_backward)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out move_backward(const W& where, It first, It last, Out out_last) {
  detail::transfer<true>(where, first, last, out_last - (last - first), detail::Move{});
  return out_last - (last - first);
}
COHORT_TWO_VIEW_FORM(move_backward, cohort::end(other))
COHORT_LABELLED_FORM(move_backward)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Size>
COHORT_FUNCTION Out copy_n(const W& where, It first, Size n, Out out) {
  return cohort::copy(where, first, first + detail::at_least_zero(n), out);
}
template <detail::Where W, detail::RankOneView From, class Size, detail::RankOneView To>
COHORT_FUNCTION auto copy_n(const W& where, const From& from, Size n, const To& to) {
  return cohort::copy_n(where, cohort::begin(from), n, cohort::begin(to));
}
COHORT_LABELLED_FORM(copy_n)

template <detail::Where W, detail::Iterator It>
COHORT_FUNCTION It shift_left(const W& where, It first, It last, detail::Position n) {
  if (n <= 0) return last;
  return n < detail::length(where, first, last) ? cohort::move(where, first + n, last, first)
                                                : first;
}
COHORT_RANGE_FORMS(shift_left)

template <detail::Where W, detail::Iterator It>
COHORT_FUNCTION It shift_right(const W& where, It first, It last, detail::Position n) {
  if (n <= 0) return first;
  return n < detail::length(where, first, last)
             ? cohort::move_backward(where, first, last - n, last)
             : last;
}
COHORT_RANGE_FORMS(shift_right)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Predicate, class T>
COHORT_FUNCTION Out replace_copy_if(const W& where, It first, It last, Out out, Predicate predicate,
                                    const T& replacement) {
  return cohort::transform(where, first, last, out,
                           detail::Substitute<Predicate, T>{predicate, replacement});
}
COHORT_RANGE_TO_FORMS(replace_copy_if)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class T>
COHORT_FUNCTION Out replace_copy(const W& where, It first, It last, Out out, const T& old,
                                 const T& replacement) {
  return cohort::replace_copy_if(where, first, last, out, detail::EqualTo<T>{old}, replacement);
}
COHORT_RANGE_TO_FORMS(replace_copy)

template <detail::Where W, detail::Iterator It, class Predicate, class T>
COHORT_FUNCTION void replace_if(const W& where, It first, It last, Predicate predicate,
                                const T& replacement) {
  detail::visit_all(where, detail::length(where, first, last),
                    detail::mapped(detail::Overwrite<Predicate, T>{predicate, replacement}, first));
}
COHORT_RANGE_FORMS(replace_if)

template <detail::Where W, detail::Iterator It, class T>
COHORT_FUNCTION void replace(const W& where, It first, It last, const T& old,
                             const T& replacement) {
  cohort::replace_if(where, first, last, detail::EqualTo<T>{old}, replacement);
}
COHORT_RANGE_FORMS(replace)

template <detail::Where W, detail::Iterator It, detail::Iterator It2>
COHORT_FUNCTION It2 swap_ranges(const W& where, It first, It last, It2 first2) {
  const detail::Position n = detail::checked(where, first2, detail::length(where, first, last));
  detail::visit_all(where, n, detail::mapped(detail::Swap{}, first, first2));
  return first2 + n;
}
COHORT_RANGE_TO_FORMS(swap_ranges)

/// Swaps two elements on the execution space of their memory.
template <detail::Iterator It, detail::Iterator It2>
void iter_swap(It a, It2 b) {
  using Memory = typename It::memory_space;
  const int gpu = detail::gpu_at<Memory>(a.address());
  cohort::swap_ranges(detail::instance_on<typename Memory::execution_space>(gpu), a, a + 1, b);
}

template <detail::Where W, detail::Iterator It>
COHORT_FUNCTION void reverse(const W& where, It first, It last) {
  detail::visit_all(where, detail::length(where, first, last) / 2,
                    detail::mapped(detail::Swap{}, first, detail::Reversed<It>{last}));
}
COHORT_RANGE_FORMS(reverse)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out reverse_copy(const W& where, It first, It last, Out out) {
  return detail::store_all(where, detail::length(where, first, last), detail::Reversed<It>{last},
                           out);
}
COHORT_RANGE_TO_FORMS(reverse_copy)

/// By three reversals, which need no second array.
template <detail::Where W, detail::Iterator It>
COHORT_FUNCTION It rotate(const W& where, It first, It middle, It last) {
  detail::length(where, middle, last);
  cohort::reverse(where, first, middle);
  cohort::reverse(where, middle, last);
  cohort::reverse(where, first, last);
  return first + (last - middle);
}
template <detail::Where W, detail::RankOneView V>
COHORT_FUNCTION auto rotate(const W& where, const V& view, detail::Position middle) {
  return cohort::rotate(where, cohort::begin(view), cohort::begin(view) + middle,
                        cohort::end(view));
}
COHORT_LABELLED_FORM(rotate)

template <detail::Where W, detail::Iterator It, detail::Iterator Out>
COHORT_FUNCTION Out rotate_copy(const W& where, It first, It middle, It last, Out out) {
  const Out rest = detail::store_all(where, detail::length(where, middle, last), middle, out);
  return detail::store_all(where, detail::length(where, first, middle), first, rest);
}
template <detail::Where W, detail::RankOneView From, detail::RankOneView To>
COHORT_FUNCTION auto rotate_copy(const W& where, const From& from, detail::Position middle,
                                 const To& to) {
  return cohort::rotate_copy(where, cohort::begin(from), cohort::begin(from) + middle,
                             cohort::end(from), cohort::begin(to));
}
COHORT_LABELLED_FORM(rotate_copy)

}  // namespace cohort
