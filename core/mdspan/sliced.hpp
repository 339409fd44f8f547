// The layout of part of an array whose own layout has no rule for that.
#pragma once

#include <cohort/core/mdspan/vocabulary.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// Shifts the indices, puts back those that were dropped, and asks the mapping of the whole array.
/// `Kept` says which of that array's dimensions remain.
template <class Whole, bool... Kept>
struct SlicedLayout {
  template <class Extents>
  class mapping {
   public:
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = SlicedLayout;
    using Origin = std::array<index_type, sizeof...(Kept)>;

    mapping()
      requires std::is_default_constructible_v<Whole>
    = default;
    COHORT_FUNCTION mapping(const Whole& whole, const Origin& origin, const Extents& shape)
        : whole_(whole), origin_(origin), extents_(shape) {}
    template <class Other>
      requires std::is_constructible_v<Extents, Other>
    COHORT_FUNCTION mapping(const mapping<Other>& other)
        : mapping(other.whole_, other.origin_, Extents(other.extents_)) {}

    template <class... Indices>
    COHORT_FORCEINLINE_FUNCTION index_type operator()(Indices... indices) const {
      const index_type given[] = {static_cast<index_type>(indices)..., 0};
      return offset(given, std::make_index_sequence<sizeof...(Kept)>());
    }

    COHORT_FUNCTION const Extents& extents() const { return extents_; }
    COHORT_FUNCTION index_type required_span_size() const { return whole_.required_span_size(); }
    COHORT_FUNCTION index_type stride(rank_type r) const {
      std::size_t dimension = 0;
      while (place_of(dimension) != r) ++dimension;
      return whole_.stride(dimension);
    }

    COHORT_FUNCTION static constexpr bool is_always_unique() { return Whole::is_always_unique(); }
    COHORT_FUNCTION static constexpr bool is_always_exhaustive() { return false; }
    COHORT_FUNCTION static constexpr bool is_always_strided() { return Whole::is_always_strided(); }
    COHORT_FUNCTION bool is_unique() const { return whole_.is_unique(); }
    COHORT_FUNCTION static constexpr bool is_exhaustive() { return false; }
    COHORT_FUNCTION bool is_strided() const { return whole_.is_strided(); }

    COHORT_FUNCTION friend bool operator==(const mapping& a, const mapping& b) {
      bool same = a.whole_ == b.whole_ && a.extents_ == b.extents_;
      for (std::size_t r = 0; r != sizeof...(Kept); ++r)
        same = same && a.origin_[r] == b.origin_[r];
      return same;
    }

   private:
    template <class>
    friend class mapping;

    /// Where dimension `r` of the whole is among ours. A dropped one is just past them.
    COHORT_FUNCTION static constexpr std::size_t place_of(std::size_t r) {
      const bool kept[] = {Kept..., false};
      std::size_t place = 0;
      for (std::size_t earlier = 0; earlier != r; ++earlier) place += kept[earlier] ? 1 : 0;
      return kept[r] ? place : Extents::rank();
    }
    template <std::size_t r>
    static constexpr std::size_t place = place_of(r);

    template <std::size_t... R>
    COHORT_FORCEINLINE_FUNCTION index_type offset([[maybe_unused]] const index_type* given,
                                                  std::index_sequence<R...> /*ranks*/) const {
      return whole_((origin_[R] + given[place<R>])...);
    }

    Whole whole_ = {};
    Origin origin_ = {};
    Extents extents_ = {};
  };
};

/// The layout of a mirror. That of a slice is packed, or it would need the room of the whole array.
template <class Layout>
struct MirrorLayout : std::type_identity<Layout> {};
template <class Whole, bool... Kept>
struct MirrorLayout<SlicedLayout<Whole, Kept...>> : std::type_identity<LayoutRight> {};

}  // namespace cohort::detail
