// The types of the vendor's graphs, as programs know them, without the vendor's headers.
#pragma once

#include <cohort/config.hpp>

// The vendors' handles point to these.
#if defined(COHORT_ENABLE_CUDA)
struct CUgraph_st;
struct CUgraphExec_st;
#elif defined(COHORT_ENABLE_HIP)
struct ihipGraph;
struct hipGraphExec;
#endif

namespace cohort::detail::vendor {

#if defined(COHORT_ENABLE_CUDA)
using NativeGraph = CUgraph_st*;
using NativeExecutable = CUgraphExec_st*;
#elif defined(COHORT_ENABLE_HIP)
using NativeGraph = ihipGraph*;
using NativeExecutable = hipGraphExec*;
#else
using NativeGraph = struct EmulatorGraph*;
using NativeExecutable = struct EmulatorExecutable*;
#endif

}  // namespace cohort::detail::vendor
