#include <cohort/memory_spaces/pool/pages.hpp>

#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

namespace cohort::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t huge_page = large_block_bytes;
constexpr auto never = Pages::Clock::time_point::max();
constexpr auto promotion_interval = 10ms;
/// The run's time over the time spent promoting. A program that streams through its arrays gains
/// nothing from huge pages, so it must not notice that.
constexpr int time_per_promoting = 64;

/// MADV_COLLAPSE, which Linux has had since 6.1, and C libraries only since later.
constexpr int collapse_now = 25;

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

char* align_down(char* pointer, std::size_t alignment) {
  return pointer - reinterpret_cast<std::uintptr_t>(pointer) % alignment;
}

char* align_up(char* pointer, std::size_t alignment) {
  return align_down(pointer + alignment - 1, alignment);
}

void unmap_range(char* begin, char* end) {
  if (begin < end) munmap(begin, static_cast<std::size_t>(end - begin));
}

/// Advises on the whole pages of size `page` that lie inside a range.
void advise_inside(char* pointer, std::size_t bytes, std::size_t page, int advice) {
  char* const begin = align_up(pointer, page);
  char* const end = align_down(pointer + bytes, page);
  if (begin < end) madvise(begin, static_cast<std::size_t>(end - begin), advice);
}

/// The range's next user may write only a little of it.
void drop_pages(char* pointer, std::size_t bytes) {
  advise_inside(pointer, bytes, page_bytes(), MADV_DONTNEED);
  advise_inside(pointer, bytes, huge_page, MADV_NOHUGEPAGE);
}

/// Whether the small pages of a huge one are this process's own, but for the few that may lie
/// between arrays. mincore() would also count those that were only read, which all share one page
/// of zeros.
bool is_written(int page_map, const char* begin) {
  constexpr std::uint64_t exclusively_mapped = std::uint64_t{1} << 56;
  std::uint64_t entries[huge_page / 4096];
  const std::size_t count = huge_page / page_bytes();
  const std::size_t first = reinterpret_cast<std::uintptr_t>(begin) / page_bytes();
  const ssize_t got = pread(page_map, entries, count * sizeof(*entries),
                            static_cast<off_t>(first * sizeof(*entries)));
  if (got != static_cast<ssize_t>(count * sizeof(*entries))) return false;
  const auto is_missing = [](std::uint64_t entry) { return (entry & exclusively_mapped) == 0; };
  return static_cast<std::size_t>(std::count_if(entries, entries + count, is_missing)) <=
         count / 32;
}

/// This rank's share of memory if the kernel counts every mapping against it, used or not.
std::size_t commit_limit() {
  constexpr int never_overcommit = 2;
  int mode = 0;
  std::ifstream("/proc/sys/vm/overcommit_memory") >> mode;
  if (mode != never_overcommit) return SIZE_MAX;
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / local_rank().count) * page_bytes();
}

/// The program may lower its limits at any time.
std::size_t mapping_limit(std::size_t limit) {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit found{};
    if (getrlimit(resource, &found) == 0) limit = std::min<std::size_t>(limit, found.rlim_cur);
  }
  return limit;
}

}  // namespace

bool lists_several(std::string_view numbers) {
  return numbers.find_first_of(",-") != std::string_view::npos;
}

Upstream Pages::upstream() {
  const auto chars = [](void* pointer) { return static_cast<char*>(pointer); };
  Upstream result;
  result.host_accessible = true;
  result.works_after_finalize = true;
  result.staggers_arrays = true;
  result.grow_bytes = result.initial_bytes;
  result.release_granule = huge_page;
  result.allocate = [this](std::size_t bytes, const char*) { return map(bytes); };
  result.release = [=, this](void* at, std::size_t bytes, const char*) { unmap(chars(at), bytes); };
  result.decommit = [=, this](void* at, std::size_t bytes) { decommit(chars(at), bytes); };
  result.offer = [=](void* at, std::size_t bytes) {
    advise_inside(chars(at), bytes, huge_page, MADV_FREE);
  };
  result.begin_large = [=, this](void* at, std::size_t bytes, std::string_view label) {
    begin_array(chars(at), bytes, label);
  };
  if (has_numa_nodes_) {
    result.end_large = [=, this](void* at, std::string_view label) { end_array(chars(at), label); };
  }
  // What is mapped and idle under a limit is lost to malloc.
  result.most_idle = [usual = result.most_idle, chunk = result.grow_bytes,
                      commit = commit_limit()](std::size_t in_use) {
    return std::min(usual(in_use) + chunk, std::max(mapping_limit(commit) / 64, 4 * huge_page));
  };
  return result;
}

void* Pages::map(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  const std::size_t offset = mappings_++ % 32 * array_stagger;
  lock.unlock();

  // Map a huge page too many, and cut both ends to huge-page boundaries.
  const std::size_t length = (offset + bytes + 2 * huge_page - 1) / huge_page * huge_page;
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  char* const first = static_cast<char*>(mapping);
  char* const begin = align_up(first, huge_page);
  unmap_range(first, begin);
  unmap_range(begin + length - huge_page, first + length);
  return begin + offset;
}

void Pages::unmap(char* pointer, std::size_t bytes) {
  std::unique_lock lock(mutex_);
  forget(pointer, bytes);
  lock.unlock();
  unmap_range(align_down(pointer, huge_page), align_up(pointer + bytes, huge_page));
}

void Pages::decommit(char* pointer, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  forget(pointer, bytes);
  drop_pages(pointer, bytes);
}

// With several NUMA nodes, pages that were placed for another array are dropped, so that this one's
// first touch decides again. Not so if it has the label or the size of a temporary.
void Pages::begin_array(char* pointer, std::size_t bytes, std::string_view label) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (const auto same = arrays_.find(pointer);
      same != arrays_.end() && same->second.bytes == bytes) {
    same->second.born = now;
    return;
  }
  forget(pointer, bytes);
  arrays_.emplace(pointer, Array{bytes, now, now + promotion_interval});
  if (next_promotion_.load() == never) last_promotion_ = now;
  next_promotion_ =
      std::min(next_promotion_.load(), std::max(now + promotion_interval, pauses_until_));

  const auto is_alike = [&, hash = std::hash<std::string_view>()(label)](const Temporary& each) {
    return each.label_hash == hash || each.bytes == bytes;
  };
  if (has_numa_nodes_ && std::ranges::none_of(temporaries_, is_alike)) drop_pages(pointer, bytes);
}

void Pages::end_array(char* pointer, std::string_view label) {
  const std::lock_guard lock(mutex_);
  const auto found = arrays_.find(pointer);
  if (found == arrays_.end() || Clock::now() - found->second.born > 1s) return;
  const Temporary latest{std::hash<std::string_view>()(label), found->second.bytes};
  const auto is_known = [&](const Temporary& each) {
    return each.label_hash == latest.label_hash && each.bytes == latest.bytes;
  };
  if (std::ranges::any_of(temporaries_, is_known)) return;
  temporaries_[temporary_count_++ % temporaries_.size()] = latest;
}

void Pages::expect_writes(char* pointer, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto found = first_past(pointer);
  if (found == arrays_.end()) return;
  auto& [begin, array] = *found;
  if (pointer < begin || pointer + bytes > begin + array.bytes || array.is_huge_inside) return;
  advise_inside(pointer, bytes, huge_page, MADV_HUGEPAGE);
  array.is_huge_inside = bytes == array.bytes;
}

void Pages::promote_if_due() {
  if (Clock::now() < next_promotion_.load()) return;
  const std::lock_guard lock(mutex_);
  const Clock::time_point start = Clock::now();
  const auto allowed = (start - last_promotion_) / time_per_promoting;
  const auto deadline = start + std::min<Clock::duration>(allowed, 100ms);
  const int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  Clock::time_point next = never;
  for (auto& [pointer, array] : arrays_) {
    if (array.next_look <= start) look_at(pointer, array, page_map, deadline);
    next = std::min(next, array.next_look);
  }
  if (page_map >= 0) close(page_map);
  last_promotion_ = Clock::now();
  // One page may take longer than was allowed, and the pause makes up for that.
  const auto pause = (last_promotion_ - start) * time_per_promoting;
  pauses_until_ = last_promotion_ + std::max<Clock::duration>(pause, promotion_interval);
  next_promotion_ = std::max(next, pauses_until_);
}

// An array shares the huge pages at its ends with its neighbours, which may never fill them.
void Pages::look_at(char* pointer, Array& array, int page_map, Clock::time_point deadline) {
  char* const first = align_down(pointer, huge_page);
  char* const end = pointer + array.bytes;
  for (; first + array.looked_at * huge_page < end; ++array.looked_at) {
    char* const page = first + array.looked_at * huge_page;
    const bool is_inside = page >= pointer && page + huge_page <= end;
    if (is_inside && array.is_huge_inside) continue;
    if (Clock::now() > deadline) return;
    if (!is_written(page_map, page)) {
      array.has_gaps |= is_inside || deadline - array.born < 1s;
    } else if (madvise(page, huge_page, collapse_now) != 0) {
      // This lifts drop_pages()'s ban, and lets an older kernel collapse it in its own time.
      madvise(page, huge_page, MADV_HUGEPAGE);
      madvise(page, huge_page, collapse_now);
    }
  }
  // An array that stays sparse is looked at ever more seldom.
  const auto age = std::max<Clock::duration>(deadline - array.born, promotion_interval);
  array.next_look = array.has_gaps ? deadline + age : never;
  array.is_huge_inside |= !array.has_gaps;
  array.looked_at = 0;
  array.has_gaps = false;
}

/// The first array that ends after `pointer`.
std::map<char*, Pages::Array>::iterator Pages::first_past(char* pointer) {
  const auto above = arrays_.lower_bound(pointer);
  if (above == arrays_.begin()) return above;
  const auto below = std::prev(above);
  return below->first + below->second.bytes > pointer ? below : above;
}

void Pages::forget(char* pointer, std::size_t bytes) {
  arrays_.erase(first_past(pointer), arrays_.lower_bound(pointer + bytes));
}

}  // namespace cohort::detail
