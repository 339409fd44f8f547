// Gets a View's elements to and from a place where MPI can use them.
#pragma once

#include <cohort/cohort.hpp>
#include <cohort/interop/mpi/transport.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

template <class V>
concept SendableView = AnyView<V> && std::is_trivially_copyable_v<typename V::value_type> &&
                       require_built_in_access<V>();

template <class T, std::size_t Rank>
struct DynamicData : DynamicData<T*, Rank - 1> {};
template <class T>
struct DynamicData<T, 0> : std::type_identity<T> {};

/// A message holds elements with the last index fastest, whatever the layouts at its two ends. This
/// packs and stages only if it has to, and keeps its memory for the next View of that size.
template <SendableView V>
class MessageBuffer {
  using T = typename V::non_const_value_type;
  using Memory = typename V::memory_space;

 public:
  static std::size_t bytes(const V& view) { return view.size() * sizeof(T); }

  /// Where MPI reads or writes the elements of `view`.
  T* address(const V& view) {
    T* const in_order = packed_address(view);
    return needs_staging() ? reserve(staged_, view) : in_order;
  }

  /// Queues whatever brings the elements to address().
  template <class Space>
  void pack(const Space& space, const V& view) {
    if (!is_in_order(view)) cohort::deep_copy(space, packed(view), view);
    if (needs_staging()) cohort::deep_copy(space, staged(view), flat(view));
  }

  /// Queues whatever brings the elements from address().
  template <class Space>
  void unpack(const Space& space, const V& view) {
    if (needs_staging()) cohort::deep_copy(space, flat(view), staged(view));
    if (!is_in_order(view)) cohort::deep_copy(space, view, packed(view));
  }

  /// The same on the calling thread, for host memory that no queued work is using. Every View
  /// passed to one buffer must have the same strides as the last, unless forget_plan() is called.
  void pack_now(const V& view) {
    if (!is_in_order(view)) copy_now(packed(view), view);
  }
  void unpack_now(const V& view) {
    if (!is_in_order(view)) copy_now(view, packed(view));
  }
  void forget_plan() { has_plan_ = false; }

 private:
#if defined(COHORT_ENABLE_CUDA) || defined(COHORT_ENABLE_HIP) || defined(COHORT_ENABLE_EMULATOR)
  using Staging = std::conditional_t<host_reaches<Memory>, Memory, SharedHostPinnedSpace>;
#else
  using Staging = HostSpace;
#endif

  static bool needs_staging() {
    if constexpr (host_reaches<Memory>) {
      return false;
    } else {
      return !transport::is_gpu_aware(Memory::execution_space::name());
    }
  }

  static bool is_in_order(const V& view) {
    std::size_t expected = 1;
    for (std::size_t r = V::rank(); r-- > 0;) {
      if (view.extent(r) > 1 && view.stride(r) != expected) return false;
      expected *= view.extent(r);
    }
    return true;
  }

  template <class Buffer>
  static T* reserve(Buffer& buffer, const V& view) {
    if (buffer.size() != view.size()) {
      buffer =
          Buffer(beside(view, view_alloc("cohort::mpi buffer", WithoutInitializing)), view.size());
    }
    return buffer.data();
  }

  T* packed_address(const V& view) {
    return is_in_order(view) ? const_cast<T*>(view.data()) : reserve(packed_, view);
  }

  auto packed(const V& view) {
    LayoutRight layout;
    for (std::size_t r = 0; r != V::rank(); ++r) layout.dimension[r] = view.extent(r);
    using Data = typename DynamicData<T, V::rank()>::type;
    return View<Data, LayoutRight, Memory, MemoryUnmanaged>(packed_address(view), layout);
  }

  auto flat(const V& view) {
    return View<T*, Memory, MemoryUnmanaged>(packed_address(view), view.size());
  }

  const View<T*, Staging>& staged(const V& view) {
    reserve(staged_, view);
    return staged_;
  }

  template <class To, class From>
  void copy_now(const To& to, const From& from) {
    if (!std::exchange(has_plan_, true)) {
      copier_.plan = plan_blocks(to.impl_map().geometry(), from.impl_map().geometry());
    }
    copier_.to = to.data();
    copier_.from = from.data();
    for (std::size_t block = 0; block != copier_.plan.blocks; ++block) copier_(block);
  }

  CopyBlock<T, const T*> copier_{};
  bool has_plan_ = false;
  View<T*, Memory> packed_;
  View<T*, Staging> staged_;
};

}  // namespace cohort::detail
