// The emulator under CUDA's names. Kokkos programs choose their GPU code by KOKKOS_ENABLE_CUDA and
// by the type Kokkos::Cuda, and would otherwise take the emulator for a CPU.
#pragma once

#include <cohort/exec_spaces/emulator.hpp>

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

#define __host__
#define __device__

namespace cohort {

using Cuda = Emulator;
using CudaSpace = EmulatorSpace;
using CudaUVMSpace = EmulatorManagedSpace;
using CudaHostPinnedSpace = EmulatorHostPinnedSpace;

/// What such programs use of CUDA itself. A call that fails throws, so each returns cudaSuccess.
namespace emulated_cuda {

enum cudaError_t { cudaSuccess };
using cudaStream_t = EmulatorStream*;

inline const char* cudaGetErrorString(cudaError_t /*status*/) { return "no error"; }
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);

void __syncthreads();
/// A barrier that returns how many of the block's threads gave a `predicate` other than 0.
int __syncthreads_count(int predicate);

}  // namespace emulated_cuda
}  // namespace cohort

using namespace cohort::emulated_cuda;

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
