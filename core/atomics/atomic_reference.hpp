// What indexing a View with the Atomic trait returns.
#pragma once

#include <cohort/core/atomics/atomics.hpp>
#include <cohort/core/macros.hpp>

#include <type_traits>

namespace cohort::detail {

/// A reference whose every read, write and compound assignment is atomic.
template <class T>
class AtomicReference {
 public:
  using value_type = std::remove_cv_t<T>;

  COHORT_FUNCTION explicit AtomicReference(T& target) : address_(&target) {}
  AtomicReference(const AtomicReference&) = default;
  ~AtomicReference() = default;

  COHORT_FUNCTION operator value_type() const { return cohort::atomic_load(address_); }

  // As with std::atomic_ref, assignments give a value: reading again would be a second access.
  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  COHORT_FUNCTION value_type operator=(const value_type& value) const {
    cohort::atomic_store(address_, value);
    return value;
  }
  COHORT_FUNCTION value_type operator=(const AtomicReference& other) const {
    return *this = cohort::atomic_load(other.address_);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  COHORT_FUNCTION value_type operator++() const { return cohort::atomic_inc_fetch(address_); }
  COHORT_FUNCTION value_type operator--() const { return cohort::atomic_dec_fetch(address_); }
  COHORT_FUNCTION value_type operator++(int) const { return cohort::atomic_fetch_inc(address_); }
  COHORT_FUNCTION value_type operator--(int) const { return cohort::atomic_fetch_dec(address_); }

#define COHORT_COMPOUND_ASSIGNMENT(symbol, function)                          \
  COHORT_FUNCTION value_type operator symbol(const value_type& value) const { \
    return cohort::function(address_, value);                                 \
  }
  COHORT_COMPOUND_ASSIGNMENT(+=, atomic_add_fetch)
  COHORT_COMPOUND_ASSIGNMENT(-=, atomic_sub_fetch)
  COHORT_COMPOUND_ASSIGNMENT(*=, atomic_mul_fetch)
  COHORT_COMPOUND_ASSIGNMENT(/=, atomic_div_fetch)
  COHORT_COMPOUND_ASSIGNMENT(%=, atomic_mod_fetch)
  COHORT_COMPOUND_ASSIGNMENT(&=, atomic_and_fetch)
  COHORT_COMPOUND_ASSIGNMENT(|=, atomic_or_fetch)
  COHORT_COMPOUND_ASSIGNMENT(^=, atomic_xor_fetch)
  COHORT_COMPOUND_ASSIGNMENT(<<=, atomic_lshift_fetch)
  COHORT_COMPOUND_ASSIGNMENT(>>=, atomic_rshift_fetch)
#undef COHORT_COMPOUND_ASSIGNMENT

  // Built-in operators reach the value through the conversion. Those of a class such as complex
  // are templates, which do not.
#define COHORT_CLASS_OPERATOR(symbol)                                           \
  template <class Other>                                                        \
    requires std::is_class_v<T>                                                 \
  COHORT_FUNCTION auto operator symbol(const Other& other) const {              \
    return cohort::atomic_load(address_) symbol static_cast<value_type>(other); \
  }
  COHORT_CLASS_OPERATOR(+)
  COHORT_CLASS_OPERATOR(-)
  COHORT_CLASS_OPERATOR(*)
  COHORT_CLASS_OPERATOR(/)
#undef COHORT_CLASS_OPERATOR

  template <class Other>
    requires std::is_class_v<T>
  COHORT_FUNCTION bool operator==(const Other& other) const {
    return cohort::atomic_load(address_) == static_cast<value_type>(other);
  }

 private:
  T* address_;
};

}  // namespace cohort::detail
