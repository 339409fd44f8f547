// The parallel sort of host spaces: deal the items into buckets, then sort each on one thread.
#pragma once

#include <cohort/algorithms/sort/distribute.hpp>
#include <cohort/algorithms/sort/items.hpp>
#include <cohort/algorithms/sort/quicksort.hpp>

#include <cstdint>

namespace cohort::detail {

inline constexpr Position max_buckets = 256;

/// Items in a temporary array, ordered like those of `source`.
template <class Source>
struct BufferedItems {
  using Item = typename Source::Item;
  Item* data;
  Source source;

  COHORT_FORCEINLINE_FUNCTION Item load(Position i) const { return data[i]; }
  COHORT_FORCEINLINE_FUNCTION void store(Position i, const Item& item) const { data[i] = item; }
  COHORT_FORCEINLINE_FUNCTION bool before(const Item& a, const Item& b) const {
    return source.before(a, b);
  }
};

/// Sorts `n` items through `buckets`, a power of two up to max_buckets. `sort_bucket(buffered,
/// begin, end)` sorts one. Each item's bucket is decided once, so no comparator can make it lose
/// any.
template <class Space, class Items, class SortBucket>
void sample_sort(const SpaceExecutor<Space>& run, const Items& items, Position n, Position buckets,
                 const SortBucket& sort_bucket) {
  using Item = typename Items::Item;
  const Position oversampling = cohort::max<Position>(16, 1024 / buckets);
  const Position sample_size = buckets * oversampling;
  const auto buffer = run.template buffer<Item>(n);
  const auto sample_buffer = run.template buffer<Item>(sample_size);
  const BufferedItems<Items> dealt{buffer.data(), items};
  const BufferedItems<Items> sample{sample_buffer.data(), items};
  run.finish();

  // Steps of the golden ratio cover the range evenly and fall in with no period of the input.
  for (Position k = 0; k < sample_size; ++k) {
    const std::uint64_t fraction = static_cast<std::uint64_t>(k) * 0x9e3779b97f4a7c15U >> 32;
    sample.store(k, items.load(static_cast<Position>(static_cast<double>(fraction) * 0x1p-32 *
                                                     static_cast<double>(n))));
  }
  detail::quicksort(sample, 0, sample_size);
  for (Position k = 1; k < buckets; ++k) sample.store(k, sample.load(k * oversampling));

  const auto bucket_of = [=](Position i) {
    const Item item = items.load(i);
    Position bucket = 0;
    for (Position half = buckets / 2; half > 0; half /= 2) {
      bucket += half & -static_cast<Position>(!items.before(item, sample.data[bucket + half]));
    }
    return bucket;
  };
  const auto starts = detail::distribute<std::uint8_t>(
      run, n, buckets, bucket_of,
      [=](Position i, Position rank) { dealt.store(rank, items.load(i)); });

  detail::run_jobs(run, buckets, [=](Position bucket) {
    const Position end = starts(bucket + 1);
    sort_bucket(dealt, starts(bucket), end);
    for (Position i = starts(bucket); i < end; ++i) items.store(i, dealt.load(i));
  });
  run.finish();
}

}  // namespace cohort::detail
