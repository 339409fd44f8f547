// Which instructions run together with a given one. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/command/run.hpp>

#include <vector>

namespace cohort::detail::advisor {

using Instructions = std::vector<const Instruction*>;

struct Route {
  Instructions instructions;
  bool is_loop = false;
};

/// The shortest way from `place` back to itself, which is one turn of the innermost loop around it.
/// Outside any loop, it is the shortest way through the function that passes `place`. Functions
/// that are called on the way are not entered. No symbols are needed.
Route route_through(const Place& place);

/// The function's instructions in the order of their addresses, up to `place` and without it.
Instructions instructions_before(const Place& place);

}  // namespace cohort::detail::advisor
