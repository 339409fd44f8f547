// The runtime API of CUDA or HIP. GPU(Malloc) is cudaMalloc or hipMalloc. For .cpp files only.
#pragma once

#include <cohort/config.hpp>

#if defined(COHORT_ENABLE_CUDA)
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif
