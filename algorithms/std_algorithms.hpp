// The algorithms of <algorithm> and <numeric>, run by an execution space or by a team.
//
//     name([label,] space, first, last, ...)    name(team, first, last, ...)
//     name([label,] space, view, ...)           name(team, view, ...)
//
// Results are the standard's, and the work is complete on return. Every thread of a team must call.
#pragma once

#include <cohort/algorithms/std/copying.hpp>
#include <cohort/algorithms/std/iterator.hpp>
#include <cohort/algorithms/std/numeric.hpp>
#include <cohort/algorithms/std/ordering.hpp>
#include <cohort/algorithms/std/searching.hpp>
#include <cohort/algorithms/std/selecting.hpp>
