// A sum of doubles that is never rounded until it is read.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstdint>

namespace cohort {
namespace detail {

/// A finite double is mantissa() * 2^(position() - 1074), subnormals and zero included.
struct DoubleParts {
  COHORT_FORCEINLINE_FUNCTION explicit DoubleParts(const double& number) {
    std::int64_t bits = 0;
    __builtin_memcpy(&bits, &number, sizeof bits);
    is_negative = bits < 0;
    magnitude = static_cast<std::uint64_t>(bits) & ~std::uint64_t{0} >> 1;
  }

  COHORT_FORCEINLINE_FUNCTION static std::uint64_t position_of(std::uint64_t magnitude) {
    const std::uint64_t exponent = magnitude >> 52;
    return (exponent > 1 ? exponent : 1) - 1;
  }

  COHORT_FORCEINLINE_FUNCTION std::uint64_t position() const { return position_of(magnitude); }

  COHORT_FORCEINLINE_FUNCTION std::int64_t mantissa() const {
    const auto size = static_cast<std::int64_t>(magnitude - (position() << 52));
    return is_negative ? -size : size;
  }

  bool is_negative;
  std::uint64_t magnitude;  ///< The bits without the sign, which order as the magnitudes do.
};

}  // namespace detail

/// A fixed-point number wide enough for every double, and for 2^64 of the largest. Adding is exact,
/// so order cannot matter. It uses integers only, which no compiler flag or device can round.
class ExactAccumulator {
 public:
  /// Digit k counts units of 2^(32k - 1074). The last three words count terms that were not finite.
  static constexpr int digit_count = 68;
  static constexpr int word_count = digit_count + 3;

  COHORT_FORCEINLINE_FUNCTION ExactAccumulator& operator+=(double term) {
    COHORT_HOST_OR_DEVICE((add_to_batch(term);), (add_term(term);))
    return *this;
  }

  COHORT_FORCEINLINE_FUNCTION ExactAccumulator& operator-=(double term) { return *this += -term; }

  COHORT_FUNCTION ExactAccumulator& operator+=(const ExactAccumulator& other) {
#if COHORT_DEVICE_PASS  // Unrolled whole, it would take every register.
#pragma unroll 8
#endif
    for (int k = 0; k < word_count; ++k) words_[k] += other.words_[k];
    carry();
    add_terms(other.batch_, other.batched_);
    return *this;
  }

  /// The nearest double, ties to even. Infinities and NaNs among the terms give what they would in
  /// any sum; a total of zero is +0.
  COHORT_FUNCTION double value() const {
    ExactAccumulator magnitude = *this;
    const std::int64_t* words = magnitude.impl_words();
    const bool above = words[positive_infinities] != 0;
    const bool below = words[negative_infinities] != 0;
    if (words[nans] != 0 || (above && below)) return from_bits(infinity | infinity >> 1);
    if (above || below) return from_bits(infinity | (below ? sign_bit : 0));

    const bool is_negative = words[digit_count - 1] < 0;
    if (is_negative) {
      for (int k = 0; k < digit_count; ++k) magnitude.words_[k] = -magnitude.words_[k];
      magnitude.carry();
    }
    return from_bits(magnitude.rounded_bits() | (is_negative ? sign_bit : 0));
  }

  COHORT_FUNCTION explicit operator double() const { return value(); }

  /// Word-by-word sums of up to 2^29 accumulators' words are the words of their sum.
  COHORT_FUNCTION std::int64_t* impl_words() {
    add_terms(batch_, batched_);
    batched_ = 0;
    carry();
    return words_;
  }

 private:
  enum { positive_infinities = digit_count, negative_infinities, nans };
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  static constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52;
  static constexpr std::int64_t digit_mask = 0xffffffff;
  // The host collects terms and adds them a batch at a time. A GPU does not, and has little room.
#if defined(COHORT_ENABLE_CUDA) || defined(COHORT_ENABLE_HIP)
  static constexpr int batch_size = 32;
#else
  static constexpr int batch_size = 256;
#endif
  /// Between additions, every digit is within this of zero.
  static constexpr std::int64_t headroom = std::int64_t{1} << 61;

  COHORT_FUNCTION static double from_bits(std::uint64_t bits) {
    double number = 0;
    __builtin_memcpy(&number, &bits, sizeof number);
    return number;
  }

  /// Adds mantissa * 2^(position - 1074), for a mantissa within the headroom.
  COHORT_FUNCTION void add_scaled(std::int64_t mantissa, int position) {
    const int shift = position % 32;
    const std::int64_t low = words_[position / 32] += mantissa << shift & digit_mask;
    const std::int64_t high = words_[position / 32 + 1] += mantissa >> (32 - shift);
    if (((low + headroom) | (high + headroom)) >> 62 != 0) carry();
  }

  COHORT_FUNCTION void add_term(double term) {
    const detail::DoubleParts parts(term);
    if (parts.magnitude < infinity) {
      add_scaled(parts.mantissa(), static_cast<int>(parts.position()));
    } else if (parts.magnitude > infinity) {
      words_[nans] += 1;
    } else {
      words_[parts.is_negative ? negative_infinities : positive_infinities] += 1;
    }
  }

  COHORT_FUNCTION void add_terms(const double* terms, int count) {
    COHORT_HOST_OR_DEVICE((add_batch(terms, count);),
                          (for (int i = 0; i < count; ++i) add_term(terms[i]);))
  }

  COHORT_ALWAYS_INLINE void add_to_batch(double term) {
    batch_[batched_] = term;
    if (__builtin_expect(++batched_ == batch_size, false)) {
      add_batch(batch_, batch_size);
      batched_ = 0;
    }
  }

  /// Adds up to 256 terms with the processor's vector instructions.
  void add_batch(const double* terms, int count);

  /// Brings every digit into [0, 2^32), except the top one, which keeps the sign.
  COHORT_FUNCTION __attribute__((noinline)) void carry() {
    std::int64_t carried = 0;
    for (int k = 0; k + 1 < digit_count; ++k) {
      carried += words_[k];
      words_[k] = carried & digit_mask;
      carried >>= 32;
    }
    words_[digit_count - 1] += carried;
  }

  COHORT_FUNCTION std::uint64_t bit(int position) const {
    return static_cast<std::uint64_t>(words_[position / 32] >> position % 32 & 1);
  }

  /// For carried digits of a sum that is not negative.
  COHORT_FUNCTION std::uint64_t rounded_bits() const {
    int top = digit_count - 1;
    while (top > 0 && words_[top] == 0) --top;
    int highest = 32 * top + 31;
    while (highest > 0 && bit(highest) == 0) --highest;
    const int lowest = highest > 52 ? highest - 52 : 0;
    if (lowest >= 0x7fe) return infinity;

    std::uint64_t mantissa = 0;
    for (int position = highest; position >= lowest; --position) {
      mantissa = mantissa << 1 | bit(position);
    }
    if (const int half = lowest - 1; half >= 0 && bit(half) != 0) {
      std::int64_t beyond_half = words_[half / 32] & ((std::int64_t{1} << half % 32) - 1);
      for (int k = 0; k < half / 32; ++k) beyond_half |= words_[k];
      if (beyond_half != 0 || mantissa % 2 != 0) ++mantissa;
    }
    // The mantissa's leading bit, and any carry out of it, add themselves to the exponent.
    return (static_cast<std::uint64_t>(lowest) << 52) + mantissa;
  }

  std::int64_t words_[word_count] = {};
  int batched_ = 0;
  int likely_window_ = 0;  ///< Where the last batch lay, if it was narrow; otherwise 0.
  double batch_[batch_size] = {};
};

}  // namespace cohort
