#include <cohort/memory_spaces/pool.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/memory_spaces/pool/arena.hpp>
#include <cohort/memory_spaces/pool/session.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <ostream>
#include <utility>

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

}  // namespace

class Pool::State {
 public:
  State(const char* space_name, std::function<Upstream()> connect)
      : name_(space_name), step_name_(name_ + " pool"), connect_(std::move(connect)) {
    while (!newest.compare_exchange_weak(older_, this)) {
    }
    set_after_fence(reclaim_everywhere);
  }

  /// This run's arena.
  std::shared_ptr<Arena> start() {
    if (const Session session(mutex_); current_) return current_;
    auto arena = std::make_shared<Arena>(name_.c_str(), connect_());
    {
      Session session(mutex_);
      if (current_) return current_;
      current_ = arena;
      shed_retired(session, true);
    }
    push_teardown(step_name_.c_str(), [this] { stop(); });
    return arena;
  }

  void* allocate(const char* label, std::size_t bytes, const void* queue) {
    void* pointer = nullptr;
    if (bytes <= largest_request) {
      pointer = take_free(label, bytes, queue);
      if (pointer == nullptr) pointer = take_new(label, bytes);
    }
    if (pointer == nullptr) {
      const std::string largest = usage_lines(live_allocations(), 8);
      fail(
          "out of %s memory: \"%s\" needs %zu bytes (%s), with %s in use. Free some Views or use "
          "smaller ones.%s%s",
          name_.c_str(), label, bytes, readable_bytes(bytes).c_str(),
          readable_bytes(stats().bytes_in_use).c_str(),
          largest.empty() ? "" : " The largest are:", largest.c_str());
    }
    if (tools_attached()) report_allocation(name_.c_str(), label, pointer, bytes);
    return pointer;
  }

  void deallocate(void* pointer) {
    if (tools_attached()) report_freeing(pointer);
    try {
      release(pointer);
    } catch (const std::bad_alloc&) {
      // Destructors call this. Without memory to note what the block waits for, it waits for the
      // end of the run.
      const Session session(mutex_);
      const auto [arena, block] = find(pointer);
      arena->vacate(*block);
      if (arena == current_.get()) block->in_class.next = std::exchange(stranded_, block);
    }
  }

  /// If this runs out of memory, the block is still allocated.
  void release(void* pointer) {
    std::vector<Milestone> milestones;
    if (is_running()) milestones = pending_work();

    Session session(mutex_);
    const auto [arena, block] = find(pointer);
    // A task's own temporary does not wait for the tasks that were there before it, such as that
    // very task. Otherwise a long one, like a partition_master function, could reuse nothing.
    std::erase_if(milestones, [allocated = block->stamp](const Milestone& milestone) {
      return milestone.stamp != 0 && milestone.stamp < allocated;
    });
    if (milestones.empty()) {
      arena->vacate(*block);
      arena->give(*block);
    } else {
      held_.push_back({arena, block, std::move(milestones)});
      arena->vacate(*block);
      held_bytes_.store(held_bytes_ + block->size, std::memory_order_relaxed);
    }
    reclaim(session);
    if (arena == current_.get()) {
      shed(session);
    } else {
      shed_retired(session, is_running() && current_);
    }
  }

  PoolStats stats() {
    const Session session(mutex_);
    PoolStats total{.high_water_bytes = last_high_water_};
    if (current_) total = current_->stats();
    for (const auto& arena : retired_) {
      total.bytes_in_use += arena->stats().bytes_in_use;
      total.bytes_reserved += arena->stats().bytes_reserved;
    }
    total.high_water_bytes = std::max(total.high_water_bytes, total.bytes_in_use);
    return total;
  }

  void trim() {
    wait_for_held(0);
    Session session(mutex_);
    if (!current_) return;
    if (current_->can_release(true)) current_->shed_all(session.surplus);
    shed_retired(session, true);
  }

  void for_each_live(const std::function<void(const Block&)>& visit) {
    const Session session(mutex_);
    if (current_) current_->for_each_live(visit);
    for (const auto& arena : retired_) arena->for_each_live(visit);
  }

  std::vector<LabelUsage> live_allocations() {
    std::map<std::string, LabelUsage> by_label;
    for_each_live([&](const Block& block) {
      LabelUsage& usage = by_label[block.label];
      usage.count += 1;
      usage.bytes += block.bytes;
    });
    std::vector<LabelUsage> list;
    list.reserve(by_label.size());
    for (const auto& [label, usage] : by_label) list.push_back({label, usage.count, usage.bytes});
    std::ranges::stable_sort(list, std::greater(), &LabelUsage::bytes);
    return list;
  }

  std::string description() {
    const PoolStats now = stats();
    const Session session(mutex_);
    if (!current_)
      return step_name_ + (settings().pool_enabled ? ": starts on first use" : ": off");
    return formatted("%s: %s; %s in use, %s reserved", step_name_.c_str(),
                     current_->description().c_str(), readable_bytes(now.bytes_in_use).c_str(),
                     readable_bytes(now.bytes_reserved).c_str());
  }

 private:
  /// Live blocks stay where they are, in a retired arena that goes when they have.
  void stop() {
    trim();
    if (settings().report_leaks) {
      const std::vector<LabelUsage> alive = live_allocations();
      if (!alive.empty()) {
        std::fprintf(stderr, "Cohort: %s allocations alive at finalize:%s\n", name_.c_str(),
                     usage_lines(alive, alive.size()).c_str());
      }
    }
    Session session(mutex_);
    while (stranded_ != nullptr)
      current_->give(*std::exchange(stranded_, stranded_->in_class.next));
    last_high_water_ = current_->stats().high_water_bytes;
    retired_.push_back(std::move(current_));
    shed_retired(session, true);
  }

  void* occupy(Session& session, Block& block, const char* label, std::size_t bytes) {
    current_->occupy(block, label, bytes);
    block.stamp = inside_queue ? next_stamp() : 0;
    shed(session);
    return block.pointer();
  }

  void* take_free(const char* label, std::size_t bytes, const void* queue) {
    Session session(mutex_);
    if (!current_) return nullptr;
    reclaim(session);
    Block* block = queue != nullptr ? take_held(session, bytes, queue) : nullptr;
    if (block == nullptr) block = current_->take(bytes);
    return block == nullptr ? nullptr : occupy(session, *block, label, bytes);
  }

  /// A block freed lately that only earlier work of `queue` could touch.
  Block* take_held(Session& session, std::size_t bytes, const void* queue) {
    auto held = held_.end();
    for (int tries = 0; tries < 32 && held != held_.begin(); ++tries) {
      --held;
      if (held->arena == current_.get() && current_->suits(*held->block, bytes) &&
          held->is_due(queue)) {
        drop_held(session, held);
        return held->block;
      }
    }
    return nullptr;
  }

  void* take_new(const char* label, std::size_t bytes) {
    const std::shared_ptr<Arena> arena = start();
    std::unique_lock lock(mutex_);
    const std::size_t limit = 4 * arena->idle_limit();
    lock.unlock();
    // A host that runs far ahead of its queues would otherwise grow the pool without end.
    if (held_bytes_ > limit) wait_for_held(limit / 2);
    if (void* pointer = take_free(label, bytes, nullptr)) return pointer;
    if (void* pointer = grow(*arena, label, bytes)) return pointer;

    wait_for_held(0);
    if (void* pointer = take_free(label, bytes, nullptr)) return pointer;
    trim();
    return grow(*arena, label, bytes);
  }

  void* grow(Arena& arena, const char* label, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    const bool is_first = arena.is_empty();
    lock.unlock();
    std::list<Chunk> fetched = arena.fetch_chunk(label, bytes, is_first);
    if (fetched.empty()) return nullptr;

    Session session(mutex_);
    session.surplus = std::move(fetched);
    if (&arena != current_.get()) fail_not_running("allocate", label);
    // Another thread may have grown the pool meanwhile. Then this chunk goes straight back.
    Block* block = arena.take(bytes);
    return occupy(session, block != nullptr ? *block : arena.take_from(session.surplus, bytes),
                  label, bytes);
  }

  std::pair<Arena*, Block*> find(const void* pointer) {
    if (Block* block = current_ ? current_->find(pointer) : nullptr) return {current_.get(), block};
    for (const auto& arena : retired_) {
      if (Block* block = arena->find(pointer)) return {arena.get(), block};
    }
    fail("%p cannot be freed: it is not an allocation in %s memory, or is already freed", pointer,
         name_.c_str());
  }

  /// Comes before the block is free, so that no tool sees its address allocated twice.
  void report_freeing(const void* pointer) {
    std::unique_lock lock(mutex_);
    const Block& block = *find(pointer).second;
    lock.unlock();
    report_deallocation(name_.c_str(), block.label.c_str(), pointer, block.bytes);
  }

  void drop_held(Session& session, std::list<Held>::iterator held) {
    held_bytes_.store(held_bytes_ - held->block->size, std::memory_order_relaxed);
    session.reclaimed.splice(session.reclaimed.end(), held_, held);
  }

  /// A block waits for all the work that those before it do, so only the oldest needs a look.
  void reclaim(Session& session) {
    while (!held_.empty() && held_.front().is_due()) {
      const Held& held = held_.front();
      drop_held(session, held_.begin());
      held.arena->give(*held.block);
    }
  }

  /// Waits until at most `bytes` of what is held now is left, where that cannot deadlock.
  void wait_for_held(std::size_t bytes) {
    std::vector<Milestone> milestones;
    {
      Session session(mutex_);
      reclaim(session);
      std::size_t left = held_bytes_;
      for (auto held = held_.begin(); left > bytes; ++held) {
        milestones.insert(milestones.end(), held->milestones.begin(), held->milestones.end());
        left -= held->block->size;
      }
    }
    for (const Milestone& milestone : milestones) {
      // Two partitions that waited for each other would never finish.
      if (milestone.stamp == 0 || !(inside_queue || inside_kernel)) milestone.wait();
    }
    Session session(mutex_);
    reclaim(session);
  }

  void shed(Session& session) {
    if (current_ && current_->can_release(true)) current_->shed(session.surplus);
  }

  void shed_retired(Session& session, bool driver_is_up) {
    for (auto next = retired_.begin(); next != retired_.end();) {
      const auto arena = next++;
      if ((*arena)->can_release(driver_is_up)) (*arena)->shed_all(session.surplus);
      if ((*arena)->is_empty()) session.emptied.splice(session.emptied.end(), retired_, arena);
    }
  }

  static void reclaim_everywhere() {
    for (State* pool = newest; pool != nullptr; pool = pool->older_) {
      if (pool->held_bytes_ == 0) continue;
      Session session(pool->mutex_);
      pool->reclaim(session);
      pool->shed(session);
    }
  }

  static inline constinit std::atomic<State*> newest = nullptr;
  State* older_ = nullptr;

  const std::string name_;
  const std::string step_name_;
  const std::function<Upstream()> connect_;

  ForkSafeMutex mutex_;
  std::shared_ptr<Arena> current_;
  std::list<std::shared_ptr<Arena>> retired_;
  std::list<Held> held_;  ///< Oldest first.
  std::atomic<std::size_t> held_bytes_ = 0;
  Block* stranded_ = nullptr;
  std::size_t last_high_water_ = 0;
};

Pool::Pool(const char* space_name, std::function<Upstream()> connect)
    : state_(new State(space_name, std::move(connect))) {}

void Pool::start() { state_->start(); }

void* Pool::allocate(const char* label, std::size_t bytes, const void* queue) {
  if (label == nullptr) label = "";
  if (!is_running()) fail_not_running("allocate", label);
  return bytes == 0 ? nullptr : state_->allocate(label, bytes, queue);
}

void Pool::deallocate(void* pointer) {
  if (pointer != nullptr) state_->deallocate(pointer);
}

PoolStats Pool::stats() { return state_->stats(); }

void Pool::trim() { state_->trim(); }

std::vector<LabelUsage> Pool::live_allocations() { return state_->live_allocations(); }

std::string Pool::label_at(const void* address) {
  std::string label;
  state_->for_each_live([&](const Block& block) {
    if (reinterpret_cast<std::uintptr_t>(address) - block.address < block.bytes)
      label = block.label;
  });
  return label;
}

void Pool::describe(std::ostream& out) { out << state_->description() << '\n'; }

}  // namespace cohort::detail
