// Copies between Views of any layouts in any memory spaces, and between Views and values.
#pragma once

#include <cohort/core/patterns/parallel_for.hpp>
#include <cohort/core/runtime/own_launches.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/view/copy_plan.hpp>
#include <cohort/core/view/grid_copy.hpp>
#include <cohort/core/view/view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace cohort {
namespace detail {

/// The elements of one side of a copy.
template <class T, class Memory, std::size_t Rank>
struct Side {
  using value_type = T;
  using memory_space = Memory;
  using execution_space = typename Memory::execution_space;
  static constexpr std::size_t rank = Rank;

  Footprint footprint() const { return {data, sizeof(T), geometry}; }

  T* data;
  Geometry geometry;
  int gpu;  ///< The GPU whose kernels must be used to reach it, or any_gpu.
  bool is_contiguous = true;
};

template <class V>
int gpu_needed_for(const V& view) {
  return host_reaches<typename V::memory_space> ? any_gpu : detail::gpu_of(view);
}

template <class T, class V>
Side<T, typename V::memory_space, V::rank()> side_of(const V& view) {
  return {view.data(), view.impl_map().geometry(), detail::gpu_needed_for(view),
          view.span_is_contiguous()};
}

template <class Space, class To, class Source>
void copy_by_kernel(const Space& space, const To& to, const Source& from,
                    const Geometry& from_geometry) {
  using T = typename To::value_type;
  const OwnLaunches own;
  const auto launch = [&](std::size_t count, const auto& kernel) {
    Space::engine::for_each("cohort::deep_copy", RangePolicy<Space>(space, 0, count), kernel);
  };
  if constexpr (Space::runs_on_host) {
    const CopyPlan plan = plan_blocks(to.geometry, from_geometry);
    launch(plan.blocks, CopyBlock<T, Source>{to.data, from, plan});
  } else {
    for (const GridPlan& plan : plan_grids(to.geometry, from_geometry, space.concurrency())) {
      if (plan.rank == 1) {
        launch(plan.threads, GridCopy<T, Source, 1>(to.data, from, plan));
      } else if constexpr (To::rank > 1) {
        launch(plan.threads, GridCopy<T, Source, To::rank>(to.data, from, plan));
      }
    }
  }
}

/// The space that moves bytes between two memory spaces: a device's, if either is on one.
template <class To, class From>
using Mover =
    std::conditional_t<!host_reaches<typename To::memory_space> ||
                           !To::execution_space::runs_on_host,
                       typename std::conditional_t<host_reaches<typename To::memory_space>, To,
                                                   typename To::memory_space>::execution_space,
                       typename std::conditional_t<host_reaches<typename From::memory_space>, From,
                                                   typename From::memory_space>::execution_space>;

template <class Space, class... Views>
inline constexpr bool reaches_all = (reaches<Space, typename Views::memory_space>() && ...);

/// The execution space of either side that reaches both, if one does.
template <class To, class From>
using SpaceFor = std::conditional_t<reaches_all<typename To::execution_space, To, From>,
                                    typename To::execution_space, typename From::execution_space>;

/// Whether one kernel, on `Space` or on another, can do the whole copy.
template <class Space, class To, class From>
inline constexpr bool has_kernel =
    reaches_all<Space, To, From> || reaches_all<SpaceFor<To, From>, To, From>;

/// Has an instance of `Other` on `gpu` do `work`, in the order of `space`.
template <class Other, class Space, class Work>
void on_other_space(const Space& space, int gpu, const Work& work) {
  space.fence("cohort::deep_copy: before another space");
  const auto other = detail::instance_on<Other>(gpu);
  work(other);
  other.fence("cohort::deep_copy: after another space");
}

/// Calls `work(space)` if `Able` says that its type can do the work, and it runs on `gpu`.
/// Otherwise the work goes to another instance, which is of the type `Other` unless `Able`.
template <bool Able, class Other, class Space, class Work>
void on_able_space(const Space& space, int gpu, const Work& work) {
  if constexpr (!Able) {
    detail::on_other_space<Other>(space, gpu, work);
  } else if (detail::runs_on(space, gpu)) {
    work(space);
  } else if constexpr (!Space::runs_on_host) {
    detail::on_other_space<Space>(space, gpu, work);
  }
}

/// Copies within one memory space, or between two that some space reaches.
template <class Space, class To, class From>
void copy_elements(const Space& space, const To& to, const From& from) {
  using Other = SpaceFor<To, From>;
  const int gpu = to.gpu != any_gpu ? to.gpu : from.gpu;
  on_able_space<reaches_all<Space, To, From>, Other>(space, gpu, [&](const auto& able) {
    const typename From::value_type* const source = from.data;
    detail::copy_by_kernel(able, to, source, from.geometry);
  });
}

/// Copies raw bytes. Any GPU's stream will do, because a vendor copies between any two GPUs.
template <class To, class From, class Space>
void move_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
  constexpr bool able = std::is_same_v<Space, Mover<To, From>> || reaches_all<Space, To, From> ||
                        (!Space::runs_on_host && reaches_all<DefaultHostExecutionSpace, To, From>);
  on_able_space<able, Mover<To, From>>(space, any_gpu, [&]<class Able>(const Able& mover) {
    Able::engine::copy_bytes(mover, to, from, bytes);
  });
}

/// Room for a packed copy of `like`, on `gpu`, in memory of the kind of `Memory`. Elements that
/// have an assignment of their own are constructed, because it may read them.
template <class T, class Memory, class Space, class Like>
auto staging_for(const Space& /*space*/, const Like& like, std::size_t count, int gpu,
                 Tracker& owner) {
  // The program's own memory space may be short of room, or have no default.
  using Native = typename std::conditional_t<host_reaches<Memory> && reaches<Space, Memory>(),
                                             Space, typename Memory::execution_space>::memory_space;
  constexpr bool constructs = !std::is_trivially_copyable_v<T> &&
                              std::is_default_constructible_v<T> && host_reaches<Native>;
  constexpr auto how = constructs ? Initialization::sequential : Initialization::none;
  const AllocationOptions<Absent, Absent, how> options{"cohort::deep_copy staging", {}, {}, gpu};
  T* const data = detail::allocate_elements<T, Space, Native>(options, count, owner);
  detail::expect_writes<Native>(data, count * sizeof(T));
  return Side<T, Native, Like::rank>{data, packed_like(like.geometry), owner.gpu()};
}

/// Copies where no kernel can reach both sides: packs the source, moves the bytes, and unpacks
/// them.
template <class Space, class To, class From>
void copy_across(const Space& space, const To& to, const From& from, std::size_t count) {
  using T = typename To::value_type;
  Tracker owners[2];
  const auto outgoing =
      staging_for<T, typename From::memory_space>(space, to, count, from.gpu, owners[0]);
  detail::copy_elements(space, outgoing, from);
  if (to.is_contiguous) {
    move_bytes<To, decltype(outgoing)>(space, to.data, outgoing.data, count * sizeof(T));
  } else {
    const auto incoming =
        staging_for<T, typename To::memory_space>(space, to, count, to.gpu, owners[1]);
    move_bytes<decltype(incoming), decltype(outgoing)>(space, incoming.data, outgoing.data,
                                                       count * sizeof(T));
    detail::copy_elements(space, to, incoming);
  }
  detail::keep_alive(space, owners[0], owners[1]);
}

/// The bytes of a `T`, which can travel through staging without being constructed or counted.
template <class T>
struct __attribute__((may_alias)) BytesOf {
  alignas(T) unsigned char bytes[sizeof(T)];
};

template <class T, class Memory, std::size_t Rank>
auto as_plain_data(const Side<T, Memory, Rank>& side) {
  if constexpr (std::is_trivially_destructible_v<T>) {
    return side;
  } else {
    using Bytes = BytesOf<std::remove_const_t<T>>;
    using Element = std::conditional_t<std::is_const_v<T>, const Bytes, Bytes>;
    return Side<Element, Memory, Rank>{reinterpret_cast<Element*>(side.data), side.geometry,
                                       side.gpu, side.is_contiguous};
  }
}

/// Reads all of `from` before it writes any of `to`.
template <class Space, class To, class From>
void copy_overlapping(const Space& space, const To& to, const From& from, std::size_t count,
                      [[maybe_unused]] const char* label) {
  using T = typename To::value_type;
  if constexpr (std::is_copy_assignable_v<T> && (std::is_trivially_destructible_v<T> ||
                                                 (Space::runs_on_host && reaches_all<Space, To> &&
                                                  std::is_default_constructible_v<T>))) {
    Tracker owner;
    const auto saved = staging_for<T, typename To::memory_space>(space, to, count, to.gpu, owner);
    detail::copy_elements(space, saved, from);
    detail::copy_elements(space, to, saved);
    detail::keep_alive(space, owner);
  } else {
    fail(
        "deep_copy: View \"%s\" overlaps its source, and no temporary can be made of its elements. "
        "Copy through a View of your own.",
        label);
  }
}

/// Copies any layouts and element types, by kernels.
template <class Space, class To, class From>
void copy_sides(const Space& space, const To& to, const From& from, std::size_t count,
                bool spans_meet, const char* label) {
  using T = typename To::value_type;
  constexpr bool same_type = std::is_same_v<const T, typename From::value_type>;
  constexpr bool on_gpus =
      !host_reaches<typename To::memory_space> && !host_reaches<typename From::memory_space>;
  if constexpr (has_kernel<Space, To, From>) {
    if (spans_meet && may_overlap(to.footprint(), from.footprint())) {
      return detail::copy_overlapping(space, to, from, count, label);
    }
    if (to.gpu == from.gpu || to.gpu == any_gpu || from.gpu == any_gpu) {
      return detail::copy_elements(space, to, from);
    }
  }
  if constexpr (has_kernel<Space, To, From> && !on_gpus) {
    return;
  } else if constexpr (same_type || std::is_trivially_destructible_v<T>) {
    detail::copy_across(space, as_plain_data(to), as_plain_data(from), count);
  } else {
    fail(
        "deep_copy cannot convert the elements of \"%s\" on their way. Copy them as they are "
        "first.",
        label);
  }
}

/// Whether the ranges from each View's first byte to its last have any in common.
template <class To, class From>
bool spans_meet(const To& to, const From& from) {
  const auto a = reinterpret_cast<std::uintptr_t>(to.data());
  const auto b = reinterpret_cast<std::uintptr_t>(from.data());
  return a - b < from.span() * sizeof(*from.data()) || b - a < to.span() * sizeof(*to.data());
}

/// The shape that lets a sweep cut a copy or fill of contiguous Views. It is empty unless each View
/// covers its whole allocation, since a subview's indices differ from those that kernels use for
/// the same memory.
template <class To, class... From>
WholeView whole_view(const To& to, const From&... from) {
  constexpr bool is_left = std::is_same_v<typename To::array_layout, LayoutLeft>;
  constexpr std::size_t rank = To::rank();
  if constexpr (rank != 0 && rank <= 6 &&
                (is_left || std::is_same_v<typename To::array_layout, LayoutRight>)) {
    const std::size_t bytes = to.size() * sizeof(typename To::value_type);
    if (recorder != nullptr &&
        ((to.impl_track().bytes() == bytes) && ... && (from.impl_track().bytes() == bytes))) {
      return {rank, is_left || rank == 1, to.extent(is_left ? rank - 1 : 0), to.size()};
    }
  }
  return {};
}

/// Whether a device could write the elements of `To`, but would not count the Views in them.
template <class Space, class To, class... From>
inline constexpr bool host_may_own =
    !Space::runs_on_host && !std::is_trivially_destructible_v<typename To::value_type> &&
    reaches_all<DefaultHostExecutionSpace, To, From...>;

// core/mdspan/custom_copy.hpp defines these two.
template <class Space, class To, class From>
  requires CustomView<To> || CustomView<From>
void copy_views(const Space& space, const To& to, const From& from);
template <class Space, CustomView To>
void fill_view(const Space& space, const To& to, const typename To::const_value_type& value);

template <class Space, class To, class From>
void copy_views(const Space& space, const To& to, const From& from) {
  using T = typename To::value_type;
  using ToMemory = typename To::memory_space;
  using FromMemory = typename From::memory_space;
  constexpr bool same_type = std::is_same_v<T, typename From::non_const_value_type>;
  constexpr bool by_kernel = has_kernel<Space, ToMemory, FromMemory>;
  constexpr bool as_bytes = same_type && (std::is_trivially_copyable_v<T> || !by_kernel);
  if constexpr (host_may_own<Space, To, From>) {
    if (to.impl_track().destroys_on_host()) {
      return on_other_space<Deferred<DefaultHostExecutionSpace, To>>(
          space, any_gpu, [&](const auto& host) { detail::copy_views(host, to, from); });
    }
  }

  bool same_strides = true;
  for (std::size_t r = 0; r != To::rank(); ++r) {
    same_strides = same_strides && (to.extent(r) == 1 || to.stride(r) == from.stride(r));
  }
  if (to.size() == 0 || to.data() == nullptr || from.data() == nullptr) return;
  if constexpr (same_type) {
    if (same_strides && to.data() == from.data()) return;
  }
  const std::size_t bytes = to.size() * sizeof(T);
  if (to.span_is_contiguous()) detail::expect_writes<ToMemory>(to.data(), bytes);

  // The host moves overlapping bytes in the right order. A vendor's copy need not.
  constexpr bool may_meet = !by_kernel || (Space::runs_on_host && reaches_all<Space, To, From>);
  constexpr bool always_flat = as_bytes && may_meet && To::rank() <= 1 &&
                               To::map_type::always_contiguous && From::map_type::always_contiguous;
  // Assigning would release what the old element holds, and raw memory has no old element.
  constexpr bool as_bytes_if_raw = same_type && !std::is_trivially_destructible_v<T>;
  const bool is_flat = same_strides && to.span_is_contiguous() &&
                       (as_bytes || (as_bytes_if_raw && to.impl_track().is_raw(to.data())));
  if (always_flat || (is_flat && (may_meet || !detail::spans_meet(to, from)))) {
    const OwnLaunches own(detail::whole_view(to, from));
    if constexpr (as_bytes || as_bytes_if_raw) {
      move_bytes<To, From>(space, to.data(), from.data(), bytes);
    }
  } else if constexpr (!always_flat) {
    detail::copy_sides(space, side_of<T>(to), side_of<typename From::const_value_type>(from),
                       to.size(), detail::spans_meet(to, from), to.impl_track().label());
  }
  detail::keep_alive(space, to.impl_track(), from.impl_track());
}

template <class Space, class To>
void fill_elements(const Space& space, const To& to, const typename To::const_value_type& value) {
  using T = typename To::value_type;
  constexpr bool as_bytes = std::is_trivially_copyable_v<T>;
  constexpr bool as_pattern = as_bytes && Space::runs_on_host && 64 % sizeof(T) == 0;
  if (to.span_is_contiguous()) {
    const std::size_t bytes = to.size() * sizeof(T);
    const OwnLaunches own(detail::whole_view(to));
    detail::expect_writes<typename To::memory_space>(to.data(), bytes);
    if constexpr (as_bytes) {
      if (is_all_zero(&value, sizeof(T))) return Space::engine::zero_bytes(space, to.data(), bytes);
    }
    if constexpr (as_pattern) {
      return Space::engine::fill_bytes(space, to.data(), bytes, &value, sizeof(T));
    }
  }
  if constexpr (!as_pattern || !To::map_type::always_contiguous) {
    const auto side = side_of<T>(to);
    if constexpr (Space::runs_on_host &&
                  (!std::is_trivially_destructible_v<T> || sizeof(T) > 256)) {
      detail::copy_by_kernel(space, side, RepeatedFromHeap<T>{std::make_shared<const T>(value)},
                             side.geometry);
    } else {
      detail::copy_by_kernel(space, side, Repeated<T>{value}, side.geometry);
    }
  }
}

template <class Space, class To>
void fill_view(const Space& space, const To& to, const typename To::const_value_type& value) {
  if (to.size() == 0 || to.data() == nullptr) return;
  const auto fill = [&](const auto& able) { detail::fill_elements(able, to, value); };
  if constexpr (host_may_own<Space, To>) {
    if (to.impl_track().destroys_on_host()) {
      return on_other_space<Deferred<DefaultHostExecutionSpace, To>>(space, any_gpu, fill);
    }
  }
  on_able_space<reaches_all<Space, To>, typename To::execution_space>(space, gpu_needed_for(to),
                                                                      fill);
  detail::keep_alive(space, to.impl_track());
}

template <class To, class From>
CopyScope open_copy(const To& to, const From& from) {
  static_assert(!std::is_const_v<typename To::value_type>,
                "deep_copy cannot write to a View of const: drop the const");
  require_running("deep_copy to View", to.impl_track().label());
  return CopyScope(name_of<typename To::memory_space>(), to.impl_track().label(), to.data(),
                   name_of<typename From::memory_space>(), from.impl_track().label(), from.data(),
                   to.size() * sizeof(typename To::value_type));
}

/// A variable seen as a View.
template <class T, class Like>
using HostValue = View<T, Deferred<HostSpace, Like>, MemoryUnmanaged>;

/// Runs `work` on an instance of `Space` on `gpu`, after all other work and before any more. A
/// graph can record it, unless it `crosses` to or from memory that the caller is about to use.
template <class Space, class Work>
void between_fences(int gpu, bool crosses, const Work& work) {
  const bool is_recorded = inside_capture && !crosses;
  is_recorded ? expect_wait(only_for_order) : cohort::fence("cohort::deep_copy: before");
  const auto space = detail::instance_on<Space>(gpu);
  work(space);
  is_recorded ? expect_wait(only_for_order) : space.fence("cohort::deep_copy: after");
}

}  // namespace detail

/// Copies `source` to `destination`, which has the same extents, in the order of `space`. If they
/// overlap, `destination` gets the values that `source` had before.
template <ExecutionSpace Space, class D1, class... P1, class D2, class... P2>
void deep_copy(const Space& space, const View<D1, P1...>& destination,
               const View<D2, P2...>& source) {
  static_assert(ViewTraits<D1, P1...>::rank == ViewTraits<D2, P2...>::rank,
                "deep_copy needs Views of the same rank: take a subview of one");
  const auto scope = detail::open_copy(destination, source);
  for (std::size_t r = 0; r != ViewTraits<D1, P1...>::rank; ++r) {
    if (destination.extent(r) == source.extent(r)) continue;
    detail::fail_unlike_extents(destination.impl_track().label(), detail::extents_of(destination),
                                source.impl_track().label(), detail::extents_of(source));
  }
  detail::copy_views(space, destination, source);
}

/// Sets every element of `destination` to `value`, in the order of `space`.
template <ExecutionSpace Space, class D, class... P>
void deep_copy(const Space& space, const View<D, P...>& destination,
               typename ViewTraits<D, P...>::const_value_type& value) {
  using T = typename ViewTraits<D, P...>::const_value_type;
  const auto scope = detail::open_copy(destination, detail::HostValue<T, D>(&value));
  detail::fill_view(space, destination, value);
}

/// Reads a View of rank 0 into `value`, in the order of `space`.
template <ExecutionSpace Space, class D, class... P>
void deep_copy(const Space& space, typename ViewTraits<D, P...>::non_const_value_type& value,
               const View<D, P...>& source) {
  using T = typename ViewTraits<D, P...>::non_const_value_type;
  detail::expect_wait("deep_copy into a variable");
  cohort::deep_copy(space, detail::HostValue<T, D>(&value), source);
  detail::expect_wait("deep_copy into a variable");
}

// Without a space, each form waits for all earlier work and then for the copy.

template <class D1, class... P1, class D2, class... P2>
void deep_copy(const View<D1, P1...>& destination, const View<D2, P2...>& source) {
  using Space = detail::Mover<View<D1, P1...>, View<D2, P2...>>;
  int gpu = detail::any_gpu;
  if constexpr (!Space::runs_on_host) {
    gpu = detail::gpu_of(destination);
    if (gpu == detail::any_gpu) gpu = detail::gpu_of(source);
  }
  constexpr bool crosses = !std::is_same_v<typename ViewTraits<D1, P1...>::memory_space,
                                           typename ViewTraits<D2, P2...>::memory_space>;
  detail::between_fences<Space>(
      gpu, crosses, [&](const auto& space) { cohort::deep_copy(space, destination, source); });
}

template <class D, class... P>
void deep_copy(const View<D, P...>& destination,
               typename ViewTraits<D, P...>::const_value_type& value) {
  detail::between_fences<typename ViewTraits<D, P...>::execution_space>(
      detail::gpu_of(destination), false,
      [&](const auto& space) { cohort::deep_copy(space, destination, value); });
}

template <class D, class... P>
void deep_copy(typename ViewTraits<D, P...>::non_const_value_type& value,
               const View<D, P...>& source) {
  using T = typename ViewTraits<D, P...>::non_const_value_type;
  detail::expect_wait("deep_copy into a variable");
  cohort::deep_copy(detail::HostValue<T, D>(&value), source);
}

}  // namespace cohort
