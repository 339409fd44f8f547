// A thread runs until it has to wait. Only then does it keep its fiber, so a kernel without
// barriers or shuffles costs one function call a thread.
//
// The order is repeatable but unhelpful on purpose: odd blocks run their threads backwards, and
// resident blocks overtake each other. Code that lacks a barrier then gets a wrong answer.
#include <cohort/devices/emulator/grid.hpp>

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/error.hpp>
#include <cohort/devices/emulator/fiber.hpp>
#include <cohort/devices/emulator/memory.hpp>

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace cohort::detail::vendor {
namespace emulator {

Position position;

namespace {

constexpr unsigned max_warp_size = 64;

struct Grid {
  const EntryPoint& entry;
  const void* kernel;
  Shape shape;
  unsigned warp_size;
  const std::string& label;
  std::exception_ptr error;
};

class Block {
 public:
  explicit Block(Grid& grid)
      : grid_(grid), threads_(grid.shape.threads), shared_(grid.shape.shared_bytes / 16 + 1) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(unsigned index) {
    index_ = index;
    started_ = finished_ = 0;
    std::memset(shared_.data(), garbage, grid_.shape.shared_bytes);
  }

  bool finished() const { return finished_ == size(); }

  /// Runs until the block ends, passes a barrier, or has only threads that have paused.
  void take_turn();

  void barrier(Purpose purpose);
  unsigned long long exchange(unsigned long long word, unsigned from, Lanes lanes);
  void pause() {
    paused_.push_back(position.thread);
    suspend();
  }

 private:
  struct Thread {
    Fiber suspended;
    unsigned long long offered;
    unsigned long long received;
    unsigned from;
    /// For the groups of lanes that begin at this thread, by their size: how many are waiting.
    unsigned char gathered[max_warp_size + 1];
  };
  struct alignas(16) SharedUnit {
    char bytes[16];
  };

  unsigned size() const { return grid_.shape.threads; }
  /// The `turn`th of `count` threads to run.
  unsigned in_order(unsigned turn, unsigned count) const {
    return index_ % 2 == 0 ? turn : count - 1 - turn;
  }
  void suspend() { scheduler_ = std::move(scheduler_).resume(); }
  void resume(Fiber next);
  Fiber run_new_threads(Fiber scheduler);
  [[noreturn]] void report(const char* problem) const;

  Grid& grid_;
  std::vector<Thread> threads_;
  std::vector<SharedUnit> shared_;
  std::deque<unsigned> ready_;
  std::vector<unsigned> paused_;
  Fiber scheduler_;
  unsigned index_ = 0;
  unsigned started_ = 0;
  unsigned finished_ = 0;
  unsigned at_barrier_ = 0;
  Purpose purpose_ = Purpose::user;
};

Block* running_block = nullptr;
unsigned atomic_reads = 0;  ///< By the running thread, since it last began to run.

constexpr const char* skipped_barrier =
    "some threads wait at a barrier that others skip. Every thread of a team must reach each "
    "team_barrier, team reduction, scan and broadcast, in the same order";

void Block::report(const char* problem) const {
  fail("in block %u of the kernel \"%s\", %s.", index_, grid_.label.c_str(), problem);
}

Fiber Block::run_new_threads(Fiber scheduler) {
  scheduler_ = std::move(scheduler);
  try {
    while (started_ < size()) {
      position.thread = in_order(started_++, size());
      atomic_reads = 0;
      grid_.entry.run(grid_.kernel);
      ++finished_;
    }
  } catch (...) {
    grid_.error = std::current_exception();
  }
  return std::move(scheduler_);
}

void Block::resume(Fiber next) {
  atomic_reads = 0;
  Fiber waiting = std::move(next).resume();
  if (waiting) threads_[position.thread].suspended = std::move(waiting);
  if (grid_.error) std::rethrow_exception(grid_.error);
}

void Block::take_turn() {
  running_block = this;
  position = {0, size(), index_, grid_.shape.blocks, grid_.warp_size, shared_.front().bytes};
  while (!ready_.empty() || started_ < size()) {
    if (ready_.empty()) {
      resume(Fiber([this](Fiber scheduler) { return run_new_threads(std::move(scheduler)); }));
    } else {
      position.thread = ready_.front();
      ready_.pop_front();
      resume(std::move(threads_[position.thread].suspended));
    }
  }
  if (!paused_.empty()) {
    ready_.assign(paused_.begin(), paused_.end());
    paused_.clear();
  } else if (at_barrier_ == size()) {
    at_barrier_ = 0;
    for (unsigned turn = 0; turn < size(); ++turn) ready_.push_back(in_order(turn, size()));
  } else if (at_barrier_ + finished_ < size()) {
    report(
        "some threads wait in a vector loop, reduction, scan or broadcast that others skip. All "
        "the threads or vector lanes that share one must reach it");
  } else if (!finished()) {
    report(skipped_barrier);
  }
}

void Block::barrier(Purpose purpose) {
  if (at_barrier_++ == 0) purpose_ = purpose;
  if (purpose != purpose_) report(skipped_barrier);
  suspend();
}

unsigned long long Block::exchange(unsigned long long word, unsigned from, Lanes lanes) {
  const unsigned self = position.thread;
  const unsigned lane = self % grid_.warp_size;
  const unsigned first = self - lane + lanes.first;
  if (lane - lanes.first >= lanes.count || from - lanes.first >= lanes.count ||
      lanes.first + lanes.count > grid_.warp_size || first + lanes.count > size()) {
    report("a shuffle names lanes that do not take part in it");
  }
  threads_[self].offered = word;
  threads_[self].from = self - lane + from;

  unsigned char& gathered = threads_[first].gathered[lanes.count];
  if (++gathered < lanes.count) {
    suspend();
  } else {
    gathered = 0;
    for (unsigned turn = 0; turn < lanes.count; ++turn) {
      const unsigned member = first + in_order(turn, lanes.count);
      threads_[member].received = threads_[threads_[member].from].offered;
      if (member != self) ready_.push_back(member);
    }
  }
  return threads_[self].received;
}

void run_blocks(Grid& grid) {
  std::vector<std::unique_ptr<Block>> resident;
  unsigned next = 0;
  while (next < std::min(grid.shape.blocks, resident_block_count)) {
    resident.emplace_back(std::make_unique<Block>(grid))->start(next++);
  }
  std::minstd_rand random;
  while (!resident.empty()) {
    const auto block = resident.begin() + static_cast<std::ptrdiff_t>(random() % resident.size());
    (*block)->take_turn();
    if (!(*block)->finished()) continue;
    if (next < grid.shape.blocks) {
      (*block)->start(next++);
    } else {
      resident.erase(block);
    }
  }
}

}  // namespace

void run_grid(const EntryPoint& entry, const void* kernel, Shape shape, unsigned warp_size,
              const std::string& label) {
  Grid grid{entry, kernel, shape, warp_size, label, nullptr};
  try {
    run_blocks(grid);
  } catch (...) {
    Fiber::reclaim_stacks();
    rethrow(std::current_exception(), label);
  }
}

unsigned long long exchange(unsigned long long word, unsigned from, Lanes lanes) {
  return running_block->exchange(word, from, lanes);
}

}  // namespace emulator

void block_barrier(Purpose purpose) { emulator::running_block->barrier(purpose); }

void pause() { emulator::running_block->pause(); }

}  // namespace cohort::detail::vendor

void cohort::detail::hardware::count_emulated_read() {
  constexpr unsigned patience = 256;
  if (++vendor::emulator::atomic_reads == patience) vendor::pause();
}
