// Random-access iterators over rank-1 Views.
#pragma once

#include <cohort/cohort.hpp>

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace cohort {
namespace detail {

using Position = std::ptrdiff_t;

template <class V>
concept RankOneView = AnyView<V> && V::rank() == 1 && require_built_in_access<V>();

/// A position in a View's elements. It does not keep them alive.
template <class T, class Memory, bool strided = false, class Reference = T&>
class ViewIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_cv_t<T>;
  using difference_type = Position;
  using pointer = T*;
  using reference = Reference;
  using memory_space = Memory;

  ViewIterator() = default;
  COHORT_FUNCTION ViewIterator(T* data, Position size, Position stride = 1)
      : data_(data), size_(size), stride_(stride) {}

  template <class U, class R>
    requires std::is_same_v<const U, T>
  COHORT_FUNCTION ViewIterator(const ViewIterator<U, Memory, strided, R>& other)
      : data_(other.data_), size_(other.size_), stride_(other.stride_), at_(other.at_) {}

  COHORT_FUNCTION T* address(Position i = 0) const {
    return data_ + (at_ + i) * (strided ? stride_ : 1);
  }
  /// How many elements the View has from here on.
  COHORT_FUNCTION Position room() const { return size_ - at_; }
  COHORT_FUNCTION bool in_view() const { return 0 <= at_ && at_ <= size_; }

  COHORT_FUNCTION Reference operator[](Position i) const {
    return static_cast<Reference>(*address(i));
  }
  COHORT_FUNCTION Reference operator*() const { return (*this)[0]; }
  COHORT_FUNCTION T* operator->() const { return address(); }

  COHORT_FUNCTION ViewIterator& operator+=(Position n) {
    at_ += n;
    return *this;
  }
  COHORT_FUNCTION ViewIterator& operator-=(Position n) { return *this += -n; }
  COHORT_FUNCTION ViewIterator& operator++() { return *this += 1; }
  COHORT_FUNCTION ViewIterator& operator--() { return *this -= 1; }
  COHORT_FUNCTION ViewIterator operator++(int) { return ++*this - 1; }
  COHORT_FUNCTION ViewIterator operator--(int) { return --*this + 1; }

  COHORT_FUNCTION friend ViewIterator operator+(ViewIterator it, Position n) { return it += n; }
  COHORT_FUNCTION friend ViewIterator operator+(Position n, ViewIterator it) { return it += n; }
  COHORT_FUNCTION friend ViewIterator operator-(ViewIterator it, Position n) { return it -= n; }

  /// Iterators of different subviews of one array compare by the elements they point at.
  COHORT_FUNCTION friend Position operator-(const ViewIterator& a, const ViewIterator& b) {
    const Position apart = a.data_ == b.data_ ? 0 : (a.data_ - b.data_) / (strided ? a.stride_ : 1);
    return apart + a.at_ - b.at_;
  }
#define COHORT_COMPARE_ITERATORS(op)                                                      \
  COHORT_FUNCTION friend bool operator op(const ViewIterator& a, const ViewIterator& b) { \
    return a - b op 0;                                                                    \
  }
  COHORT_COMPARE_ITERATORS(==)
  COHORT_COMPARE_ITERATORS(<)
  COHORT_COMPARE_ITERATORS(>)
  COHORT_COMPARE_ITERATORS(<=)
  COHORT_COMPARE_ITERATORS(>=)
#undef COHORT_COMPARE_ITERATORS

 private:
  template <class, class, bool, class>
  friend class ViewIterator;

  T* data_ = nullptr;
  Position size_ = 0;
  Position stride_ = 1;
  Position at_ = 0;
};

template <class It>
concept Iterator = requires(const It& it) { it.room(); };

template <class V, class T = typename V::value_type, class Reference = typename V::reference_type>
using IteratorOf = ViewIterator<T, typename V::memory_space,
                                std::is_same_v<typename V::array_layout, LayoutStride>, Reference>;

template <class V>
using ConstIteratorOf = IteratorOf<V, const typename V::value_type, const typename V::value_type&>;

}  // namespace detail

template <detail::RankOneView V>
COHORT_FUNCTION detail::IteratorOf<V> begin(const V& view) {
  return {view.data(), static_cast<detail::Position>(view.extent(0)),
          static_cast<detail::Position>(view.stride(0))};
}
template <detail::RankOneView V>
COHORT_FUNCTION detail::IteratorOf<V> end(const V& view) {
  return cohort::begin(view) + static_cast<detail::Position>(view.extent(0));
}
template <detail::RankOneView V>
COHORT_FUNCTION detail::ConstIteratorOf<V> cbegin(const V& view) {
  return cohort::begin(view);
}
template <detail::RankOneView V>
COHORT_FUNCTION detail::ConstIteratorOf<V> cend(const V& view) {
  return cohort::end(view);
}

template <detail::Iterator It>
COHORT_FUNCTION detail::Position distance(It first, It last) {
  return last - first;
}

}  // namespace cohort
