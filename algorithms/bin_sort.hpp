// Sorting by bins, which yields a permutation that can be applied to many Views.
#pragma once

#include <cohort/algorithms/sort/distribute.hpp>
#include <cohort/algorithms/sort/items.hpp>
#include <cohort/algorithms/sort/quicksort.hpp>
#include <cohort/algorithms/std/numeric.hpp>
#include <cohort/core/utility/elements.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {
namespace detail {

/// Equal bins along one axis. What lies outside goes to the nearest bin, and a NaN to the last.
struct BinAxis {
  int bins = 0;
  double low = 0;
  double scale = 0;

  COHORT_FUNCTION int bin(double key) const {
    const double place = scale * (key - low);
    return place < bins - 1 ? static_cast<int>(place > 0 ? place : 0) : bins - 1;
  }
};

template <class Key>
BinAxis bin_axis(int bins, Key min, Key max) {
  // This is what Min and Max give for no keys, as on an MPI rank with no particles.
  if constexpr (Number<Key>) {
    if (min >= finite_max_v<Key> && max <= finite_min_v<Key>) min = max = Key();
  }
  const auto low = static_cast<double>(min);
  const auto high = static_cast<double>(max);
  if (bins < 0 || bins == finite_max_v<int> || !(low <= high)) {
    fail("cannot make %d bins from %g to %g: give a positive count and a minimum below the maximum",
         bins, low, high);
  }
  // In a very narrow range an infinite scale would turn the lowest key's place into NaN.
  return {bins, low, low < high ? cohort::fmin(bins / (high - low), finite_max_v<double>) : 0};
}

}  // namespace detail

/// `bins` equal bins from `min` up to `max`, and one more for `max` itself.
template <class KeyView>
class BinOp1D {
  using Key = typename KeyView::const_value_type;

 public:
  BinOp1D() = default;
  BinOp1D(int bins, Key min, Key max) : axis_(detail::bin_axis(bins, min, max)) {
    // With bins to spare, each integer has its own, and they are adjacent.
    if (std::is_integral_v<Key> && axis_.scale > 1) axis_.scale = 1;
    ++axis_.bins;
  }

  COHORT_FUNCTION int max_bins() const { return axis_.bins; }

  template <class Keys, class Index>
  COHORT_FUNCTION int bin(const Keys& keys, Index i) const {
    return axis_.bin(static_cast<double>(keys(i)));
  }
  template <class Keys, class I, class J>
  COHORT_FUNCTION bool operator()(const Keys& keys, I i, J j) const {
    return detail::Ascending()(keys(i), keys(j));
  }

 private:
  detail::BinAxis axis_;
};

/// A grid of bins for keys(i, 0..3), numbered with the last axis fastest.
template <class KeyView>
class BinOp3D {
  using Key = typename KeyView::const_value_type;

 public:
  BinOp3D() = default;
  BinOp3D(const int bins[], Key min[], Key max[]) {
    for (int axis = 0; axis < 3; ++axis) {
      axes_[axis] = detail::bin_axis(bins[axis], min[axis], max[axis]);
    }
    if (1.0 * bins[0] * bins[1] * bins[2] > finite_max_v<int>) {
      detail::fail("BinOp3D: %d x %d x %d bins are more than an int can number; use fewer", bins[0],
                   bins[1], bins[2]);
    }
  }

  COHORT_FUNCTION int max_bins() const { return axes_[0].bins * axes_[1].bins * axes_[2].bins; }

  template <class Keys, class Index>
  COHORT_FUNCTION int bin(const Keys& keys, Index i) const {
    int cell = 0;
    for (int axis = 0; axis < 3; ++axis) {
      cell = cell * axes_[axis].bins + axes_[axis].bin(static_cast<double>(keys(i, axis)));
    }
    return cell;
  }
  /// Within a bin, keys are in descending lexicographic order.
  template <class Keys, class I, class J>
  COHORT_FUNCTION bool operator()(const Keys& keys, I i, J j) const {
    int axis = 0;
    while (axis < 2 && keys(i, axis) == keys(j, axis)) ++axis;
    return keys(j, axis) < keys(i, axis);
  }

 private:
  detail::BinAxis axes_[3];
};

namespace detail {

/// A bin operator bound to its keys.
template <class Keys, class Op>
struct Binning {
  Keys keys;
  mutable Op op;
  int first;
  int bins;

  COHORT_FUNCTION int operator()(Position i) const {
    const int index = first + static_cast<int>(i);
    const auto bin = static_cast<int>(op.bin(keys, index));
    if (bin < 0 || bin >= bins)
      fail_anywhere("BinSort: the operator's bin() must lie in [0, max_bins())");
    return bin;
  }
  template <class Index>
  COHORT_FUNCTION bool operator()(Index i, Index j) const {
    return op(keys, i, j);
  }
};

/// Counts an item into its bin on a device, and places it too if there is a permutation to write.
template <class Binner, class Index>
struct ClaimPlace {
  Binner binner;
  int* counts;
  const Index* offsets;
  Index* permutation;

  COHORT_FUNCTION void operator[](Position i) const {
    const int bin = binner(i);
    const int rank = cohort::atomic_fetch_inc(counts + bin);
    if (permutation != nullptr)
      permutation[offsets[bin] + rank] = static_cast<Index>(binner.first + i);
  }
};

template <class Items>
struct SortBin {
  Items items;
  template <class Index>
  COHORT_FUNCTION void operator()(Index offset, int count) const {
    const auto begin = static_cast<Position>(offset);
    // A small bin is not worth a copy of the items' Views.
    count <= insertion_sort_limit ? detail::insertion_sort(items, begin, begin + count)
                                  : detail::quicksort(items, begin, begin + count);
  }
};

/// Copies whole rows of a View to a packed buffer in the permutation's order, or back.
template <class Values, class Index, bool gathering>
struct MoveRow {
  ElementsOf<Values> row;
  Position pitch;
  Position first;  ///< The row for a rank, or a permutation entry, of 0.
  const Index* permutation;
  typename Values::value_type* buffer;

  COHORT_FUNCTION void operator[](Position i) const {
    const std::size_t width = Values::traits::rank == 1 ? 1 : row.size();
    const Position offset =
        (first + (gathering ? static_cast<Position>(permutation[i]) : i)) * pitch;
    for (std::size_t k = 0; k < width; ++k) {
      auto& element = (&row[k])[offset];
      auto& kept = buffer[static_cast<std::size_t>(i) * width + k];
      gathering ? Assign()(kept, element) : Assign()(element, kept);
    }
  }
};

}  // namespace detail

/// Groups keys by `BinOp`, which supplies max_bins(), bin(keys, i) and the order (keys, i, j)
/// within a bin. On the host, keys keep their order within a bin unless asked to be sorted there.
template <class KeyView, class BinOp, class Space = typename KeyView::device_type,
          class SizeType = typename KeyView::memory_space::size_type>
class BinSort {
 public:
  using execution_space = typename Space::execution_space;
  using bin_op_type = BinOp;
  using size_type = SizeType;
  using value_type = SizeType;
  using offset_type = View<size_type*, Space>;
  using bin_count_type = View<const int*, Space>;
  using const_key_view_type = typename KeyView::const_type;

  BinSort() = default;

  /// Takes keys [begin, end).
  template <ExecutionSpace Execution>
  BinSort(const Execution& space, const const_key_view_type& keys, int begin, int end, BinOp op,
          bool sort_within_bins = false)
      : binner_{keys, op, begin, static_cast<int>(op.max_bins())},
        sort_within_bins_(sort_within_bins) {
    if (begin < 0 || begin > end || static_cast<std::size_t>(end) > keys.extent(0) ||
        binner_.bins < (begin == end ? 0 : 1)) {
      detail::fail(
          "BinSort: cannot put keys [%d, %d) of %zu into %d bins; give a range within the keys and "
          "at least one bin",
          begin, end, keys.extent(0), binner_.bins);
    }
    counts_ = View<int*, Space>(view_alloc(space, "BinSort::counts"), binner_.bins);
    offsets_ = offset_type(view_alloc(space, "BinSort::offsets"), binner_.bins);
    permutation_ = offset_type(view_alloc(space, "BinSort::permutation"), end - begin);
  }
  template <ExecutionSpace Execution>
  BinSort(const Execution& space, const const_key_view_type& keys, BinOp op,
          bool sort_within_bins = false)
      : BinSort(space, keys, 0, keys.extent_int(0), op, sort_within_bins) {}
  BinSort(const const_key_view_type& keys, int begin, int end, BinOp op,
          bool sort_within_bins = false)
      : BinSort(home_of(keys), keys, begin, end, op, sort_within_bins) {}
  BinSort(const const_key_view_type& keys, BinOp op, bool sort_within_bins = false)
      : BinSort(home_of(keys), keys, op, sort_within_bins) {}

  /// Bins the keys as they are now.
  template <ExecutionSpace Execution>
  void create_permute_vector(const Execution& space) {
    if (size() == 0) return;
    const detail::SpaceExecutor<Execution> run{space, "cohort::BinSort"};
    if constexpr (Execution::runs_on_host) {
      bin_by_blocks(run);
    } else {
      bin_by_atomics(run);
    }
    if (sort_within_bins_) {
      const auto items = detail::items_of(permutation_, binner_);
      run.visit(binner_.bins,
                detail::mapped(detail::SortBin<std::remove_const_t<decltype(items)>>{items},
                               offsets_.data(), counts_.data()));
    }
    run.finish();
  }
  void create_permute_vector() {
    cohort::fence("cohort::BinSort");
    create_permute_vector(home_of(permutation_));
  }

  /// Permutes rows [begin, end) of `values`, which must be as many as the keys. An empty View
  /// is left alone, so a program can pass the fields that it has not allocated.
  template <ExecutionSpace Execution, AnyView Values>
  void sort(const Execution& space, const Values& values, int begin, int end) const {
    if (values.extent(0) == 0) return;
    const detail::Position n = size();
    if (begin < 0 || end - begin != n || static_cast<std::size_t>(end) > values.extent(0)) {
      detail::fail("BinSort::sort: rows [%d, %d) of the %zu in \"%s\" do not match the %td keys",
                   begin, end, values.extent(0), values.label().c_str(), n);
    }
    const detail::SpaceExecutor<Execution> run{space, "cohort::BinSort::sort"};
    const detail::ElementsOf<Values> row(values, false, 1);
    const auto pitch = static_cast<detail::Position>(values.stride(0));
    const auto buffer = run.template buffer<typename Values::value_type>(
        n * static_cast<detail::Position>(row.size()));
    run.visit(n, detail::MoveRow<Values, size_type, true>{row, pitch, begin - binner_.first,
                                                          permutation_.data(), buffer.data()});
    run.visit(n, detail::MoveRow<Values, size_type, false>{row, pitch, begin, permutation_.data(),
                                                           buffer.data()});
    run.finish();
  }
  /// Permutes as many rows as there are keys, from row 0.
  template <ExecutionSpace Execution, AnyView Values>
  void sort(const Execution& space, const Values& values) const {
    sort(space, values, 0, permutation_.extent_int(0));
  }
  template <AnyView Values, class... Range>
  void sort(const Values& values, Range... range) const {
    cohort::fence("cohort::BinSort::sort");
    sort(home_of(permutation_), values, range...);
  }

  /// The indices of the keys, bin after bin.
  COHORT_FUNCTION offset_type get_permute_vector() const { return permutation_; }
  /// Where each bin starts in the permutation.
  COHORT_FUNCTION offset_type get_bin_offsets() const { return offsets_; }
  COHORT_FUNCTION bin_count_type get_bin_count() const { return counts_; }

 private:
  using Binner = detail::Binning<const_key_view_type, BinOp>;

  template <class V>
  static execution_space home_of(const V& view) {
    return detail::home_instance<V, execution_space>(view);
  }

  detail::Position size() const { return static_cast<detail::Position>(permutation_.size()); }

  template <class Run>
  void bin_by_blocks(const Run& run) const {
    const auto place = [out = permutation_.data(), first = binner_.first](detail::Position i,
                                                                          detail::Position rank) {
      out[rank] = static_cast<size_type>(first + i);
    };
    const auto starts = detail::distribute(run, size(), binner_.bins, binner_, place);
    detail::store_all(run, binner_.bins, starts.data(), cohort::begin(offsets_));
    detail::store_all(run, binner_.bins,
                      detail::mapped(detail::Minus{}, starts.data() + 1, starts.data()),
                      cohort::begin(counts_));
  }

  template <class Run>
  void bin_by_atomics(const Run& run) const {
    detail::ClaimPlace<Binner, size_type> claim{binner_, counts_.data(), offsets_.data(), nullptr};
    cohort::deep_copy(run.space, counts_, 0);
    run.visit(size(), claim);
    cohort::exclusive_scan(run, counts_, offsets_, 0);
    cohort::deep_copy(run.space, counts_, 0);
    claim.permutation = permutation_.data();
    run.visit(size(), claim);
  }

  Binner binner_{};
  bool sort_within_bins_ = false;
  View<int*, Space> counts_;
  offset_type offsets_;
  offset_type permutation_;
};

}  // namespace cohort
