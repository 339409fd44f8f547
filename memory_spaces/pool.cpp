#include <cohort/memory_spaces/pool.hpp>

#include <cohort/core/bad_alloc.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/memory_spaces/pool/heap.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <ostream>

namespace cohort::detail {
namespace {

/// No machine addresses more, and below it no sum of sizes overflows.
constexpr std::size_t largest_request = std::size_t{1} << 56;

std::string usage_lines(const std::vector<LabelUsage>& usage, std::size_t most) {
  std::string lines;
  for (std::size_t i = 0; i < std::min(most, usage.size()); ++i) {
    lines += formatted("\n  %10s  \"%s\"", readable_bytes(usage[i].bytes).c_str(),
                       usage[i].label.c_str());
    if (usage[i].count > 1) lines += formatted(" (%zu allocations)", usage[i].count);
  }
  return lines;
}

/// A freed block that work in flight may still touch.
struct Held {
  bool is_due() const {
    // A forked child has none of its parent's work.
    return generation != fork_generation() ||
           std::ranges::all_of(milestones, [](const Milestone& each) { return each.reached(); });
  }

  Block* block;
  std::vector<Milestone> milestones;
  unsigned generation = fork_generation();
};

/// Holds a pool's lock, and collects what is to be destroyed once it has let go.
struct Session {
  explicit Session(std::mutex& mutex) : lock(mutex) {}

  std::list<Chunk> surplus;
  std::list<Held> reclaimed;
  std::lock_guard<std::mutex> lock;
};

}  // namespace

/// A function that takes a Session needs the lock held. The others take the lock themselves.
struct Pool::State {
  std::shared_ptr<const Source> current_source() {
    const Session session(mutex);
    return source;
  }

  /// Null if no free block will do.
  void* reuse(const char* label, std::size_t bytes) {
    Session session(mutex);
    if (!source) return nullptr;
    reclaim(session);
    const std::size_t size = source->footprint(bytes);
    Block* block = source->shares_chunk(bytes)
                       ? heap.take(size, source->padding(size))
                       : heap.take_whole(size, size + affordable_waste(size));
    return block == nullptr ? nullptr : occupy(session, *block, label, bytes);
  }

  /// Null if upstream has no more.
  void* grow(const Source& from, const char* label, std::size_t bytes) {
    std::unique_lock lock(mutex);
    const bool is_first = !heap.has_shared_chunks();
    lock.unlock();
    std::list<Chunk> fetched = from.fetch(label, bytes, is_first);
    if (fetched.empty()) return nullptr;
    // Another thread may have grown the pool meanwhile. Then this chunk goes straight back.
    if (void* pointer = reuse(label, bytes)) return pointer;

    Session session(mutex);
    if (&from != source.get()) fail_not_running("allocate", label);
    most_idle = from.upstream.most_idle(bytes_in_use + bytes);
    const std::size_t size = from.footprint(bytes);
    return occupy(session, heap.take_from(fetched, size + from.padding(size)), label, bytes);
  }

  /// How much larger than `size` a free chunk may be, to serve it. While they are in use, all such
  /// chunks together waste under 1% of a GPU's memory.
  std::size_t affordable_waste(std::size_t size) const {
    const std::size_t budget = std::max<std::size_t>(high_water_bytes / 128, 32 << 20);
    return std::min(size, budget - std::min(budget, wasted_bytes));
  }

  static std::size_t waste_in(const Block& block) {
    return block.chunk->is_shared ? 0 : block.size - block.bytes;
  }

  void* occupy(Session& session, Block& block, const char* label, std::size_t bytes) {
    try {
      block.label = label;
      const auto& begin_large = source->upstream.begin_large;
      if (bytes >= large_block_bytes && begin_large) begin_large(block.pointer(), bytes, label);
      in_use.insert(block);
    } catch (...) {
      heap.give(block);
      throw;
    }
    block.bytes = bytes;
    block.stamp = inside_queue ? next_stamp() : 0;
    bytes_in_use += source->rounded(bytes);
    wasted_bytes += waste_in(block);
    swing = std::max(swing, std::min(bytes_in_use, high_water_bytes) - low_water_bytes);
    if (bytes_in_use > high_water_bytes) low_water_bytes = high_water_bytes = bytes_in_use;
    source->guard(block.pointer(), bytes, true);
    shed(session);
    return block.pointer();
  }

  Block& find(const Session& /*session*/, const void* pointer) {
    if (Block* block = in_use.find(pointer)) return *block;
    fail("%p cannot be freed: it is not an allocation in %s memory, or is already freed", pointer,
         name.c_str());
  }

  void vacate(const Session& /*session*/, Block& block) {
    in_use.remove(block);
    wasted_bytes -= waste_in(block);
    const std::size_t bytes = std::exchange(block.bytes, 0);
    bytes_in_use -= block.chunk->source->rounded(bytes);
    low_water_bytes = std::min(low_water_bytes, bytes_in_use);
    if (bytes < large_block_bytes || !source) return;
    most_idle = source->upstream.most_idle(bytes_in_use);
    if (source->upstream.end_large) source->upstream.end_large(block.pointer(), block.label);
  }

  /// Frees a block that no work can touch.
  void give(Block& block) {
    if (block.size >= large_block_bytes) {
      const Source& from = *block.chunk->source;
      if (from.upstream.offer && heap.dirty_bytes() + block.size > from.unoffered_limit()) {
        from.upstream.offer(block.pointer(), block.size);
      }
    }
    heap.give(block);
  }

  /// Frees `pointer`, or holds it back if queued work may still use it. If this throws bad_alloc,
  /// the block is still allocated. Returns true if the pool now holds back more than may lie idle,
  /// and only waiting for the device can free that.
  bool release(void* pointer) {
    std::vector<Milestone> milestones;
    if (is_running()) milestones = pending_work();

    Session session(mutex);
    Block& block = find(session, pointer);
    // Among many blocks each record is a cache miss, and these two need not wait for each other.
    __builtin_prefetch(block.below);
    __builtin_prefetch(block.above);
    // A block that a queued task allocated cannot be used by work that was submitted before it,
    // which includes that task. Without this rule a long task, such as a partition_master function,
    // could never reuse its temporaries.
    if (block.stamp != 0) {
      std::erase_if(milestones, [&](const Milestone& milestone) {
        return milestone.stamp != 0 && milestone.stamp < block.stamp;
      });
    }
    const bool has_foreign_work = source && source->upstream.add_foreign_work;
    if (has_foreign_work) source->upstream.add_foreign_work(milestones);
    const bool must_wait = !milestones.empty();
    if (must_wait) {
      held.push_back({&block, std::move(milestones)});
      held_bytes += block.size;
    }
    vacate(session, block);
    if (!must_wait) give(block);
    reclaim(session);
    shed(session);
    return has_foreign_work && held_bytes > source->idle_limit(swing, most_idle);
  }

  /// Frees the held blocks whose work has finished. They become due in the order that they were
  /// held, so this stops at the first that is not.
  void reclaim(Session& session) {
    while (!held.empty() && held.front().is_due()) {
      held_bytes -= held.front().block->size;
      give(*held.front().block);
      session.reclaimed.splice(session.reclaimed.end(), held, held.begin());
    }
  }

  void reclaim_and_shed() {
    Session session(mutex);
    reclaim(session);
    shed(session);
  }

  /// How much may be held before a request for `bytes` waits for it rather than grow the pool.
  std::size_t held_limit(const Source& from, std::size_t bytes) {
    // Device blocks are freed only by waiting for the device. Let several temporaries gather for
    // each wait, unless they are large.
    if (from.upstream.add_foreign_work) {
      return std::clamp(16 * bytes, large_block_bytes / 2, std::max(bytes, usual_idle_bytes / 2));
    }
    // A host that runs far ahead of its queues would otherwise grow the pool without end.
    const Session session(mutex);
    return 4 * std::max(usual_idle_bytes, bytes_in_use);
  }

  /// Waits until at most `bytes` of what is held now is left, where that cannot deadlock.
  void wait_for_held(std::size_t bytes) {
    std::vector<Milestone> milestones;
    {
      const Session session(mutex);
      std::size_t left = held_bytes;
      for (auto each = held.begin(); left > bytes; left -= each++->block->size) {
        if (each->is_due()) continue;
        milestones.insert(milestones.end(), each->milestones.begin(), each->milestones.end());
      }
    }
    for (const Milestone& milestone : milestones) {
      // Two partitions that waited for each other would never finish.
      if (milestone.stamp == 0 || !(inside_queue || inside_kernel)) milestone.wait();
    }
  }

  /// Gives up what is idle beyond the bounds. However the free blocks lie, resident memory stays
  /// within a 32nd of the peak. A program whose blocks keep moving would pay for that with page
  /// faults in every step, and gets an eighth.
  void shed(Session& session) {
    if (source) {
      const std::size_t limit = source->idle_limit(swing, most_idle);
      const std::size_t parts = shed_below_peak > high_water_bytes ? 8 : 32;
      const std::size_t most_resident = high_water_bytes + high_water_bytes / parts + (1 << 20);
      const std::size_t dirty = heap.dirty_bytes();
      heap.shed(limit, std::min(limit, most_resident - bytes_in_use));
      if (bytes_in_use < high_water_bytes) shed_below_peak += dirty - heap.dirty_bytes();
    }
    heap.collect(session.surplus, source != nullptr);
  }

  static void tidy_everywhere() {
    for (State* pool = newest; pool != nullptr; pool = pool->older) {
      if (pool->held_bytes != 0) pool->reclaim_and_shed();
      if (pool->after_fence != nullptr) pool->after_fence();
    }
  }

  const std::string name;
  const std::function<Upstream()> connect;
  void (*const after_fence)();
  const std::string step_name = name + " pool";

  static std::atomic<State*> newest;
  State* older = nullptr;

  ForkSafeMutex mutex{};
  std::shared_ptr<const Source> source{};  ///< Null until the first use in each run.
  Heap heap{};
  BlockIndex in_use{};
  std::size_t bytes_in_use = 0;
  std::size_t high_water_bytes = 0;
  std::size_t low_water_bytes = 0;  ///< The least in use since the high-water mark was set.
  std::size_t swing = 0;            ///< The most that has been freed and then taken again.
  std::size_t shed_below_peak = 0;  ///< Written bytes given back while no new peak was being set.
  std::size_t most_idle = 0;        ///< Upstream's answer, as of the latest large change.
  std::size_t wasted_bytes = 0;     ///< What unshared chunks in use have beyond their requests.
  std::list<Held> held{};           ///< Oldest first.
  std::atomic<std::size_t> held_bytes = 0;
  BlockList<&Block::peers> stranded{};  ///< Freed when there was no memory for a Held.
};

constinit std::atomic<Pool::State*> Pool::State::newest = nullptr;

Pool::Pool(const char* space_name, std::function<Upstream()> connect, void (*after_fence)())
    : state_(*new State{space_name, std::move(connect), after_fence}) {
  while (!State::newest.compare_exchange_weak(state_.older, &state_)) {
  }
  set_after_fence(State::tidy_everywhere);
}

void Pool::start() {
  if (state_.current_source()) return;
  const auto source = std::make_shared<const Source>(state_.name.c_str(), state_.connect());
  {
    Session session(state_.mutex);
    if (state_.source) return;
    state_.source = source;
    state_.low_water_bytes = state_.high_water_bytes = state_.bytes_in_use;
    state_.swing = state_.shed_below_peak = 0;
    state_.shed(session);
  }
  push_teardown(state_.step_name.c_str(), [this] { stop(); });
}

/// Live blocks stay where they are, in closed chunks that go when they have.
void Pool::stop() {
  for (const Session session(state_.mutex); Block* block = state_.stranded.first;) {
    state_.stranded.remove(*block);
    state_.heap.give(*block);
  }
  trim();
  if (const auto alive = settings().report_leaks ? live_allocations() : std::vector<LabelUsage>();
      !alive.empty()) {
    std::fprintf(stderr, "Cohort: %s allocations alive at finalize:%s\n", state_.name.c_str(),
                 usage_lines(alive, alive.size()).c_str());
  }
  std::shared_ptr<const Source> source;  // It may hold the user's functions, so outlives the lock.
  Session session(state_.mutex);
  state_.heap.close_all();
  source.swap(state_.source);
}

void* Pool::obtain(const char* label, std::size_t bytes) {
  if (void* pointer = state_.reuse(label, bytes)) return pointer;
  start();
  const auto source = state_.current_source();
  if (!source) fail_not_running("allocate", label);
  if (state_.held_bytes != 0) {
    pending_work();  // This also asks each stream how far it has got.
    if (void* pointer = state_.reuse(label, bytes)) return pointer;
  }
  if (const std::size_t limit = state_.held_limit(*source, bytes); state_.held_bytes >= limit) {
    state_.wait_for_held(limit / 2);
    if (void* pointer = state_.reuse(label, bytes)) return pointer;
  }
  if (void* pointer = state_.grow(*source, label, bytes)) return pointer;

  state_.wait_for_held(0);
  if (void* pointer = state_.reuse(label, bytes)) return pointer;
  trim();
  return state_.grow(*source, label, bytes);
}

void* Pool::allocate(const char* label, std::size_t bytes) {
  if (label == nullptr) label = "";
  if (!is_running()) fail_not_running("allocate", label);
  if (bytes == 0) return nullptr;
  void* pointer = bytes <= largest_request ? obtain(label, bytes) : nullptr;
  if (pointer == nullptr) {
    const std::string largest = usage_lines(live_allocations(), 8);
    fail_allocation(
        state_.name.c_str(), bytes, label,
        "out of %s memory: \"%s\" needs %zu bytes (%s), with %s in use. Free some Views or use "
        "smaller ones.%s%s",
        state_.name.c_str(), label, bytes, readable_bytes(bytes).c_str(),
        readable_bytes(stats().bytes_in_use).c_str(),
        largest.empty() ? "" : " The largest are:", largest.c_str());
  }
  if (tools_attached()) report_memory({state_.name.c_str(), label, pointer, bytes, false});
  return pointer;
}

void Pool::deallocate(void* pointer) {
  if (pointer == nullptr) return;
  if (tools_attached()) {
    // Before the block is free, so that no tool sees its address allocated twice.
    const Block& block = state_.find(Session(state_.mutex), pointer);
    report_memory({state_.name.c_str(), block.label.c_str(), pointer, block.bytes, true});
  }
  bool holds_too_much = false;
  try {
    holds_too_much = state_.release(pointer);
  } catch (const std::bad_alloc&) {
    // Destructors call this, so the block waits for the end of the run instead.
    const Session session(state_.mutex);
    Block& block = state_.find(session, pointer);
    state_.vacate(session, block);
    state_.stranded.push(block);
  }
  if (!holds_too_much) return;
  try {
    state_.wait_for_held(0);
    state_.reclaim_and_shed();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The next fence reclaims the blocks.
  }
}

PoolStats Pool::stats() {
  const Session session(state_.mutex);
  return {state_.bytes_in_use, state_.heap.bytes_reserved(), state_.high_water_bytes};
}

void Pool::trim() {
  state_.wait_for_held(0);
  Session session(state_.mutex);
  state_.reclaim(session);
  state_.heap.shed(0, 0);
  state_.shed(session);
  state_.heap.shrink_if_empty();
  state_.in_use.shrink_if_empty();
}

std::vector<LabelUsage> Pool::live_allocations() {
  std::map<std::string, LabelUsage> by_label;
  for (const Session session(state_.mutex); const Block& block : state_.heap.records()) {
    if (block.bytes == 0) continue;
    LabelUsage& usage = by_label[block.label];
    usage.count += 1;
    usage.bytes += block.bytes;
  }
  std::vector<LabelUsage> list;
  for (const auto& [label, usage] : by_label) list.push_back({label, usage.count, usage.bytes});
  std::ranges::stable_sort(list, std::greater(), &LabelUsage::bytes);
  return list;
}

std::string Pool::label_at(const void* address) {
  for (const Session session(state_.mutex); const Block& block : state_.heap.records()) {
    if (reinterpret_cast<std::uintptr_t>(address) - block.address < block.bytes) return block.label;
  }
  return {};
}

void Pool::describe(std::ostream& out) {
  out << state_.step_name << ": ";
  if (const auto source = state_.current_source()) {
    out << source->description() << "; " << readable_bytes(stats().bytes_in_use) << " in use, "
        << readable_bytes(stats().bytes_reserved) << " reserved\n";
  } else {
    out << (settings().pool_enabled ? "starts on first use\n" : "off\n");
  }
}

}  // namespace cohort::detail
