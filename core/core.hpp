// Everything in core that programs use.
#pragma once

#include <cohort/core/atomics/atomics.hpp>
#include <cohort/core/bad_alloc.hpp>
#include <cohort/core/numerics/numerics.hpp>
#include <cohort/core/patterns/exact_sum.hpp>
#include <cohort/core/patterns/location_reducers.hpp>
#include <cohort/core/patterns/nested.hpp>
#include <cohort/core/patterns/parallel_for.hpp>
#include <cohort/core/patterns/parallel_reduce.hpp>
#include <cohort/core/patterns/parallel_scan.hpp>
#include <cohort/core/patterns/partition.hpp>
#include <cohort/core/patterns/unique_token.hpp>
#include <cohort/core/policy/md_range_policy.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/profiling.hpp>
#include <cohort/core/utility/array.hpp>
#include <cohort/core/utility/local_deep_copy.hpp>
#include <cohort/core/utility/pair.hpp>
#include <cohort/core/utility/timer.hpp>
#include <cohort/core/view/deep_copy.hpp>
#include <cohort/core/view/mirror.hpp>
#include <cohort/core/view/resize.hpp>
#include <cohort/core/view/subview.hpp>
