// Numbers sort as unsigned words. The vector and radix sorts then need two key types, and meet no
// NaN, infinity or negative zero that they could mishandle.
#pragma once

#include <cohort/algorithms/std/sequences.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort::detail {

template <class T>
concept WordSortable = Number<T> && sizeof(T) <= 8;

template <class T>
using SortWord = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;

/// A one-to-one map from `T` to words that keeps the order and puts NaNs last.
template <WordSortable T>
struct WordCode {
  using Word = SortWord<T>;
  static constexpr int top = 8 * sizeof(Word) - 1;
  static constexpr Word sign = FloatingPoint<T> || std::is_signed_v<T> ? Word{1} << top : 0;
  /// A half's bits go at the top of its word.
  static constexpr int spare_bits = 8 * (sizeof(Word) - sizeof(T));
  /// How many NaNs have the sign bit. Subtracting this wraps them round to the end.
  static constexpr Word negative_nans =
      FloatingPoint<T> ? ((Word{1} << (digits_v<T> - 1)) - 1) << spare_bits : 0;

  COHORT_FUNCTION static Word encode(T value) {
    if constexpr (FloatingPoint<T>) {
      const Word bits = Word{detail::to_word(value)} << spare_bits;
      return (bits ^ ((0 - (bits >> top)) | sign)) - negative_nans;
    } else {
      return static_cast<Word>(value) ^ sign;  // NOLINT(bugprone-signed-char-misuse)
    }
  }
  COHORT_FUNCTION static T decode(Word word) {
    if constexpr (FloatingPoint<T>) {
      word += negative_nans;
      word ^= ((word >> top) - 1) | sign;
      return detail::from_word<T>(static_cast<hardware::Word<T>>(word >> spare_bits));
    } else {
      return static_cast<T>(word ^ sign);
    }
  }
};

/// The keys' own memory, if their words fit there. Otherwise null.
template <class Keys, class Word = SortWord<ElementOf<Keys>>>
COHORT_FUNCTION Word* words_in_place(const Keys& keys) {
  const bool fit = sizeof(Word) == sizeof(ElementOf<Keys>) && keys.address(1) == keys.address() + 1;
  return fit ? reinterpret_cast<Word*>(keys.address()) : nullptr;
}

/// Copies bytes, because the words may lie where the keys do.
template <class Keys, bool encoding>
struct Recode {
  using Code = WordCode<ElementOf<Keys>>;
  using Word = typename Code::Word;
  Keys keys;
  Word* words;

  COHORT_FUNCTION void operator[](Position i) const {
    Word word = 0;
    if constexpr (encoding) {
      word = Code::encode(keys[i]);
      __builtin_memcpy(words + i, &word, sizeof word);
    } else {
      __builtin_memcpy(&word, words + i, sizeof word);
      keys[i] = Code::decode(word);
    }
  }
};

/// A 64-bit key and its position, laid out as one little-endian 128-bit number.
struct alignas(16) WideWord {
  std::uint64_t low;
  std::uint64_t high;

  COHORT_FUNCTION friend bool operator<(const WideWord& a, const WideWord& b) {
    __extension__ using Number = unsigned __int128;
    return (Number{a.high} << 64 | a.low) < (Number{b.high} << 64 | b.low);
  }
};

/// Sorts on the calling thread, with the widest vectors that the processor has.
void vector_sort(std::uint32_t* words, Position n);
void vector_sort(std::uint64_t* words, Position n);
void vector_sort(WideWord* words, Position n);

}  // namespace cohort::detail
