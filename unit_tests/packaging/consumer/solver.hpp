#pragma once

namespace app::Kokkos {

int answer();

}  // namespace app::Kokkos
