// A fixed number of bits that threads can set and clear at once.
#pragma once

#include <cohort/algorithms/std/primitives.hpp>
#include <cohort/cohort.hpp>
#include <cohort/core/utility/zeroed_on_move.hpp>

#include <type_traits>

namespace cohort {
namespace detail {

struct CountBits {
  COHORT_FUNCTION unsigned operator()(unsigned word) const {
    return static_cast<unsigned>(cohort::popcount(word));
  }
};

}  // namespace detail

/// The bits of a Bitset, for reading only. Copies share them.
template <class Device = DefaultExecutionSpace>
class ConstBitset {
 public:
  using execution_space = typename Device::execution_space;
  using size_type = unsigned;

  COHORT_FUNCTION unsigned size() const { return size_; }
  COHORT_FUNCTION bool is_allocated() const { return words_.is_allocated(); }

  /// How many bits are set. For host code.
  unsigned count() const {
    return detail::fold(detail::home_instance(words_), words_.extent_int(0),
                        detail::mapped(detail::CountBits{}, words_.data()), 0U, detail::Plus{});
  }

  /// False past the end.
  COHORT_FUNCTION bool test(unsigned i) const {
    return i < size_ && (cohort::atomic_load(word(i)) & bit(i)) != 0;
  }

  /// The 32-bit words that hold the bits. Those past size() stay clear.
  COHORT_FUNCTION View<const unsigned*, Device> words() const { return words_; }

 protected:
  COHORT_FUNCTION unsigned* word(unsigned i) const { return words_.data() + i / 32; }
  COHORT_FUNCTION static unsigned bit(unsigned i) { return 1U << (i % 32); }

  detail::ZeroedOnMove<unsigned> size_;
  View<unsigned*, Device> words_;
};

template <class Device = DefaultExecutionSpace>
class Bitset : public ConstBitset<Device> {
 public:
  static constexpr unsigned BIT_SCAN_REVERSE = 1;
  static constexpr unsigned MOVE_HINT_BACKWARD = 2;
  static constexpr unsigned BIT_SCAN_FORWARD_MOVE_HINT_FORWARD = 0;
  static constexpr unsigned BIT_SCAN_REVERSE_MOVE_HINT_FORWARD = BIT_SCAN_REVERSE;
  static constexpr unsigned BIT_SCAN_FORWARD_MOVE_HINT_BACKWARD = MOVE_HINT_BACKWARD;
  static constexpr unsigned BIT_SCAN_REVERSE_MOVE_HINT_BACKWARD =
      BIT_SCAN_REVERSE | MOVE_HINT_BACKWARD;

  Bitset() = default;
  /// `size` clear bits.
  Bitset(unsigned size) : Bitset(view_alloc("Bitset"), size) {}
  template <detail::Options Options>
  Bitset(const Options& options, unsigned size) {
    static_assert(Options::initialization != detail::Initialization::none, "A Bitset starts clear");
    this->size_ = size;
    this->words_ = View<unsigned*, Device>(options, (std::size_t{size} + 31) / 32);
  }

  /// These three change every bit, from host code.
  void set() const {
    if (this->size_ == 0) return;
    cohort::deep_copy(this->words_, ~0U);
    cohort::deep_copy(cohort::subview(this->words_, max_hint() - 1), valid_bits(max_hint() - 1));
  }
  void reset() const { cohort::deep_copy(this->words_, 0U); }
  void clear() const { reset(); }

  /// These two return whether this call changed the bit.
  COHORT_FUNCTION bool set(unsigned i) const {
    return i < this->size_ &&
           (cohort::atomic_fetch_or(this->word(i), this->bit(i)) & this->bit(i)) == 0;
  }
  COHORT_FUNCTION bool reset(unsigned i) const {
    return i < this->size_ &&
           (cohort::atomic_fetch_and(this->word(i), ~this->bit(i)) & this->bit(i)) != 0;
  }

  /// How many calls of a find_any function, each with the hint from the last, look at every bit.
  COHORT_FUNCTION unsigned max_hint() const {
    return static_cast<unsigned>(this->words_.extent(0));
  }

  /// Searches the word of `hint`, from that bit round. Gives {true, the bit} or {false, the next
  /// hint}.
  COHORT_FUNCTION pair<bool, unsigned> find_any_set_near(unsigned hint,
                                                         unsigned direction = 0) const {
    return find_near(hint, direction, 0);
  }
  COHORT_FUNCTION pair<bool, unsigned> find_any_unset_near(unsigned hint,
                                                           unsigned direction = 0) const {
    return find_near(hint, direction, ~0U);
  }

  template <class To, class From>
  friend void deep_copy(const Bitset<To>& to, const ConstBitset<From>& from);

 private:
  COHORT_FUNCTION unsigned valid_bits(unsigned index) const {
    return index + 1 < max_hint() ? ~0U : ~0U >> (31 - (this->size_ - 1) % 32);
  }

  COHORT_FUNCTION pair<bool, unsigned> find_near(unsigned hint, unsigned direction,
                                                 unsigned flip) const {
    const unsigned count = max_hint();
    if (count == 0) return {false, 0};
    const unsigned index = hint / 32 < count ? hint / 32 : 0;
    const unsigned from = hint % 32;
    const unsigned candidates =
        (cohort::atomic_load(this->word(index * 32)) ^ flip) & valid_bits(index);
    if (candidates == 0) {
      const unsigned next =
          (index + ((direction & MOVE_HINT_BACKWARD) != 0 ? count - 1 : 1)) % count;
      return {false, next * 32 + from};
    }
    const int found =
        (direction & BIT_SCAN_REVERSE) != 0
            ? 32 - cohort::countl_zero(cohort::rotl(candidates, static_cast<int>(31 - from)))
            : cohort::countr_zero(cohort::rotr(candidates, static_cast<int>(from)));
    return {true, index * 32 + (from + static_cast<unsigned>(found)) % 32};
  }
};

template <class To, class From>
void deep_copy(const Bitset<To>& to, const ConstBitset<From>& from) {
  if (to.size() != from.size()) {
    detail::fail("deep_copy: Bitsets of %u and %u bits; give them one size", to.size(),
                 from.size());
  }
  cohort::deep_copy(to.words_, from.words());
}

}  // namespace cohort
