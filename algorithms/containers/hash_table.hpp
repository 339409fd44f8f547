// The chained hash table under UnorderedMap, as kernels see it.
//
// Slot i holds both the head of bucket i and node i. A key takes a free node next to its bucket if
// it can, so a lookup usually reads one cache line; otherwise it takes the next free one under a
// cursor that sweeps the table once. The table therefore fills to its last slot in linear time.
// Lookups take no lock. An insert locks its bucket, so racing inserts of one key use one node.
#pragma once

#include <cohort/algorithms/std/iterator.hpp>
#include <cohort/cohort.hpp>

#include <cstdint>

namespace cohort::detail {

/// A link is 0 in a free node or an unused bucket, 1 at the end of a chain, and otherwise 2 + a
/// slot.
template <class Key>
struct HashSlot {
  unsigned head;  ///< The top bit locks the bucket.
  unsigned next;  ///< The top bit marks the node as erased.
  Key key;
};

inline constexpr unsigned link_flag = 1U << 31;
inline constexpr unsigned no_slot = ~0U;

struct HashStatus {
  unsigned cursor;
  unsigned failed;
  unsigned erasable;
};

template <class Key>
struct HashTable {
  HashSlot<Key>* slots;
  unsigned capacity;

  /// Multiplying first spreads a user's hash whose top bits hardly vary.
  COHORT_FUNCTION unsigned bucket_of(std::uint32_t hash) const {
    return static_cast<unsigned>(std::uint64_t{hash * 0x9e3779b9U} * capacity >> 32);
  }

  COHORT_FUNCTION bool holds(unsigned i) const {
    const unsigned next = i < capacity ? cohort::atomic_load(&slots[i].next) : 0;
    return next != 0 && next < link_flag;
  }

  template <class Equal>
  COHORT_FUNCTION unsigned search(unsigned link, const Key& key, const Equal& equal) const {
    while ((link &= ~link_flag) >= 2) {
      const unsigned i = link - 2;
      link = cohort::atomic_load(&slots[i].next);
      if (link < link_flag && equal(slots[i].key, key)) return i;
    }
    return no_slot;
  }

  COHORT_FUNCTION unsigned head(unsigned bucket) const {
    return hardware::load_acquire(&slots[bucket].head);
  }

  COHORT_FUNCTION bool claim(unsigned i, unsigned next) const {
    return cohort::atomic_load(&slots[i].next) == 0 &&
           cohort::atomic_compare_exchange(&slots[i].next, 0U, next) == 0;
  }

  /// A node that was free and now links to `next`, or no_slot if the table is full.
  COHORT_FUNCTION unsigned allocate(unsigned bucket, unsigned next, unsigned* cursor) const {
    for (unsigned i = bucket; i < bucket + 24 && i < capacity; ++i) {
      if (claim(i, next)) return i;
    }
    while (cohort::atomic_load(cursor) < capacity) {
      const unsigned i = cohort::atomic_fetch_inc(cursor);
      if (i < capacity && claim(i, next)) return i;
    }
    return no_slot;
  }

  /// Returns the key's slot, and whether this call added it. `fill(slot)` runs before others can
  /// see it.
  template <class Equal, class Fill>
  COHORT_FUNCTION pair<unsigned, bool> insert(unsigned bucket, const Key& key, const Equal& equal,
                                              unsigned* cursor, const Fill& fill) const {
    pair<unsigned, bool> result(no_slot, false);
    for (bool done = false; hardware::keep_trying(!done);) {
      if (done) continue;
      const unsigned first = head(bucket);
      result.first = search(first, key, equal);
      done = result.first != no_slot;
      // Taking the lock from the head that was searched shows that nothing has been added since.
      if (done || first >= link_flag ||
          hardware::compare_exchange_ordered(&slots[bucket].head, first, first | link_flag) !=
              first)
        continue;
      const unsigned i = allocate(bucket, first == 0 ? 1 : first, cursor);
      if (i != no_slot) {
        slots[i].key = key;
        fill(i);
        result = {i, true};
      }
      hardware::store_release(&slots[bucket].head, i == no_slot ? first : i + 2);
      done = true;
    }
    return result;
  }
};

template <class Key>
struct CountHeld {
  HashTable<Key> table;
  COHORT_FUNCTION unsigned operator[](Position i) const {
    const unsigned next = table.slots[i].next;
    return next != 0 && next < link_flag ? 1 : 0;
  }
};

/// Unlinks and frees the erased nodes of each bucket.
template <class Key>
struct SweepErased {
  HashTable<Key> table;
  COHORT_FUNCTION void operator[](Position bucket) const {
    for (unsigned* link = &table.slots[bucket].head; *link >= 2;) {
      unsigned& next = table.slots[*link - 2].next;
      if (next < link_flag) {
        link = &next;
      } else {
        *link = next - link_flag;
        next = 0;
      }
    }
  }
};

}  // namespace cohort::detail
