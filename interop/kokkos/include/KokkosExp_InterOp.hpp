// The one spelling of a View's type that bindings for other languages are written for.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace cohort::Experimental {

/// The same View or DynRankView with its layout and memory space, and any memory traits, named.
template <class V>
struct python_view_type;

template <template <class, class...> class Kind, class Data, class... Properties>
struct python_view_type<Kind<Data, Properties...>> {
 private:
  using Traits = ViewTraits<Data, Properties...>;
  template <class... Flags>
  using With = Kind<Data, typename Traits::array_layout, typename Traits::memory_space, Flags...>;

 public:
  using type = std::conditional_t<std::is_same_v<typename Traits::memory_traits, MemoryTraits<0>>,
                                  With<>, With<typename Traits::memory_traits>>;
};

template <class V>
using python_view_type_t = typename python_view_type<std::remove_cvref_t<V>>::type;

}  // namespace cohort::Experimental
