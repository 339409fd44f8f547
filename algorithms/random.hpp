// Pseudorandom numbers in kernels.
#pragma once

#include <cohort/algorithms/random/fill.hpp>
#include <cohort/algorithms/random/generators.hpp>
#include <cohort/algorithms/random/pool.hpp>
