// The open-addressed hash table under UnorderedMap, as kernels see it.
//
// Slots come in groups of eight, and one word holds a byte of each key's hash. Those words stay in
// a cache long after the keys have left it, so a lookup reads about one key if it succeeds and none
// if it fails. A key takes the first free slot on a path through the groups that its hash chooses,
// and leaves a bit in each group that it passes, which tells a lookup to go on.
//
// Lookups take no lock. Groups only fill up while kernels run, so racing inserts of one key meet
// in the first that has room. There one marks a slot as busy, and the others wait for it.
#pragma once

#include <cohort/algorithms/std/iterator.hpp>
#include <cohort/cohort.hpp>

#include <cstdint>

namespace cohort::detail {

inline constexpr unsigned no_slot = ~0U;

/// The bytes of one group. A set of its slots is a word with the top bit of each one's byte.
struct Tags {
  using Word = unsigned long long;
  static constexpr unsigned size = 8;
  static constexpr unsigned vacant = 0, busy = 1, erased = 2, least_hash = 4;
  static constexpr Word each = ~Word{0} / 255;

  Word word;

  COHORT_FUNCTION Word equal_to(unsigned tag) const {
    const Word difference = word ^ tag * each;
    return ~(((difference & 127 * each) + 127 * each) | difference) & 128 * each;
  }
  COHORT_FUNCTION Word held() const {
    return Tags{word & ~((least_hash - 1) * each)}.equal_to(0) ^ 128 * each;
  }
  COHORT_FUNCTION bool holds(unsigned slot) const {
    return (word >> slot % size * 8 & 255) >= least_hash;
  }
  COHORT_FUNCTION Word with(unsigned slot, unsigned tag) const {
    return (word & ~(Word{255} << slot % size * 8)) | Word{tag} << slot % size * 8;
  }
};

/// Where a key is on its path through the groups.
class Probe {
 public:
  /// Multiplying first spreads a user's hash whose top bits hardly vary.
  COHORT_FUNCTION Probe(std::uint32_t hash, unsigned groups)
      : rest_(static_cast<unsigned>(hash * spread)),
        groups_(groups),
        group_(static_cast<unsigned>((hash * spread >> 32) * groups >> 32)) {}

  COHORT_FUNCTION unsigned group() const { return group_; }
  COHORT_FUNCTION unsigned steps() const { return steps_; }
  COHORT_FUNCTION unsigned tag() const { return cohort::max(rest_ >> 24, +Tags::least_hash); }
  /// The mark that the key leaves in each group that it passes, which tells a lookup to go on.
  COHORT_FUNCTION std::uint16_t trace() const {
    return static_cast<std::uint16_t>(1U << (rest_ >> 20 & 15));
  }
  /// The first of a set of this group's slots.
  COHORT_FUNCTION unsigned first(Tags::Word slots) const {
    return group_ * Tags::size + static_cast<unsigned>(cohort::countr_zero(slots)) / 8;
  }

  /// False once it has been to every group: an odd stride reaches all numbers below a power of two.
  COHORT_FUNCTION bool advance() {
    const unsigned mask = cohort::bit_ceil(groups_) - 1;
    do {
      group_ = (group_ + (static_cast<unsigned>(rest_ * spread >> 32) | 1)) & mask;
    } while (group_ >= groups_);
    return ++steps_ < groups_;
  }

 private:
  static constexpr std::uint64_t spread = 0x9e3779b97f4a7c15U;
  unsigned rest_;
  unsigned groups_;
  unsigned group_;
  unsigned steps_ = 0;
};

/// A key and its value are written before the release of its tag, and read after an acquire of
/// it. Traces are relaxed, as they too are written before that release.
template <class Key, class Hasher, class Equal>
struct HashTable {
  Tags::Word* tags;
  std::uint16_t* traces;
  Key* keys;
  unsigned groups;
  unsigned* full_groups;
  Hasher hasher;
  Equal equal;

  COHORT_FUNCTION Probe home_of(const Key& key) const {
    return {static_cast<std::uint32_t>(hasher(key)), groups};
  }

  COHORT_FUNCTION unsigned find(Probe probe, const Key& key) const {
    unsigned slot = no_slot;
    const auto goes_on = [&] {
      slot = find_in({hardware::peek(tags + probe.group())}, probe, key);
      return slot == no_slot && (hardware::load(traces + probe.group()) & probe.trace()) != 0;
    };
    // Most lookups end in the key's first group. That step comes before the loop, so that they do
    // not pay to set the loop up.
    if (__builtin_expect(goes_on(), false)) {
      while (probe.advance() && goes_on()) continue;
    }
    return slot;
  }

  /// Returns the key's slot, or no_slot if the table is full, and whether this call added it.
  /// `fill(slot)` runs before others can see it.
  template <class Fill>
  COHORT_FORCEINLINE_FUNCTION pair<unsigned, bool> insert(const Probe& home, const Key& key,
                                                          const Fill& fill) const {
    // The key may lie beyond a slot that an erasure has since left vacant.
    pair<unsigned, bool> result(find(home, key), false);
    Probe probe = home;
    for (bool done = result.first != no_slot; hardware::keep_trying<Fill>(!done);) {
      if (done) continue;
      COHORT_IF_ON_HOST((__builtin_prefetch(keys + probe.group() * Tags::size, 1);))
      Tags::Word* const word = tags + probe.group();
      const Tags seen{hardware::peek(word)};
      if (seen.equal_to(Tags::busy) != 0) continue;
      const Tags::Word vacancies = seen.equal_to(Tags::vacant);
      result.first = find_in(seen, probe, key);
      if (result.first != no_slot) {
        done = true;
      } else if (vacancies == 0) {
        // The count changes often, so only a long path looks at it.
        done = !probe.advance() ||
               (probe.steps() > 8 && hardware::load_acquire(full_groups) == groups);
        if (done) result.first = find(home, key);  // A racing insert may have been in time.
      } else if (const unsigned slot = probe.first(vacancies);
                 hardware::compare_exchange_ordered(word, seen.word, seen.with(slot, Tags::busy)) ==
                 seen.word) {
        keys[slot] = key;
        fill(slot);
        leave_traces(home, probe.group());
        hardware::store_release(word, seen.with(slot, probe.tag()));
        if (cohort::has_single_bit(vacancies)) {
          hardware::release_fence();  // Whoever sees a full table sees all of its keys.
          cohort::atomic_inc(full_groups);
        }
        result = {slot, true};
        done = true;
      }
    }
    return result;
  }

  /// Returns whether this call removed the key. The slot stays taken until FreeErased.
  COHORT_FUNCTION bool erase(unsigned slot) const {
    Tags::Word* const word = tags + slot / Tags::size;
    bool is_removed = false;
    for (bool done = false; hardware::keep_trying<HashTable>(!done);) {
      if (done) continue;
      const Tags seen{hardware::load(word)};
      is_removed =
          seen.holds(slot) && seen.equal_to(Tags::busy) == 0 &&
          hardware::compare_exchange(word, seen.word, seen.with(slot, Tags::erased)) == seen.word;
      done = is_removed || !seen.holds(slot);
    }
    return is_removed;
  }

  /// `seen` comes from hardware::peek. Only a tag that matches is worth acquiring.
  COHORT_FUNCTION unsigned find_in(Tags seen, const Probe& probe, const Key& key) const {
    for (Tags::Word alike = seen.equal_to(probe.tag()); alike != 0; alike &= alike - 1) {
      hardware::acquire_peeked(tags + probe.group());
      if (equal(keys[probe.first(alike)], key)) return probe.first(alike);
    }
    return no_slot;
  }

  COHORT_FUNCTION void leave_traces(Probe probe, unsigned destination) const {
    for (; probe.group() != destination; probe.advance()) {
      cohort::atomic_or(traces + probe.group(), probe.trace());
    }
  }
};

struct CountHeld {
  COHORT_FUNCTION unsigned operator()(Tags::Word word) const {
    return static_cast<unsigned>(cohort::popcount(Tags{word}.held()));
  }
};

/// The first pass after erasing, over groups: keeps only the tags of keys, and no traces.
template <class Table>
struct FreeErased {
  Table table;
  COHORT_FUNCTION void operator[](Position group) const {
    table.tags[group] &= (Tags{table.tags[group]}.held() >> 7) * 255;
    table.traces[group] = 0;
  }
};

/// The second: leaves the traces of a group's keys again. Gives 1 if it is full.
template <class Table>
struct Retrace {
  Table table;
  COHORT_FUNCTION unsigned operator[](Position position) const {
    const auto group = static_cast<unsigned>(position);
    const Tags tags{table.tags[group]};
    for (Tags::Word held = tags.held(); held != 0; held &= held - 1) {
      const auto slot = group * Tags::size + static_cast<unsigned>(cohort::countr_zero(held)) / 8;
      table.leave_traces(table.home_of(table.keys[slot]), group);
    }
    return tags.equal_to(Tags::vacant) == 0 ? 1 : 0;
  }
};

}  // namespace cohort::detail
