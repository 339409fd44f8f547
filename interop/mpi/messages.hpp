// Sending, receiving and reducing Views of any layout in any memory space.
//
// A call that takes an execution space comes after that instance's work, and that instance's later
// work sees its result. A call without one waits for all work, and is complete when it returns.
#pragma once

#include <cohort/interop/mpi/message_buffer.hpp>

#include <complex>
#include <functional>
#include <utility>

namespace cohort {
namespace detail {

template <class T>
MPI_Datatype mpi_type_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return MPI_CXX_BOOL;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE;
  } else if constexpr (std::is_same_v<T, long double>) {
    return MPI_LONG_DOUBLE;
  } else if constexpr (std::is_same_v<T, complex<float>> ||
                       std::is_same_v<T, std::complex<float>>) {
    return MPI_C_FLOAT_COMPLEX;
  } else if constexpr (std::is_same_v<T, complex<double>> ||
                       std::is_same_v<T, std::complex<double>>) {
    return MPI_C_DOUBLE_COMPLEX;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                  "mpi::allreduce needs Views of standard integers, reals or complex numbers");
    const MPI_Datatype types[2][4] = {{MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T},
                                      {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T}};
    return types[std::is_signed_v<T>][sizeof(T) == 8 ? 3 : sizeof(T) / 2];
  }
}

/// Waits for all work, and gives the default instance that suits `V`.
template <class V>
typename V::execution_space after_all_work() {
  cohort::fence("cohort::mpi");
  return {};
}

}  // namespace detail

namespace mpi {

/// A send in flight. It keeps its View alive, and its destructor waits.
class Request {
 public:
  Request() = default;
  Request(MPI_Request request, std::function<void()> buffers)
      : request_(request), buffers_(std::move(buffers)) {}
  Request(Request&& other) noexcept { *this = std::move(other); }
  Request& operator=(Request&& other) noexcept {
    std::swap(request_, other.request_);
    std::swap(buffers_, other.buffers_);
    return *this;
  }
  ~Request() {
    if (buffers_ && detail::transport::is_mpi_running()) MPI_Wait(&request_, MPI_STATUS_IGNORE);
  }

  /// After this the View may be written again.
  void wait() {
    if (!buffers_) return;
    detail::transport::require_mpi("wait for a send");
    detail::transport::check(MPI_Wait(&request_, MPI_STATUS_IGNORE), "MPI_Wait");
    buffers_ = nullptr;
  }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
  std::function<void()> buffers_;  ///< Never called; it only owns what MPI is reading.
};

template <ExecutionSpace Space, detail::SendableView V>
[[nodiscard]] Request isend(const Space& space, const V& view, int destination, int tag,
                            MPI_Comm comm) {
  detail::MessageBuffer<V> buffer;
  detail::transport::require_message(detail::transport::Way::send, buffer.bytes(view), destination,
                                     tag, comm);
  buffer.pack(space, view);
  space.fence("cohort::mpi::isend");
  const void* data = buffer.address(view);
  std::function<void()> buffers = [view, buffer] {};
  return {detail::transport::start_send(data, buffer.bytes(view), destination, tag, comm),
          std::move(buffers)};
}

template <detail::SendableView V>
[[nodiscard]] Request isend(const V& view, int destination, int tag, MPI_Comm comm) {
  return mpi::isend(detail::after_all_work<V>(), view, destination, tag, comm);
}

template <ExecutionSpace Space, detail::SendableView V>
void send(const Space& space, const V& view, int destination, int tag, MPI_Comm comm) {
  mpi::isend(space, view, destination, tag, comm).wait();
}

template <detail::SendableView V>
void send(const V& view, int destination, int tag, MPI_Comm comm) {
  mpi::isend(view, destination, tag, comm).wait();
}

/// Fails, and leaves `view` as it was, unless the message is exactly its size.
template <ExecutionSpace Space, detail::SendableView V>
MPI_Status recv(const Space& space, const V& view, int source, int tag, MPI_Comm comm) {
  static_assert(!std::is_const_v<typename V::value_type>, "mpi::recv cannot fill a View of const");
  detail::MessageBuffer<V> buffer;
  detail::transport::require_message(detail::transport::Way::receive, buffer.bytes(view), source,
                                     tag, comm);
  space.fence("cohort::mpi::recv");
  const MPI_Status status = detail::transport::receive(view.label(), buffer.address(view),
                                                       buffer.bytes(view), source, tag, comm);
  if (source != MPI_PROC_NULL) buffer.unpack(space, view);
  return status;
}

template <detail::SendableView V>
MPI_Status recv(const V& view, int source, int tag, MPI_Comm comm) {
  const auto space = detail::after_all_work<V>();
  const MPI_Status status = mpi::recv(space, view, source, tag, comm);
  space.fence("cohort::mpi::recv");
  return status;
}

/// Replaces each element by its reduction over all ranks. Fails on all if their sizes differ.
template <ExecutionSpace Space, detail::SendableView V>
void allreduce(const Space& space, const V& view, MPI_Op op, MPI_Comm comm) {
  static_assert(!std::is_const_v<typename V::value_type>,
                "mpi::allreduce cannot write to a View of const");
  detail::transport::require_group("allreduce", comm);
  detail::MessageBuffer<V> buffer;
  buffer.pack(space, view);
  detail::transport::require_same_size(view.label(), view.size(), sizeof(typename V::value_type),
                                       comm);
  space.fence("cohort::mpi::allreduce");
  detail::transport::allreduce(buffer.address(view), view.size(),
                               detail::mpi_type_of<typename V::value_type>(), op, comm);
  buffer.unpack(space, view);
}

template <detail::SendableView V>
void allreduce(const V& view, MPI_Op op, MPI_Comm comm) {
  const auto space = detail::after_all_work<V>();
  mpi::allreduce(space, view, op, comm);
  space.fence("cohort::mpi::allreduce");
}

/// The same into `result`, which has the extents of `view`.
template <ExecutionSpace Space, detail::SendableView V, detail::SendableView Result>
void allreduce(const Space& space, const V& view, const Result& result, MPI_Op op, MPI_Comm comm) {
  cohort::deep_copy(space, result, view);
  mpi::allreduce(space, result, op, comm);
}

template <detail::SendableView V, detail::SendableView Result>
void allreduce(const V& view, const Result& result, MPI_Op op, MPI_Comm comm) {
  cohort::deep_copy(result, view);
  mpi::allreduce(result, op, comm);
}

/// Makes `sum` the exact sum over all ranks.
inline void allreduce(ExactAccumulator& sum, MPI_Comm comm) {
  detail::transport::require_group("allreduce", comm);
  detail::transport::allreduce(sum.impl_words(), ExactAccumulator::word_count, MPI_INT64_T, MPI_SUM,
                               comm);
}

}  // namespace mpi
}  // namespace cohort
