#include <cohort/interop/mpi/transport.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <climits>
#include <memory>
#include <optional>

namespace cohort::detail::transport {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 30;

void require_size(const char* action, std::size_t bytes) {
  if (bytes <= std::size_t{1} << 56) return;
  fail("cannot %s %zu bytes: no memory holds more than 2^56. Check the View's extents", action,
       bytes);
}

bool is_intercommunicator(const char* action, MPI_Comm comm) {
  require_mpi(action);
  if (comm == MPI_COMM_NULL) {
    fail("cannot %s on MPI_COMM_NULL; leave out the ranks that are not in the communicator",
         action);
  }
  int is_inter = 0;
  check(MPI_Comm_test_inter(comm, &is_inter), "MPI_Comm_test_inter");
  return is_inter != 0;
}

int largest_tag() {
  int* bound = nullptr;
  int is_set = 0;
  check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &is_set), "MPI_Comm_get_attr");
  return is_set != 0 ? *bound : 32767;
}

// Where in doubt the answer is no: staging costs time, but a wrong yes crashes.
#if defined(OPEN_MPI)

// Before version 5 the query tells only how Open MPI was built, not what its transports take.
bool takes_cuda_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && OMPI_MAJOR_VERSION >= 5
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

bool takes_hip_memory() {
#if defined(MPIX_ROCM_AWARE_SUPPORT)
  return MPIX_Query_rocm_support() != 0;
#else
  return false;
#endif
}

#else

/// Cray's MPICH and MVAPICH 2 have their own switches, and not all their versions have the query.
bool is_switched_on(const char* mvapich_variable) {
  return environment("MPICH_GPU_SUPPORT_ENABLED") == "1" || environment(mvapich_variable) == "1";
}

bool takes_cuda_memory() {
#if defined(MPIX_GPU_SUPPORT_CUDA)
  if (MPIX_Query_cuda_support() != 0) return true;
#endif
  return is_switched_on("MV2_USE_CUDA");
}

bool takes_hip_memory() {
#if defined(MPIX_GPU_SUPPORT_HIP)
  if (MPIX_Query_hip_support() != 0) return true;
#endif
  return is_switched_on("MV2_USE_ROCM");
}

#endif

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

void require_group(const char* action, MPI_Comm comm) {
  if (is_intercommunicator(action, comm)) {
    fail("cannot %s on an intercommunicator; join its groups with MPI_Intercomm_merge", action);
  }
}

void require_message(Way way, std::size_t bytes, int peer, int tag, MPI_Comm comm) {
  const bool receives = way == Way::receive;
  const char* action = receives ? "receive" : "send";
  int ranks = 0;
  check((is_intercommunicator(action, comm) ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &ranks),
        "MPI_Comm_size");
  require_size(action, bytes);
  if ((peer < 0 || peer >= ranks) && peer != MPI_PROC_NULL &&
      !(receives && peer == MPI_ANY_SOURCE)) {
    fail("cannot %s with rank %d as the peer; give one from 0 to %d, or MPI_PROC_NULL", action,
         peer, ranks - 1);
  }
  // Every MPI allows 32,767.
  if (tag < 0 ? !(receives && tag == MPI_ANY_TAG) : tag > 32767 && tag > largest_tag()) {
    fail("cannot %s with tag %d; give one from 0 to %d", action, tag, largest_tag());
  }
}

bool is_gpu_aware(std::string_view space_name) {
  if (space_name != "Cuda" && space_name != "HIP") return false;
  if (const std::optional<bool> told = settings().gpu_aware_mpi) return *told;
  return space_name == "Cuda" ? takes_cuda_memory() : takes_hip_memory();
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

bool all_agree(long long first, long long second, MPI_Comm comm) {
  long long most[] = {first, -first, second, -second};
  allreduce(most, 4, MPI_LONG_LONG, MPI_MAX, comm);
  return most[0] == -most[1] && most[2] == -most[3];
}

void require_same_size(std::string_view label, std::size_t count, std::size_t element_bytes,
                       MPI_Comm comm) {
  if (!all_agree(static_cast<long long>(count), static_cast<long long>(element_bytes), comm)) {
    fail(
        "size mismatch: in an allreduce, this rank's View \"%s\" has %zu elements of %zu bytes, "
        "but "
        "another's differs; give all the same number and type of elements",
        std::string(label).c_str(), count, element_bytes);
  }
  require_size("allreduce", count * element_bytes);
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
