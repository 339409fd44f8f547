#include <cohort/interop/mpi/transport.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <climits>
#include <memory>

namespace cohort::detail::transport {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 30;

}  // namespace

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail("%s failed: %s", call, text);
}

bool is_mpi_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

void require_mpi(const char* action) {
  if (!is_mpi_running()) fail("cannot %s before MPI_Init or after MPI_Finalize", action);
}

bool is_gpu_aware(std::string_view space_name) {
  if (space_name != "Cuda" && space_name != "HIP") return false;
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  if (space_name == "Cuda") return MPIX_Query_cuda_support() != 0;
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT)
  if (space_name == "HIP") return MPIX_Query_rocm_support() != 0;
#endif
#if defined(OPEN_MPI)
  return false;
#else
  // Cray's MPICH and MVAPICH take device pointers only when these are set.
  return environment("MPICH_GPU_SUPPORT_ENABLED") == "1" ||
         environment(space_name == "Cuda" ? "MV2_USE_CUDA" : "MV2_USE_ROCM") == "1";
#endif
}

Bytes::Bytes(std::size_t bytes) {
  if (bytes <= INT_MAX) {
    count_ = static_cast<int>(bytes);
    return;
  }
  MPI_Datatype piece = MPI_DATATYPE_NULL;
  check(MPI_Type_contiguous(static_cast<int>(piece_bytes), MPI_BYTE, &piece),
        "MPI_Type_contiguous");
  const std::size_t rest = bytes % piece_bytes;
  const int lengths[] = {static_cast<int>(bytes / piece_bytes), static_cast<int>(rest)};
  const MPI_Aint offsets[] = {0, static_cast<MPI_Aint>(bytes - rest)};
  const MPI_Datatype types[] = {piece, MPI_BYTE};
  check(MPI_Type_create_struct(2, lengths, offsets, types, &type_), "MPI_Type_create_struct");
  check(MPI_Type_commit(&type_), "MPI_Type_commit");
  MPI_Type_free(&piece);
}

// MPI keeps a freed type for as long as a message in flight uses it.
Bytes::~Bytes() {
  if (type_ != MPI_BYTE) MPI_Type_free(&type_);
}

MPI_Request start_send(const void* data, std::size_t bytes, int to, int tag, MPI_Comm comm) {
  const Bytes size(bytes);
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Isend(data, size.count(), size.type(), to, tag, comm, &request), "MPI_Isend");
  return request;
}

MPI_Request start_receive(void* data, std::size_t bytes, int from, int tag, MPI_Comm comm) {
  const Bytes size(bytes);
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Irecv(data, size.count(), size.type(), from, tag, comm, &request), "MPI_Irecv");
  return request;
}

MPI_Status receive(std::string_view label, void* data, std::size_t bytes, int from, int tag,
                   MPI_Comm comm) {
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status{};
  check(MPI_Mprobe(from, tag, comm, &message, &status), "MPI_Mprobe");
  if (from == MPI_PROC_NULL) return status;
  MPI_Count count = 0;
  check(MPI_Get_elements_x(&status, MPI_BYTE, &count), "MPI_Get_elements_x");
  const auto arrived = static_cast<std::size_t>(count);

  // A message of the wrong size is still taken, or its sender would wait for ever.
  const std::unique_ptr<char[]> dropped(arrived == bytes ? nullptr : new char[arrived]);
  const Bytes size(arrived);
  check(MPI_Mrecv(dropped ? dropped.get() : data, size.count(), size.type(), &message, &status),
        "MPI_Mrecv");
  if (dropped) {
    fail(
        "size mismatch: rank %d sent %zu bytes with tag %d, but View \"%s\" holds %zu; give both "
        "sides the same number and type of elements",
        status.MPI_SOURCE, arrived, status.MPI_TAG, std::string(label).c_str(), bytes);
  }
  return status;
}

void require_same_size(std::string_view label, std::size_t bytes, MPI_Comm comm) {
  const auto mine = static_cast<long long>(bytes);
  long long extremes[] = {mine, -mine};
  check(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_LONG_LONG, MPI_MAX, comm), "MPI_Allreduce");
  if (extremes[0] != -extremes[1]) {
    fail(
        "size mismatch: the ranks' Views in the allreduce of \"%s\" hold from %lld to %lld bytes; "
        "give all the same number and type of elements",
        std::string(label).c_str(), -extremes[1], extremes[0]);
  }
}

void allreduce(void* data, std::size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  int type_bytes = 0;
  check(MPI_Type_size(type, &type_bytes), "MPI_Type_size");
  const auto size = static_cast<std::size_t>(type_bytes);
  // MPI's operations take no derived types, so a long reduction goes in pieces.
  for (std::size_t done = 0; done < count; done += piece_bytes / size) {
    const auto length = static_cast<int>(std::min(count - done, piece_bytes / size));
    check(
        MPI_Allreduce(MPI_IN_PLACE, static_cast<char*>(data) + done * size, length, type, op, comm),
        "MPI_Allreduce");
  }
}

}  // namespace cohort::detail::transport
