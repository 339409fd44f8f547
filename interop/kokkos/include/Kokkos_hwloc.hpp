// The shape of the machine, and binding threads to it.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cohort/interop/kokkos/hwloc.hpp>
