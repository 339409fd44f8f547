#include <cohort/core/error.hpp>
#include <cohort/core/patterns/partition.hpp>

#include <cmath>

namespace cohort::detail {

void check_weights(std::span<const double> weights) {
  if (weights.empty() || weights.size() > max_partitions) {
    fail("partition_space was given %zu weights. Give from 1 to %d.", weights.size(),
         max_partitions);
  }
  double sum = 0;
  for (const double weight : weights) {
    if (!(weight >= 0)) fail("partition_space: a weight is %g. Give none below 0.", weight);
    sum += weight;
  }
  if (sum == 0 || std::isinf(sum)) {
    fail("partition_space: the weights add up to %g. Give a positive, finite sum.", sum);
  }
}

}  // namespace cohort::detail
