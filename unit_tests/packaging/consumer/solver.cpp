// Clean C++17, much of which C++20 deprecates.
#include "solver.hpp"

#include <Kokkos_Macros.hpp>

#include <type_traits>

namespace {

enum Rows { rows = 6 };
enum Columns { columns = 7 };

struct Grid {
  int cells() const {
    return [=] { return scale * (rows * columns); }();
  }
  int scale;
};
static_assert(std::is_pod<Grid>::value);

}  // namespace

int app::Kokkos::answer() {
  volatile int total = 0;
  total += Grid{1}.cells();
  return total;
}
