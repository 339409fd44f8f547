// Filling the ghost cells of a block from its neighbours' blocks.
#pragma once

#include <cohort/interop/mpi/halo_plan.hpp>
#include <cohort/interop/mpi/message_buffer.hpp>

#include <array>
#include <vector>

namespace cohort::mpi {

/// A reusable exchange for Views with the extents of `like`. Their first dimensions are those of
/// the Cartesian communicator `grid`, each with `width` ghost cells at both ends. Further
/// dimensions, such as a vector's components, go whole. Ghost cells without a neighbour are left.
///
/// Constructing, exchanging and destroying are collective. MPI is called on the calling thread.
template <detail::SendableView Field, ExecutionSpace Space = typename Field::execution_space>
class HaloExchange {
  static_assert(!std::is_const_v<typename Field::value_type>,
                "A halo exchange cannot fill a View of const");

 public:
  /// The exchange takes its place in the order of `space`.
  HaloExchange(const Space& space, const Field& like, MPI_Comm grid, int width = 1,
               Halo cells = Halo::full)
      : space_(space), plan_(grid, extents_of(like), sizeof(T), width, cells) {
    sides_.resize(plan_.links().size());
  }

  HaloExchange(const Field& like, MPI_Comm grid, int width = 1, Halo cells = Halo::full)
      : HaloExchange(detail::home_instance<Field, Space>(like), like, grid, width, cells) {}

  /// Waits for the instance's work, and sends. Until finish(), other work may read all of `field`
  /// but its ghost cells, and write all that is further than the width from them.
  void start(const Field& field) {
    plan_.require_ready(extents_of(field));
    field_ = field;
    for (std::size_t i = 0; i != sides_.size(); ++i) aim(sides_[i], plan_.links()[i]);
    for (Side& side : sides_) {
      if (!is_light(side)) side.outbox.pack(space_, side.outgoing);
    }
    space_.fence(
        "cohort::mpi::HaloExchange");  // If this throws a kernel's error, nothing has started.
    plan_.begin();
    for (std::size_t i = 0; i != sides_.size(); ++i) {
      Side& side = sides_[i];
      plan_.receive(plan_.links()[i], side.inbox.address(side.incoming), side.bytes);
    }
    for (std::size_t i = 0; i != sides_.size(); ++i) {
      Side& side = sides_[i];
      if (is_light(side)) side.outbox.pack_now(side.outgoing);
      plan_.send(plan_.links()[i], side.outbox.address(side.outgoing), side.bytes);
    }
  }

  /// Waits for the messages. The instance's later work sees the ghost cells filled.
  void finish() {
    if (detail::inside_capture) detail::expect_wait("cohort::mpi::HaloExchange");
    plan_.wait();
    for (Side& side : sides_) {
      is_light(side) ? side.inbox.unpack_now(side.incoming)
                     : side.inbox.unpack(space_, side.incoming);
    }
    field_ = {};
  }

  void exchange(const Field& field) {
    start(field);
    finish();
  }

 private:
  using T = typename Field::value_type;
  using Box = View<typename detail::DynamicData<T, Field::rank()>::type, LayoutStride,
                   typename Field::memory_space, MemoryUnmanaged>;

  struct Side {
    Box outgoing, incoming;
    std::size_t bytes = 0;
    detail::MessageBuffer<Box> outbox, inbox;
  };

  /// Whether the calling thread copies a side sooner than a kernel would.
  static bool is_light(const Side& side) {
    return Field::memory_space::execution_space::runs_on_host && side.bytes <= 16384;
  }

  static std::array<std::size_t, Field::rank()> extents_of(const Field& field) {
    std::array<std::size_t, Field::rank()> extents{};
    for (std::size_t r = 0; r != Field::rank(); ++r) extents[r] = field.extent(r);
    return extents;
  }

  void aim(Side& side, const detail::HaloPlan::Link& link) const {
    LayoutStride layout;
    std::size_t outgoing = 0;
    std::size_t incoming = 0;
    for (std::size_t r = 0; r != Field::rank(); ++r) {
      layout.stride[r] = field_.stride(r);
      if (layout.stride[r] != side.incoming.stride(r)) {
        side.inbox.forget_plan();
        side.outbox.forget_plan();
      }
      layout.dimension[r] = r < plan_.dimensions() ? link.extents[r] : field_.extent(r);
      if (r >= plan_.dimensions()) continue;
      outgoing += link.outgoing[r] * layout.stride[r];
      incoming += link.incoming[r] * layout.stride[r];
    }
    side.outgoing = Box(field_.data() + outgoing, layout);
    side.incoming = Box(field_.data() + incoming, layout);
    side.bytes = side.incoming.size() * sizeof(T);
  }

  Space space_;
  Field field_;  ///< Kept alive while MPI may use it.
  std::vector<Side> sides_;
  detail::HaloPlan plan_;  ///< Last, so that it waits for messages before their buffers go.
};

}  // namespace cohort::mpi
