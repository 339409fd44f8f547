// What a comparison sort moves: keys alone, or keys with their values.
#pragma once

#include <cohort/algorithms/std/sequences.hpp>

#include <type_traits>

namespace cohort::detail {

/// The default order: operator<, with NaNs last so that it is a strict weak order.
struct Ascending {
  template <class T>
  COHORT_FUNCTION bool operator()(const T& a, const T& b) const {
    if constexpr (FloatingPoint<T>) {
      return !(a >= b) && !cohort::isnan(a);
    } else {
      return a < b;
    }
  }
};

template <class Keys, class Compare>
struct KeyItems {
  using Item = ElementOf<Keys>;
  Keys keys;
  Compare less;

  COHORT_FUNCTION Item load(Position i) const { return keys[i]; }
  COHORT_FUNCTION void store(Position i, const Item& item) const { keys[i] = item; }
  COHORT_FUNCTION bool before(const Item& a, const Item& b) const { return less(a, b); }
};

template <class Keys, class Values, class Compare>
struct KeyValueItems {
  using Item = pair<ElementOf<Keys>, ElementOf<Values>>;
  Keys keys;
  Values values;
  Compare less;

  COHORT_FUNCTION Item load(Position i) const { return {keys[i], values[i]}; }
  COHORT_FUNCTION void store(Position i, const Item& item) const {
    keys[i] = item.first;
    values[i] = item.second;
  }
  COHORT_FUNCTION bool before(const Item& a, const Item& b) const { return less(a.first, b.first); }
};

template <class V, class Compare>
COHORT_FUNCTION KeyItems<IteratorOf<V>, Compare> items_of(const V& keys, const Compare& less) {
  return {cohort::begin(keys), less};
}

template <class K, class V, class Compare>
COHORT_FUNCTION KeyValueItems<IteratorOf<K>, IteratorOf<V>, Compare> items_of(const K& keys,
                                                                              const V& values,
                                                                              const Compare& less) {
  if (keys.extent(0) != values.extent(0)) {
    fail_anywhere("sort_by_key: the keys and the values differ in length; give each key one value");
  }
  return {cohort::begin(keys), cohort::begin(values), less};
}

template <class Items>
COHORT_INLINE_FUNCTION void swap_items(const Items& items, Position i, Position j) {
  const auto kept = items.load(i);
  items.store(i, items.load(j));
  items.store(j, kept);
}

template <class Items>
COHORT_INLINE_FUNCTION bool item_before(const Items& items, Position i, Position j) {
  return items.before(items.load(i), items.load(j));
}

}  // namespace cohort::detail
