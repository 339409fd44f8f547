// Algorithms that find, count and compare.
#pragma once

#include <cohort/algorithms/std/forms.hpp>
#include <cohort/algorithms/std/primitives.hpp>

namespace cohort {
namespace detail {

template <class Pattern>
inline constexpr bool is_constant = false;
template <class T>
inline constexpr bool is_constant<Constant<T>> = true;

/// Whether the `count` > 0 elements from i match those of a pattern.
template <class Text, class Pattern, class Match>
struct MatchesAt {
  Text text;
  Pattern pattern;
  Position count;
  Match match;

  COHORT_FUNCTION bool may_hit(Position first) const {
    return detail::any_in_stretch(first, [&](Position i) { return match(text[i], pattern[0]); });
  }
  COHORT_FUNCTION bool operator[](Position i) const {
    // When the pattern repeats one value, its first occurrence cannot come just after a matching
    // element. Skipping such positions keeps the search linear.
    if (is_constant<Pattern> && i > 0 && match(text[i - 1], pattern[0])) return false;
    for (Position k = 0; k < count; ++k) {
      if (!match(text[i + k], pattern[k])) return false;
    }
    return true;
  }
};

/// Where the pattern first occurs in n elements, or n.
template <class W, class Text, class Pattern, class Match>
COHORT_FUNCTION Position first_match(const W& where, Position n, const Text& text, Position count,
                                     const Pattern& pattern, const Match& match) {
  if (count == 0) return 0;
  const Position starts = n - count + 1;
  const Position found = detail::first_true(
      where, 0, starts, MatchesAt<Text, Pattern, Match>{text, pattern, count, match});
  return found == starts ? n : found;
}

/// Whether element i matches any of the `count` in a set.
template <class Text, class Set, class Match>
struct MatchesAny {
  Text text;
  Set set;
  Position count;
  Match match;

  COHORT_FUNCTION bool may_hit(Position first) const {
    for (Position k = 0; k < count; ++k) {
      if (detail::any_in_stretch(first, [&](Position i) { return match(text[i], set[k]); }))
        return true;
    }
    return false;
  }
  COHORT_FUNCTION bool operator[](Position i) const {
    for (Position k = 0; k < count; ++k) {
      if (match(text[i], set[k])) return true;
    }
    return false;
  }
};

template <class Predicate>
struct OneIf {
  Predicate predicate;
  template <class T>
  COHORT_FUNCTION Position operator()(T&& value) const {
    return predicate(value) ? 1 : 0;
  }
};

}  // namespace detail

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION It find_if(const W& where, It first, It last, Predicate predicate) {
  return first + detail::first_true(where, 0, detail::length(where, first, last),
                                    detail::mapped(predicate, first));
}
COHORT_RANGE_FORMS(find_if)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION It find_if_not(const W& where, It first, It last, Predicate predicate) {
  return cohort::find_if(where, first, last, detail::Not<Predicate>{predicate});
}
COHORT_RANGE_FORMS(find_if_not)

template <detail::Where W, detail::Iterator It, class T>
COHORT_FUNCTION It find(const W& where, It first, It last, const T& value) {
  return cohort::find_if(where, first, last, detail::EqualTo<T>{value});
}
COHORT_RANGE_FORMS(find)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION bool any_of(const W& where, It first, It last, Predicate predicate) {
  return cohort::find_if(where, first, last, predicate) != last;
}
COHORT_RANGE_FORMS(any_of)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION bool none_of(const W& where, It first, It last, Predicate predicate) {
  return !cohort::any_of(where, first, last, predicate);
}
COHORT_RANGE_FORMS(none_of)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION bool all_of(const W& where, It first, It last, Predicate predicate) {
  return cohort::find_if_not(where, first, last, predicate) == last;
}
COHORT_RANGE_FORMS(all_of)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION detail::Position count_if(const W& where, It first, It last, Predicate predicate) {
  return detail::fold(where, detail::length(where, first, last),
                      detail::mapped(detail::OneIf<Predicate>{predicate}, first),
                      detail::Position{0}, detail::Plus{});
}
COHORT_RANGE_FORMS(count_if)

template <detail::Where W, detail::Iterator It, class T>
COHORT_FUNCTION detail::Position count(const W& where, It first, It last, const T& value) {
  return cohort::count_if(where, first, last, detail::EqualTo<T>{value});
}
COHORT_RANGE_FORMS(count)

template <detail::Where W, detail::Iterator It, class Match = detail::Equal>
COHORT_FUNCTION It adjacent_find(const W& where, It first, It last, Match match = {}) {
  const detail::Position pairs = detail::length(where, first, last) - 1;
  const detail::Position found =
      detail::first_true(where, 0, pairs, detail::mapped(match, first, first + 1));
  return found == pairs ? last : first + found;
}
COHORT_RANGE_FORMS(adjacent_find)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION pair<It, It2> mismatch(const W& where, It first, It last, It2 first2, It2 last2,
                                       Match match = {}) {
  const detail::Position n =
      cohort::min(detail::length(where, first, last), detail::length(where, first2, last2));
  const detail::Position found =
      detail::first_true(where, 0, n, detail::mapped(detail::Not<Match>{match}, first, first2));
  return {first + found, first2 + found};
}
COHORT_TWO_RANGE_FORMS(mismatch)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION bool equal(const W& where, It first, It last, It2 first2, It2 last2,
                           Match match = {}) {
  return last - first == last2 - first2 &&
         cohort::mismatch(where, first, last, first2, last2, match).first == last;
}
template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION bool equal(const W& where, It first, It last, It2 first2, Match match = {}) {
  return cohort::equal(where, first, last, first2, first2 + (last - first), match);
}
COHORT_TWO_RANGE_FORMS(equal)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION It search(const W& where, It first, It last, It2 first2, It2 last2,
                          Match match = {}) {
  return first + detail::first_match(where, detail::length(where, first, last), first,
                                     detail::length(where, first2, last2), first2, match);
}
COHORT_TWO_RANGE_FORMS(search)

template <detail::Where W, detail::Iterator It, class Size, class T, class Match = detail::Equal>
COHORT_FUNCTION It search_n(const W& where, It first, It last, Size count, const T& value,
                            Match match = {}) {
  const auto run = cohort::max<detail::Position>(static_cast<detail::Position>(count), 0);
  return first + detail::first_match(where, detail::length(where, first, last), first, run,
                                     detail::Constant<T>{value}, match);
}
COHORT_RANGE_FORMS(search_n)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION It find_end(const W& where, It first, It last, It2 first2, It2 last2,
                            Match match = {}) {
  const detail::Position n = detail::length(where, first, last);
  const detail::Position count = detail::length(where, first2, last2);
  const detail::Position behind = detail::first_match(where, n, detail::Reversed<It>{last}, count,
                                                      detail::Reversed<It2>{last2}, match);
  return behind == n ? last : last - behind - count;
}
COHORT_TWO_RANGE_FORMS(find_end)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class Match = detail::Equal>
COHORT_FUNCTION It find_first_of(const W& where, It first, It last, It2 first2, It2 last2,
                                 Match match = {}) {
  const detail::MatchesAny<It, It2, Match> flags{first, first2,
                                                 detail::length(where, first2, last2), match};
  return first + detail::first_true(where, 0, detail::length(where, first, last), flags);
}
COHORT_TWO_RANGE_FORMS(find_first_of)

}  // namespace cohort
