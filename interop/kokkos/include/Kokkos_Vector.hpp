// A DualView with the interface of std::vector, as Kokkos 4 has it.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>

#include <cohort/core/utility/zeroed_on_move.hpp>

namespace cohort {

/// Copies share their elements until one of them grows. Elements are read on the host.
template <class Scalar, class Space = void>
class vector : public DualView<Scalar*, LayoutLeft, Space> {
  using Base = DualView<Scalar*, LayoutLeft, Space>;

 public:
  using value_type = Scalar;
  using pointer = Scalar*;
  using const_pointer = const Scalar*;
  using reference = Scalar&;
  using const_reference = const Scalar&;
  using iterator = Scalar*;
  using const_iterator = const Scalar*;
  using size_type = std::size_t;

  vector() = default;
  vector(int count, Scalar value = Scalar()) { assign(count, value); }

  COHORT_FUNCTION reference operator()(int i) const { return this->h_view(i); }
  COHORT_FUNCTION reference operator[](int i) const { return this->h_view(i); }
  pointer data() const { return this->h_view.data(); }
  iterator begin() const { return data(); }
  iterator end() const { return data() + size_; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  reference front() const { return *begin(); }
  reference back() const { return end()[-1]; }

  size_type size() const { return size_; }
  size_type max_size() const { return INT_MAX; }
  size_type span() const { return this->h_view.span(); }
  bool empty() const { return size_ == 0; }

  /// Each growth leaves this fraction of the size spare.
  void set_overallocation(float extra) { growth_ = 1 + std::max(0.0, double{extra}); }

  void reserve(size_type count) {
    if (count <= span()) return;
    if (count > max_size()) {
      detail::fail("A Kokkos::vector holds at most %d elements; use a DualView.", INT_MAX);
    }
    // Writes through operator[] and data() are not marked, so the host's copy must be the one kept.
    touch_host();
    Base larger("Vector", static_cast<size_type>(count * growth_) + 1);
    std::copy(begin(), end(), larger.h_view.data());
    larger.modify_host();
    Base::operator=(larger);
  }
  void resize(size_type count) {
    reserve(count);
    size_ = count;
  }
  /// Sets every element, also those that were there before.
  void resize(size_type count, Scalar value) { assign(count, value); }
  void assign(size_type count, Scalar value) {
    resize(count);
    touch_host();
    std::fill(begin(), end(), value);
  }
  void clear() { size_ = 0; }

  void push_back(Scalar value) { insert(end(), value); }
  void pop_back() { size_ = size_ - 1; }
  iterator insert(iterator position, Scalar value) { return insert(position, 1, value); }
  iterator insert(iterator position, size_type count, Scalar value) {
    const iterator gap = open_gap(position, count);
    std::fill_n(gap, count, value);
    return gap;
  }
  template <class Iterator>
    requires(!std::is_arithmetic_v<Iterator>)
  iterator insert(iterator position, Iterator first, Iterator last) {
    const std::vector<Scalar> values(first, last);
    const iterator gap = open_gap(position, values.size());
    std::copy(values.begin(), values.end(), gap);
    return gap;
  }

  /// The first index from `first` to `last` whose element is not less than `value`, else `last`.
  size_type lower_bound(size_type first, size_type last, const Scalar& value) const {
    last = std::min(last, size());
    return first < last ? std::lower_bound(data() + first, data() + last, value) - data() : last;
  }
  bool is_sorted() const { return std::is_sorted(begin(), end()); }
  iterator find(Scalar value) const { return std::find(begin(), end(), value); }

  void device_to_host() { deep_copy(this->h_view, this->d_view); }
  void host_to_device() const { deep_copy(this->d_view, this->h_view); }
  void on_host() { this->modify_host(); }
  void on_device() { this->modify_device(); }

 private:
  void touch_host() {
    this->sync_host();
    this->modify_host();
  }

  iterator open_gap(iterator position, size_type count) {
    const auto index = static_cast<size_type>(position - begin());
    if (index > size_) detail::fail("Kokkos::vector::insert needs a position inside the vector.");
    resize(size_ + count);
    touch_host();
    std::move_backward(begin() + index, end() - count, end());
    return begin() + index;
  }

  detail::ZeroedOnMove<size_type> size_;
  double growth_ = 1.1;
};

}  // namespace cohort
