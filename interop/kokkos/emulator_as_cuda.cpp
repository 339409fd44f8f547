#include <cohort/interop/kokkos/emulator_as_cuda.hpp>

#include <cohort/devices/kernel.hpp>

#include <unordered_map>

namespace cohort::emulated_cuda {

namespace vendor = detail::vendor;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

cudaError_t cudaDeviceSynchronize() {
  vendor::synchronize_device(Emulator().device_id());
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const int device = Emulator().device_id();
  *free = vendor::free_bytes(device);
  *total = vendor::describe_device(device).memory_bytes;
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = static_cast<cudaStream_t>(vendor::create_stream(Emulator().device_id()).handle);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  vendor::destroy(vendor::adopt_stream(stream));
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream == nullptr) return cudaDeviceSynchronize();  // CUDA's default stream.
  vendor::synchronize(vendor::adopt_stream(stream));
  return cudaSuccess;
}

void __syncthreads() { vendor::block_barrier(vendor::Purpose::user); }

int __syncthreads_count(int predicate) {
  // The emulator runs one thread at a time, but blocks overtake each other.
  static std::unordered_map<unsigned, int> count_of_block;
  int& count = count_of_block[vendor::blockIdx.x];
  count = 0;
  __syncthreads();
  count += predicate != 0 ? 1 : 0;
  __syncthreads();
  const int result = count;
  __syncthreads();
  return result;
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cohort::emulated_cuda
