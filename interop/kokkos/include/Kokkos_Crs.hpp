// Rows of different lengths in one array, and the kernels that build and transpose them.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cohort/cohort.hpp>

#include <cstddef>
#include <string>

namespace cohort {

/// Row `r` has the entries from `row_map(r)` up to `row_map(r + 1)`. Copies share them.
template <class Data, class Arg1, class Arg2 = void,
          class Size = typename ViewTraits<Data*, Arg1, Arg2>::size_type>
class Crs {
  using Traits = ViewTraits<Data*, Arg1, Arg2>;

 public:
  using data_type = Data;
  using size_type = Size;
  using array_layout = typename Traits::array_layout;
  using execution_space = typename Traits::execution_space;
  using memory_space = typename Traits::memory_space;
  using device_type = typename Traits::device_type;
  using staticcrsgraph_type = Crs;
  using host_mirror_type = Crs<Data, array_layout, typename Traits::impl_mirror_space, Size>;
  using HostMirror = host_mirror_type;
  using row_map_type = View<Size*, array_layout, device_type>;
  using entries_type = View<Data*, array_layout, device_type>;

  Crs() = default;
  template <class RowMap, class Entries>
  COHORT_FUNCTION Crs(const RowMap& row_starts, const Entries& all_entries)
      : row_map(row_starts), entries(all_entries) {}

  COHORT_FUNCTION size_type numRows() const {
    return row_map.extent(0) == 0 ? 0 : static_cast<size_type>(row_map.extent(0) - 1);
  }

  row_map_type row_map;
  entries_type entries;
};

namespace detail {

/// A loop over `count` rows, on the GPU of `view` if it has one.
template <class V>
auto rows_beside(const V& view, std::size_t count) {
  using Space = typename V::execution_space;
  return RangePolicy<Space, IndexType<std::size_t>>(detail::home_instance(view), 0, count);
}

template <class RowMap, class Counts>
struct SumCounts {
  RowMap row_map;
  Counts counts;
  COHORT_FUNCTION void operator()(std::size_t row, std::size_t& total, bool final) const {
    total += static_cast<std::size_t>(counts(row));
    if (final) row_map(row + 1) = static_cast<typename RowMap::value_type>(total);
  }
};

/// Counts each entry into the row that it names, and stores it too if `out` has room for entries.
template <class Graph, class Counts>
struct TransposeRow {
  Graph in;
  Counts counts;
  Graph out;
  COHORT_FUNCTION void operator()(std::size_t row) const {
    for (auto k = in.row_map(row); k < in.row_map(row + 1); ++k) {
      const auto column = static_cast<std::size_t>(in.entries(k));
      if (column >= counts.extent(0)) {
        fail_anywhere("Only a square Crs can be transposed: each entry must be a row's number");
      }
      const auto place = cohort::atomic_fetch_inc(&counts(column));
      if (out.entries.data() != nullptr) {
        out.entries(out.row_map(column) + place) = static_cast<typename Graph::data_type>(row);
      }
    }
  }
};

template <class Graph, class Functor>
struct CountOrFillRow {
  Graph graph;
  typename Graph::row_map_type counts;  ///< Empty while filling.
  Functor functor;
  COHORT_FUNCTION void operator()(std::size_t index) const {
    const auto row = static_cast<typename Graph::size_type>(index);
    if (counts.is_allocated()) {
      counts(row) = functor(row, static_cast<typename Graph::data_type*>(nullptr));
    } else if (graph.row_map(row) != graph.row_map(row + 1)) {
      functor(row, &graph.entries(graph.row_map(row)));
    }
  }
};

}  // namespace detail

/// Allocates the row map for rows of these lengths, and returns their sum.
template <class RowMap, class Counts>
typename RowMap::value_type get_crs_row_map_from_counts(RowMap& row_map, const Counts& counts,
                                                        const std::string& label = "row_map") {
  using Size = typename RowMap::value_type;
  const RowMap starts(detail::beside(counts, view_alloc(label)), counts.extent(0) + 1);
  std::size_t total = 0;
  cohort::parallel_scan("Crs::row_map", detail::rows_beside(starts, counts.extent(0)),
                        detail::SumCounts<RowMap, Counts>{starts, counts}, total);
  if (total > static_cast<std::size_t>(finite_max_v<Size>)) {
    detail::fail("\"%s\" has %zu entries, more than its size_type can count. Use a wider one.",
                 label.c_str(), total);
  }
  row_map = starts;
  return static_cast<Size>(total);
}

/// Allocates the lengths of the rows of `graph`'s transpose.
template <class Counts, class... Args>
void get_crs_transpose_counts(Counts& counts, const Crs<Args...>& graph,
                              const std::string& label = "transpose_counts") {
  using Graph = Crs<Args...>;
  const detail::OwnLaunches own;
  counts = Counts(detail::beside(graph.row_map, view_alloc(label)), graph.numRows());
  cohort::parallel_for("Crs::count", detail::rows_beside(graph.row_map, graph.numRows()),
                       detail::TransposeRow<Graph, Counts>{graph, counts, {}});
  cohort::fence("Crs::count");
}

/// The entries of a row of the result are in no particular order.
template <class... Args>
void transpose_crs(Crs<Args...>& out, const Crs<Args...>& in) {
  using Graph = Crs<Args...>;
  const detail::OwnLaunches own;
  typename Graph::row_map_type counts;
  Graph result;
  cohort::get_crs_transpose_counts(counts, in);
  const auto total = cohort::get_crs_row_map_from_counts(result.row_map, counts);
  result.entries =
      typename Graph::entries_type(detail::beside(counts, view_alloc("entries")), total);
  cohort::deep_copy(counts, 0);
  cohort::parallel_for("Crs::transpose", detail::rows_beside(counts, in.numRows()),
                       detail::TransposeRow<Graph, decltype(counts)>{in, counts, result});
  cohort::fence("Crs::transpose");
  out = result;
}

/// `functor(row, entries)` returns the row's length. It is called with null, and then, unless the
/// row is empty, with the entries to write.
template <class Graph, class Functor>
void count_and_fill_crs(Graph& graph, typename Graph::size_type rows, const Functor& functor) {
  using Kernel = detail::CountOrFillRow<Graph, Functor>;
  const detail::OwnLaunches own;
  const typename Graph::row_map_type counts("counts", rows);
  const auto all = detail::rows_beside(counts, rows);
  cohort::parallel_for("Crs::count", all, Kernel{graph, counts, functor});
  graph.entries = typename Graph::entries_type(
      "entries", cohort::get_crs_row_map_from_counts(graph.row_map, counts));
  cohort::parallel_for("Crs::fill", all, Kernel{graph, {}, functor});
  cohort::fence("Crs::fill");
}

}  // namespace cohort
