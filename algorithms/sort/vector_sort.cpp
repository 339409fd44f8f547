#include <cohort/algorithms/sort/words.hpp>

#include <hwy/contrib/sort/vqsort.h>

namespace cohort::detail {
namespace {

template <class Word>
void sort_ascending(Word* words, Position n) {
  hwy::Sorter()(words, static_cast<std::size_t>(n), hwy::SortAscending());
}

}  // namespace

void vector_sort(std::uint32_t* words, Position n) { sort_ascending(words, n); }
void vector_sort(std::uint64_t* words, Position n) { sort_ascending(words, n); }
void vector_sort(WideWord* words, Position n) {
  sort_ascending(reinterpret_cast<hwy::uint128_t*>(words), n);
}

}  // namespace cohort::detail
