#include <cohort/core/patterns/device_tokens.hpp>

#include <climits>

constinit thread_local int cohort::detail::smallest_token_copied = INT_MAX;
