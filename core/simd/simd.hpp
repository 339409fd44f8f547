// Packs, and kernels over them.
#pragma once

#include <cohort/core/simd/reductions.hpp>
#include <cohort/core/simd/vectorized.hpp>
#include <cohort/core/simd/view_access.hpp>
#include <cohort/core/simd/where.hpp>
