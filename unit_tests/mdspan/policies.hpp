// Layouts and accessors that a program might write.
#pragma once

#include <cohort/mdspan.hpp>

#include <cstddef>
#include <utility>

namespace cohort_test {

/// What the mappings below share.
template <class Layout, class Extents, bool unique, bool exhaustive, bool strided>
struct MappingBase {
  using extents_type = Extents;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = typename Extents::rank_type;
  using layout_type = Layout;

  MappingBase() = default;
  COHORT_FUNCTION MappingBase(const Extents& given) : shape(given) {}

  COHORT_FUNCTION const Extents& extents() const { return shape; }
  COHORT_FUNCTION static constexpr bool is_always_unique() { return unique; }
  COHORT_FUNCTION static constexpr bool is_always_exhaustive() { return exhaustive; }
  COHORT_FUNCTION static constexpr bool is_always_strided() { return strided; }
  COHORT_FUNCTION static constexpr bool is_unique() { return unique; }
  COHORT_FUNCTION static constexpr bool is_exhaustive() { return exhaustive; }
  COHORT_FUNCTION static constexpr bool is_strided() { return strided; }
  bool operator==(const MappingBase&) const = default;

  Extents shape;
};

/// Tiles of 4 by 4, row after row. Those at the edges have unused elements.
struct Tiled {
  template <class Extents>
  struct mapping : MappingBase<Tiled, Extents, true, false, false> {
    using MappingBase<Tiled, Extents, true, false, false>::MappingBase;
    COHORT_FUNCTION std::size_t tiles(int r) const { return (this->shape.extent(r) + 3) / 4; }
    COHORT_FUNCTION std::size_t required_span_size() const { return tiles(0) * tiles(1) * 16; }
    COHORT_FUNCTION std::size_t operator()(std::size_t i, std::size_t j) const {
      return (i / 4 * tiles(1) + j / 4) * 16 + i % 4 * 4 + j % 4;
    }
  };
};

/// One triangle of a matrix, which (i, j) and (j, i) share.
struct Symmetric {
  template <class Extents>
  struct mapping : MappingBase<Symmetric, Extents, false, true, false> {
    using MappingBase<Symmetric, Extents, false, true, false>::MappingBase;
    COHORT_FUNCTION std::size_t required_span_size() const {
      return this->shape.extent(0) * (this->shape.extent(0) + 1) / 2;
    }
    COHORT_FUNCTION std::size_t operator()(std::size_t i, std::size_t j) const {
      return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
    }
  };
};

/// A vector stored backwards, with a stride of -1. It slices intervals by itself.
struct Reversed {
  template <class Extents>
  struct mapping : MappingBase<Reversed, Extents, true, true, true> {
    using MappingBase<Reversed, Extents, true, true, true>::MappingBase;
    mapping() = delete;
    COHORT_FUNCTION std::size_t required_span_size() const { return this->shape.extent(0); }
    COHORT_FUNCTION std::size_t stride(std::size_t /*r*/) const { return ~std::size_t{0}; }
    COHORT_FUNCTION std::size_t operator()(std::size_t i) const {
      return this->shape.extent(0) - 1 - i;
    }
    friend auto submdspan_mapping(const mapping& whole, std::pair<std::size_t, std::size_t> part) {
      return cohort::submdspan_mapping_result{mapping(Extents(part.second - part.first)),
                                              whole.shape.extent(0) - part.second};
    }
  };
};

/// Shows ints that are stored as shorts, less a bias.
struct Biased {
  struct reference {
    short* stored;
    int bias;
    COHORT_FUNCTION operator int() const { return *stored + bias; }
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    COHORT_FUNCTION void operator=(int value) const { *stored = static_cast<short>(value - bias); }
  };
  using element_type = int;
  using data_handle_type = short*;
  using offset_policy = Biased;

  COHORT_FUNCTION reference access(short* data, std::size_t i) const { return {data + i, bias}; }
  COHORT_FUNCTION static short* offset(short* data, std::size_t i) { return data + i; }

  int bias = 0;
};

/// Shows each element's offset, from a handle that is a number.
struct Counting {
  using element_type = const int;
  using reference = int;
  using data_handle_type = int;
  using offset_policy = Counting;

  COHORT_FUNCTION static int access(int first, std::size_t i) { return offset(first, i); }
  COHORT_FUNCTION static int offset(int first, std::size_t i) {
    return first + static_cast<int>(i);
  }
};

}  // namespace cohort_test
