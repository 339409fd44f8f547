// Everything numeric that a kernel can call.
#pragma once

#include <cohort/core/numerics/bits.hpp>
#include <cohort/core/numerics/complex.hpp>
#include <cohort/core/numerics/complex_math.hpp>
#include <cohort/core/numerics/half.hpp>
#include <cohort/core/numerics/half_math.hpp>
#include <cohort/core/numerics/math.hpp>
#include <cohort/core/numerics/min_max.hpp>
#include <cohort/core/numerics/special_functions.hpp>
#include <cohort/core/numerics/traits.hpp>
