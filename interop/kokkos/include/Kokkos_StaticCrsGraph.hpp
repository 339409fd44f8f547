// A sparse graph in compressed rows, as Kokkos 4 has it.
#pragma once

#include <Kokkos_Core.hpp>

namespace cohort {

/// The entries of one row of a graph.
template <class Graph>
struct GraphRowViewConst {
  using ordinal_type = const typename Graph::data_type;

  COHORT_FUNCTION GraphRowViewConst(ordinal_type* entries, ordinal_type& stride,
                                    ordinal_type& count)
      : length(count), entries_(entries), stride_(stride) {}
  template <std::integral Offset>
  COHORT_FUNCTION GraphRowViewConst(const typename Graph::entries_type& entries,
                                    ordinal_type& stride, ordinal_type& count, Offset first)
      : GraphRowViewConst(entries.data() + first, stride, count) {}

  COHORT_FUNCTION ordinal_type& colidx(ordinal_type& i) const { return entries_[i * stride_]; }
  COHORT_FUNCTION ordinal_type& operator()(ordinal_type& i) const { return colidx(i); }

  ordinal_type length;

 private:
  ordinal_type* entries_;
  ordinal_type stride_;
};

/// Row `r` has the entries from `row_map(r)` up to `row_map(r + 1)`.
template <class Data, class Arg1, class Arg2 = void, class Arg3 = void,
          class Size = typename ViewTraits<Data*, Arg1, Arg2, Arg3>::size_type>
class StaticCrsGraph {
  using Traits = ViewTraits<Data*, Arg1, Arg2, Arg3>;

 public:
  using data_type = Data;
  using size_type = Size;
  using array_layout = typename Traits::array_layout;
  using execution_space = typename Traits::execution_space;
  using device_type = typename Traits::device_type;
  using memory_traits = typename Traits::memory_traits;
  using staticcrsgraph_type = StaticCrsGraph;
  using host_mirror_type =
      StaticCrsGraph<Data, array_layout, typename Traits::impl_mirror_space, memory_traits, Size>;
  using HostMirror = host_mirror_type;
  using row_map_type = View<const Size*, array_layout, device_type, memory_traits>;
  using entries_type = View<Data*, array_layout, device_type, memory_traits>;
  using row_block_type = row_map_type;

  StaticCrsGraph() = default;
  template <class Entries, class RowMap>
  COHORT_FUNCTION StaticCrsGraph(const Entries& all_entries, const RowMap& row_starts)
      : entries(all_entries), row_map(row_starts) {}

  COHORT_FUNCTION size_type numRows() const {
    return row_map.extent(0) == 0 ? 0 : static_cast<size_type>(row_map.extent(0) - 1);
  }
  COHORT_FUNCTION constexpr bool is_allocated() const {
    return row_map.is_allocated() && entries.is_allocated();
  }
  template <std::integral Row>
  COHORT_FUNCTION GraphRowViewConst<StaticCrsGraph> rowConst(Row row) const {
    return {entries, 1, static_cast<Data>(row_map(row + 1) - row_map(row)), row_map(row)};
  }

  /// Fills row_block_offsets with the first rows of `blocks` runs of about equal cost. A row costs
  /// one for each entry, plus `row_cost`.
  void create_block_partitioning(size_type blocks, size_type row_cost = 4) {
    const auto starts = create_mirror_view_and_copy(HostSpace(), row_map);
    const auto cost_before = [&](size_type row) { return starts(row) + 1.0 * row * row_cost; };
    const View<Size*, array_layout, device_type> offsets(
        detail::beside(row_map, view_alloc("row_block_offsets")), blocks + 1);
    const auto on_host = create_mirror_view(offsets);
    const size_type rows = numRows();
    size_type row = 0;
    for (size_type block = 1; block < blocks && rows != 0; ++block) {
      const double share = cost_before(rows) * block / blocks;
      // Cut on whichever side of a row is nearer, so that a long row gets a block of its own.
      while (row < rows && cost_before(row) + cost_before(row + 1) < 2 * share) ++row;
      on_host(block) = row;
    }
    on_host(blocks) = rows;
    deep_copy(offsets, on_host);
    row_block_offsets = offsets;
  }

  entries_type entries;
  row_map_type row_map;
  row_block_type row_block_offsets;
};

/// A graph whose rows have the given sizes, with entries of zero.
template <class Graph, std::integral Count>
typename Graph::staticcrsgraph_type create_staticcrsgraph(const std::string& label,
                                                          const std::vector<Count>& sizes) {
  using Size = typename Graph::size_type;
  const View<Size*, typename Graph::array_layout, typename Graph::device_type> row_map(
      label, sizes.size() + 1);
  const auto starts = create_mirror_view(row_map);
  for (std::size_t row = 0; row != sizes.size(); ++row) {
    if (__builtin_add_overflow(starts(row), sizes[row], &starts(row + 1))) {
      detail::fail(
          "The graph \"%s\" has more entries than its size_type can count. Use a wider one.",
          label.c_str());
    }
  }
  deep_copy(row_map, starts);
  return {typename Graph::entries_type(label, starts(sizes.size())), row_map};
}

/// A graph with the given rows.
template <class Graph, class Entry>
typename Graph::staticcrsgraph_type create_staticcrsgraph(
    const std::string& label, const std::vector<std::vector<Entry>>& rows) {
  std::vector<std::size_t> sizes;
  for (const auto& row : rows) sizes.push_back(row.size());
  const auto graph = create_staticcrsgraph<Graph>(label, sizes);
  const auto entries = create_mirror_view(graph.entries);
  auto* next = entries.data();
  for (const auto& row : rows) next = std::copy(row.begin(), row.end(), next);
  deep_copy(graph.entries, entries);
  return graph;
}

/// Unlike the mirror of a View, this one holds a copy of the contents.
template <class Data, class... Args>
auto create_mirror(const StaticCrsGraph<Data, Args...>& graph) {
  const auto copy_of = [](const auto& view) {
    const auto copy = create_mirror(view);
    deep_copy(copy, view);
    return copy;
  };
  typename StaticCrsGraph<Data, Args...>::host_mirror_type mirror(copy_of(graph.entries),
                                                                  copy_of(graph.row_map));
  mirror.row_block_offsets = copy_of(graph.row_block_offsets);
  return mirror;
}

template <class Data, class... Args>
auto create_mirror_view(const StaticCrsGraph<Data, Args...>& graph) {
  using Graph = StaticCrsGraph<Data, Args...>;
  if constexpr (std::is_same_v<typename Graph::device_type::memory_space,
                               typename Graph::host_mirror_type::device_type::memory_space>) {
    typename Graph::host_mirror_type mirror(graph.entries, graph.row_map);
    mirror.row_block_offsets = graph.row_block_offsets;
    return mirror;
  } else {
    return create_mirror(graph);
  }
}

namespace detail {

template <class Entries>
struct LargestEntry {
  COHORT_FUNCTION void operator()(std::size_t i, typename Entries::value_type& largest) const {
    if (largest < entries(i)) largest = entries(i);
  }
  Entries entries;
};

}  // namespace detail

/// The largest entry, or 0 if none is positive.
template <class Data, class... Args>
Data maximum_entry(const StaticCrsGraph<Data, Args...>& graph) {
  using Graph = StaticCrsGraph<Data, Args...>;
  Data largest = 0;
  parallel_reduce("maximum_entry",
                  RangePolicy<typename Graph::execution_space>(detail::home_instance(graph.entries),
                                                               0, graph.entries.extent(0)),
                  detail::LargestEntry<typename Graph::entries_type>{graph.entries},
                  Max<Data>(largest));
  return largest < Data(0) ? Data(0) : largest;
}

}  // namespace cohort
