// Many threads adding into one array: through a copy each on the host, and atomics on a device.
#pragma once

#include <cohort/algorithms/containers/rank_slots.hpp>
#include <cohort/algorithms/containers/refill.hpp>
#include <cohort/algorithms/containers/reshape.hpp>
#include <cohort/algorithms/std/executor.hpp>
#include <cohort/core/utility/elements.hpp>
#include <cohort/core/view/home.hpp>

#include <cstddef>
#include <string>
#include <type_traits>

namespace cohort {

#define COHORT_SCATTER_OPERATION(Name, identity_name, atomic, combined) \
  struct Name {                                                         \
    template <class T>                                                  \
    COHORT_FUNCTION static T identity() {                               \
      return reduction_identity<T>::identity_name();                    \
    }                                                                   \
    template <bool atomically, class T>                                 \
    COHORT_FUNCTION static void apply(T& a, const T& b) {               \
      if constexpr (atomically) {                                       \
        cohort::atomic(&a, b);                                          \
      } else {                                                          \
        a = static_cast<T>(combined);                                   \
      }                                                                 \
    }                                                                   \
  }
COHORT_SCATTER_OPERATION(ScatterSum, sum, atomic_add, a + b);
COHORT_SCATTER_OPERATION(ScatterProd, prod, atomic_mul, (a * b));
COHORT_SCATTER_OPERATION(ScatterMin, min, atomic_min, b < a ? b : a);
COHORT_SCATTER_OPERATION(ScatterMax, max, atomic_max, a < b ? b : a);
#undef COHORT_SCATTER_OPERATION

struct ScatterDuplicated {};
struct ScatterNonDuplicated {};
struct ScatterAtomic {};
struct ScatterNonAtomic {};

namespace detail {

template <class Device>
inline constexpr bool is_serial = std::is_same_v<typename Device::execution_space, Serial>;

template <class Device>
using DefaultDuplication =
    std::conditional_t<Device::execution_space::runs_on_host && !is_serial<Device>,
                       ScatterDuplicated, ScatterNonDuplicated>;

template <class Device, class Duplication>
using DefaultContribution =
    std::conditional_t<is_serial<Device> || std::is_same_v<Duplication, ScatterDuplicated>,
                       ScatterNonAtomic, ScatterAtomic>;

/// An element that can only be contributed to.
template <class T, class Op, bool atomically>
struct ScatterValue {
  T& target;

  COHORT_FUNCTION void update(const T& value) const {
    COHORT_MAY_COLLIDE();
    Op::template apply<atomically>(target, value);
  }
  COHORT_FUNCTION T& reference() const {
    COHORT_MAY_COLLIDE();
    return target;
  }

  COHORT_FUNCTION void operator+=(const T& value) const
    requires std::is_same_v<Op, ScatterSum>
  {
    update(value);
  }
  COHORT_FUNCTION void operator-=(const T& value) const { *this += static_cast<T>(-value); }
  COHORT_FUNCTION void operator++() const { *this += T(1); }
  COHORT_FUNCTION void operator--() const { *this -= T(1); }
  COHORT_FUNCTION void operator++(int) const { ++*this; }
  COHORT_FUNCTION void operator--(int) const { --*this; }
  COHORT_FUNCTION void operator*=(const T& value) const
    requires std::is_same_v<Op, ScatterProd>
  {
    update(value);
  }
  COHORT_FUNCTION void operator/=(const T& value) const
    requires std::is_same_v<Op, ScatterProd>
  {
    if constexpr (atomically) {
      cohort::atomic_div(&target, value);
    } else {
      reference() /= value;
    }
  }
};

/// Stands in for RankSlots where all threads share one array.
struct SharedCopy {
  COHORT_FUNCTION static int size() { return 1; }
  COHORT_FUNCTION static RankSlot* data() { return nullptr; }
  COHORT_FUNCTION static void release(int /*copy*/) {}
};

/// A copy other than the first is given its values by the first thread to use it. Idle copies thus
/// cost no time, and the pages of the others lie near their threads.
template <class T>
__attribute__((noinline)) COHORT_FUNCTION void open_copy(RankSlot& slot, [[maybe_unused]] T* copy,
                                                         [[maybe_unused]] std::size_t count,
                                                         [[maybe_unused]] T identity) {
  if (slot.in_use) return;
  COHORT_IF_ON_HOST((detail::refill(copy, count, identity);))
  slot.in_use = true;
}

/// Leaves only the first copy in use, and gives `count` of its elements the identity.
template <class T>
struct ResetCopies {
  static constexpr std::size_t grain = (32 << 10) / sizeof(T) + 1;

  T* first;
  std::size_t count;
  T identity;
  RankSlot* slots;
  int chains;

  Position blocks() const { return static_cast<Position>(count / grain) + 1; }

  COHORT_FUNCTION void operator[](Position block) const {
    [[maybe_unused]] const std::size_t begin = static_cast<std::size_t>(block) * grain;
    COHORT_IF_ON_HOST((detail::refill(first + begin, cohort::min(grain, count - begin), identity);))
    if (block != 0) return;
    for (int chain = 0; chain != chains; ++chain) {
      for (RankSlot* slot = slots + chain; slot != nullptr; slot = slot->spare) {
        slot->in_use = slot == slots;
      }
    }
  }
};

/// One thread's way into a ScatterView. It holds the copy of that thread's rank for as long as it
/// lives.
template <class Original, class Tokens, class Op, bool atomically>
class ScatterAccess {
  using T = typename Original::value_type;

 public:
  using value_type = ScatterValue<T, Op, atomically>;

  COHORT_FUNCTION ScatterAccess(const Original& first, std::size_t pitch, const Tokens& tokens)
      : tokens_(tokens),
        copy_(acquire(first, pitch)),
        view_(Tracker(), address(first, pitch, copy_), first.impl_map()) {}
  ScatterAccess(const ScatterAccess&) = delete;
  ScatterAccess& operator=(const ScatterAccess&) = delete;
  COHORT_FUNCTION ~ScatterAccess() { tokens_.release(copy_); }

  template <class... Indices>
  COHORT_FUNCTION value_type operator()(Indices... indices) const {
    return {view_(indices...)};
  }
  template <class Index>
  COHORT_FUNCTION value_type operator[](Index index) const {
    return (*this)(index);
  }

 private:
  static constexpr bool is_shared = std::is_same_v<Tokens, SharedCopy>;

  COHORT_FUNCTION int acquire([[maybe_unused]] const Original& first,
                              [[maybe_unused]] std::size_t pitch) const {
    if constexpr (is_shared) {
      return 0;
    } else {
      return tokens_.acquire(first.span() * sizeof(T), [&](int copy) {
        detail::open_copy(tokens_[copy], address(first, pitch, copy), first.span(),
                          Op::template identity<T>());
      });
    }
  }

  COHORT_FUNCTION T* address(const Original& first, std::size_t pitch, int copy) const {
    if constexpr (!is_shared) {
      if (__builtin_expect(copy >= tokens_.size(), 0))
        return static_cast<T*>(tokens_[copy].payload());
    }
    return first.data() + copy * pitch;
  }

  const Tokens& tokens_;
  int copy_;
  View<typename Original::data_type, typename Original::array_layout,
       typename Original::device_type, MemoryUnmanaged>
      view_;
};

/// Joins a block of elements of each copy that is in use into `out`. `in` shows the first copy.
template <class Op, class T, class Out, class In>
struct JoinCopies {
  Out out;
  In in;
  Position size;
  Position grain;
  const T* first;
  std::size_t pitch;
  RankSlot* slots;  ///< Null if there is one copy.
  int chains;
  bool skips_first;

  COHORT_FUNCTION void operator[](Position block) const {
    const auto join = [&](const T* copy) {
      const Position end = cohort::min(size, (block + 1) * grain);
      for (Position i = block * grain; i < end; ++i) {
        Op::template apply<false>(out[i], copy[&in[i] - first]);
      }
    };
    if (!skips_first) join(first);
    if (slots == nullptr) return;
    for (int chain = 0; chain != chains; ++chain) {
      if (chain != 0 && slots[chain].in_use) join(first + chain * pitch);
      for (RankSlot* spare = slots[chain].spare; spare != nullptr; spare = spare->spare) {
        if (spare->in_use) join(static_cast<const T*>(spare->payload()));
      }
    }
  }
};

}  // namespace detail

/// Call access() in a kernel and contribute afterwards. When not duplicated it works directly on
/// the View it was made from, and contributing to that View does nothing.
template <class Data, class Layout = DefaultExecutionSpace::array_layout,
          class Device = DefaultExecutionSpace, class Op = ScatterSum,
          class Duplication = detail::DefaultDuplication<Device>,
          class Contribution = detail::DefaultContribution<Device, Duplication>>
class ScatterView {
  static constexpr bool allocates = std::is_same_v<Duplication, ScatterDuplicated>;
  /// A device has too many threads for a copy each. They share one, and must use atomics.
  static constexpr bool duplicated = allocates && Device::execution_space::runs_on_host;

 public:
  using original_view_type = View<Data, Layout, Device>;
  using original_value_type = typename original_view_type::value_type;
  using original_reference_type = typename original_view_type::reference_type;
  using execution_space = typename Device::execution_space;
  using memory_space = typename Device::memory_space;
  using device_type = typename original_view_type::device_type;
  using is_reshapable = void;

  ScatterView() = default;

  template <class D, class... P>
  ScatterView(const execution_space& space, const View<D, P...>& original) : first_(original) {
    if constexpr (allocates) allocate(space, original.label(), first_.layout());
  }
  template <class D, class... P>
  ScatterView(const View<D, P...>& original) : ScatterView(home_of(original), original) {}

  /// Allocates, with a label or view_alloc and then the extents. Elements start at Op's identity.
  template <class... Extents>
  explicit ScatterView(const std::string& label, Extents... extents) {
    allocate(execution_space(), label, Layout(extents...));
  }
  template <detail::Options Options, class... Extents>
  explicit ScatterView(const Options& options, Extents... extents) {
    allocate(detail::pick<execution_space>(options.execution), options.label, Layout(extents...));
  }

  template <class D, class OtherDevice>
  COHORT_FUNCTION ScatterView(
      const ScatterView<D, Layout, OtherDevice, Op, Duplication, Contribution>& other)
      : first_(other.first_), pitch_(other.pitch_), tokens_(other.tokens_) {}

  template <class How = Contribution>
  COHORT_FUNCTION auto access() const {
    constexpr bool atomically = std::is_same_v<How, ScatterAtomic> || (allocates && !duplicated);
    return detail::ScatterAccess<original_view_type, Tokens, Op, atomically>(first_, pitch_,
                                                                             tokens_);
  }

  /// The first copy. Contributing to it gathers the others there.
  COHORT_FUNCTION original_view_type subview() const { return first_; }
  COHORT_FUNCTION bool is_allocated() const { return first_.is_allocated(); }

  /// Joins every copy into `view`, in the order of `space`'s other work.
  template <class D, class... P>
  void contribute_into(const execution_space& space, const View<D, P...>& view) const {
    static_assert(
        SpaceAccessibility<execution_space, typename ViewTraits<D, P...>::memory_space>::accessible,
        "the ScatterView's execution space cannot reach this View's memory");
    for (std::size_t r = 0; r != detail::max_rank; ++r) {
      if (view.extent(r) == first_.extent(r)) continue;
      detail::fail(
          "contribute: \"%s\" differs from the ScatterView in extent %zu; resize one of them",
          view.label().c_str(), r);
    }
    const bool is_first = view.data() == first_.data();
    if ((is_first && !duplicated) || first_.data() == nullptr) return;
    const bool order = detail::first_is_fastest(first_);
    const detail::ElementsOf<View<D, P...>> out(view, order);
    const detail::ElementsOf<original_view_type> in(first_, order);
    const auto join = [&]<class Out, class In>(const Out& to, const In& from) {
      const auto run = detail::executor(space, "cohort::contribute");
      const auto n = static_cast<detail::Position>(in.size());
      const detail::Position grain = run.on_host ? 1024 : 1;
      run.visit((n + grain - 1) / grain,
                detail::JoinCopies<Op, T, Out, In>{to, from, n, grain, first_.data(), pitch_,
                                                   tokens_.data(), copies(), is_first});
    };
    out.packed() && in.packed() ? join(out.data(), in.data()) : join(out, in);
    detail::keep_alive(space, view.impl_track(), first_.impl_track());
    if constexpr (duplicated) detail::keep_alive(space, tokens_.owner());
  }
  template <class D, class... P>
  void contribute_into(const View<D, P...>& view) const {
    contribute_into(home_of(first_), view);
  }

  /// Returns every copy to Op's identity.
  void reset(const execution_space& space) const { reset_from(space, 0); }
  void reset() const { reset(home_of(first_)); }

  /// The same, but leaves `view` alone if it is one of the copies.
  template <class D, class... P>
  void reset_except(const execution_space& space, const View<D, P...>& view) const {
    reset_from(space, view.data() == first_.data() ? 1 : 0);
  }
  template <class D, class... P>
  void reset_except(const View<D, P...>& view) const {
    reset_except(home_of(first_), view);
  }

  /// Keeps what was contributed to the elements that remain. New ones hold Op's identity.
  template <detail::IndexLike... Extents>
  void resize(Extents... extents) {
    if (has_extents(extents...)) return;
    const ScatterView old = *this;
    realloc(extents...);
    if (old.first_.data() == nullptr) return;
    old.contribute_into(old.first_);
    old.reset_except(old.first_);
    keep_common(old.first_, std::make_index_sequence<original_view_type::traits::rank>());
  }
  /// Keeps its memory if that has these extents and is not shared.
  template <detail::IndexLike... Extents>
  void realloc(Extents... extents) {
    if (can_reuse(extents...)) return reset();
    allocate(home_of(first_), first_.label(), Layout(extents...));
  }

  /// New elements start at the identity, whatever the options. WithoutInitializing only spares
  /// realloc the reset of memory that it keeps.
  template <detail::ReshapeOptions Options, class... Extents>
  void resize(const Options& /*options*/, Extents... extents) {
    resize(extents...);
  }
  template <detail::ReshapeOptions Options, class... Extents>
  void realloc(const Options& /*options*/, Extents... extents) {
    constexpr auto how = decltype(detail::mirror_options(std::declval<Options>()))::initialization;
    if (how != detail::Initialization::none || !can_reuse(extents...)) realloc(extents...);
  }

 private:
  template <class, class, class, class, class, class>
  friend class ScatterView;
  using T = original_value_type;
  using Tokens =
      std::conditional_t<duplicated, detail::RankSlots<execution_space>, detail::SharedCopy>;

  template <class V>
  static execution_space home_of(const V& view) {
    return detail::home_instance<V, execution_space>(view);
  }

  int copies() const { return static_cast<int>(tokens_.size()); }

  template <class... Extents>
  bool has_extents(Extents... extents) const {
    const original_view_type shape(static_cast<T*>(nullptr), Layout(extents...));
    bool same = is_allocated();
    for (std::size_t r = 0; r != original_view_type::traits::rank; ++r) {
      same = same && shape.extent(r) == first_.extent(r);
    }
    return same;
  }
  template <class... Extents>
  bool can_reuse(Extents... extents) const {
    return first_.use_count() == 1 && has_extents(extents...);
  }

  void allocate(const execution_space& space, const std::string& label, const Layout& layout) {
    const original_view_type shape(static_cast<T*>(nullptr), layout);
    // Whole cache lines and one more, so that copies neither share a line nor fall in one cache
    // set.
    constexpr std::size_t line = (128 + sizeof(T) - 1) / sizeof(T);
    const std::size_t count = detail::checked_bytes(label.c_str(), shape.impl_map().geometry(),
                                                    layout.dimension, sizeof(T)) /
                              sizeof(T);
    pitch_ = duplicated ? (count / line + 2) * line : count;
    if constexpr (duplicated) tokens_ = Tokens(space);
    const View<T**, LayoutRight, Device> all(view_alloc(space, WithoutInitializing, label),
                                             copies(), pitch_);
    first_ = original_view_type(all.impl_track(), all.data(), shape.impl_map());
    reset(space);
  }

  void reset_from(const execution_space& space, int first) const {
    const T identity = Op::template identity<T>();
    if constexpr (duplicated) {
      const std::size_t count = first == 0 ? first_.span() : 0;
      detail::expect_writes<memory_space>(first_.data(), count * sizeof(T));
      const detail::ResetCopies<T> reset{first_.data(), count, identity, tokens_.data(), copies()};
      detail::executor(space, "cohort::ScatterView::reset").visit(reset.blocks(), reset);
      detail::keep_alive(space, first_.impl_track(), tokens_.owner());
    } else if (first == 0) {
      cohort::deep_copy(space, first_, identity);
    }
  }

  template <std::size_t... R>
  void keep_common(const original_view_type& old, std::index_sequence<R...> /*ranks*/) const {
    const auto common = [&](const auto& view) {
      return cohort::subview(
          view, cohort::make_pair(std::size_t{0}, cohort::min(old.extent(R), first_.extent(R)))...);
    };
    cohort::deep_copy(common(first_), common(old));
  }

  original_view_type first_;
  std::size_t pitch_ = 0;  ///< Elements from one copy to the next.
  Tokens tokens_ = Tokens();
};

/// A ScatterView for `view`. `void` picks what is fastest on its space.
template <class Op = ScatterSum, class Duplication = void, class Contribution = void, class D,
          class... P>
auto create_scatter_view(const View<D, P...>& view) {
  using Device = typename ViewTraits<D, P...>::device_type;
  using Copies = std::conditional_t<std::is_void_v<Duplication>, detail::DefaultDuplication<Device>,
                                    Duplication>;
  using How = std::conditional_t<std::is_void_v<Contribution>,
                                 detail::DefaultContribution<Device, Copies>, Contribution>;
  return ScatterView<D, typename ViewTraits<D, P...>::array_layout, Device, Op, Copies, How>(view);
}
template <class Op, class D, class... P>
auto create_scatter_view(Op /*op*/, const View<D, P...>& view) {
  return cohort::create_scatter_view<Op>(view);
}
template <class Op, class Duplication, class Contribution, class D, class... P>
auto create_scatter_view(Op /*op*/, Duplication /*copies*/, Contribution /*how*/,
                         const View<D, P...>& view) {
  return cohort::create_scatter_view<Op, Duplication, Contribution>(view);
}

template <AnyView V, class... Args>
void contribute(const V& view, const ScatterView<Args...>& scatter) {
  scatter.contribute_into(view);
}
template <ExecutionSpace Space, AnyView V, class... Args>
void contribute(const Space& space, const V& view, const ScatterView<Args...>& scatter) {
  scatter.contribute_into(space, view);
}

}  // namespace cohort
