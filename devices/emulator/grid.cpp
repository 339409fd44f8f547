// A thread runs until it has to wait. Only then does it keep its fiber, so a kernel without
// barriers or shuffles costs one function call a thread.
//
// The order is repeatable but unhelpful on purpose: odd blocks run their threads backwards, and
// resident blocks overtake each other. Code that lacks a barrier then gets a wrong answer.
//
// With a seed, a thread also stops at random before atomics and fences, the threads that stopped go
// on in a random order, and some plain stores land late.
//
// In lockstep, the lanes of a warp take turns after each atomic that changes memory. A lane that
// keeps reading holds the rest of its warp still, as its loop would on an AMD GPU, until it changes
// memory itself or comes to a vote, shuffle or barrier.
#include <cohort/devices/emulator/grid.hpp>

#include <cohort/core/error.hpp>
#include <cohort/devices/emulator/fiber.hpp>
#include <cohort/devices/emulator/memory.hpp>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace cohort::detail::vendor::emulator {

Position position;
constinit thread_local const char* running_kernel = nullptr;
int running_device = 0;
bool plays_amd = false;
bool is_seeded = false;

namespace {

constexpr unsigned max_warp_size = 64;

constexpr unsigned nobody = ~0U;

/// A thread that makes this many atomic operations in a row may be waiting for another.
constexpr unsigned patience = 256;
/// In lockstep, a grid hangs if it does nothing but this many atomic reads. Each turn of a block
/// counts for some too, since it takes as long.
constexpr unsigned max_idle_reads = 1 << 24;
constexpr unsigned reads_per_turn = 64;

struct Grid {
  const KernelLaunch& launch;
  const void* kernel;
  std::minstd_rand random;
  unsigned idle_reads = 0;
  std::exception_ptr error = nullptr;

  bool one_time_in(unsigned times) { return is_seeded && random() % times == 0; }
};

/// An element that the running thread may write without an atomic, and what it held before.
struct Watched {
  void* element = nullptr;
  std::size_t bytes = 0;
  char before[8] = {};
};

class Block {
 public:
  explicit Block(Grid& grid)
      : grid_(grid),
        threads_(size()),
        warps_((size() - 1) / warp_size() + 1),
        shared_(grid.launch.shape.shared_bytes / 16 + 1) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(unsigned index) {
    index_ = index;
    started_ = finished_ = 0;
    std::memset(shared_.data(), garbage, launch().shape.shared_bytes);
  }

  const KernelLaunch& launch() const { return grid_.launch; }
  bool finished() const { return finished_ == size(); }

  /// Runs until the block ends, passes a barrier, or has only threads that have paused.
  void take_turn();

  // For the running thread.

  void will_meet(Purpose purpose) { threads_[position.thread].purpose = purpose; }
  void will_meet(LaneGroup lanes) { threads_[position.thread].lanes = lanes; }
  void barrier();
  void check_mask(unsigned mask) const;
  unsigned long long exchange(unsigned long long word, unsigned from);
  void will_vote(const void* place);
  unsigned long long vote(bool in_favour);
  /// Lets other threads run, but in lockstep none of its own warp.
  void pause();
  void before_atomic();
  void after_atomic(bool changed_memory);
  void watch(void* element, std::size_t bytes);

 private:
  struct Thread {
    Fiber suspended;
    Purpose purpose;

    LaneGroup lanes;
    unsigned long long offered;
    unsigned long long received;
    unsigned from;
    /// For the groups of lanes that begin at this thread, by their size: how many are waiting.
    unsigned char gathered[max_warp_size + 1];

    bool is_voting;
    const void* place;  ///< Of its latest vote.
    /// Lanes that go round a loop together share this number, and later arrivals cannot join
    /// them.
    unsigned long long company;
  };
  struct Warp {
    unsigned held_by = nobody;
    bool has_voters = false;
  };
  struct alignas(16) SharedUnit {
    char bytes[16];
  };

  unsigned size() const { return launch().shape.threads; }
  unsigned warp_size() const { return launch().warp_size; }
  Warp& warp_of(unsigned thread) { return warps_[thread / warp_size()]; }
  /// The `turn`th of `count` threads to run.
  unsigned in_order(unsigned turn, unsigned count) const {
    return index_ % 2 == 0 ? turn : count - 1 - turn;
  }
  void suspend() { scheduler_ = std::move(scheduler_).resume(); }
  /// Lets every other thread run.
  void yield() {
    paused_.push_back(position.thread);
    suspend();
  }
  void delay_watched_store();
  void resume(Fiber next);
  Fiber run_new_threads(Fiber scheduler);
  void run_ready_thread();
  void count_votes(unsigned first, unsigned end);
  void count_votes();
  [[noreturn]] void report(const char* problem) const;

  Grid& grid_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<SharedUnit> shared_;
  std::deque<unsigned> ready_;
  std::vector<unsigned> paused_;
  Fiber scheduler_;
  Watched watched_;
  unsigned index_ = 0;
  unsigned started_ = 0;
  unsigned finished_ = 0;
  unsigned at_barrier_ = 0;
  unsigned atomics_in_a_row_ = 0;
  unsigned long long companies_ = 0;
  Purpose purpose_ = Purpose::user;
};

Block* running_block = nullptr;

constexpr const char* skipped_barrier =
    "some threads wait at a barrier that others skip. Every thread of a team must reach each "
    "team_barrier, team reduction, scan and broadcast, in the same order";
constexpr const char* wrong_lanes = "a shuffle names lanes that do not take part in it";

void Block::report(const char* problem) const {
  fail("in block %u of the kernel \"%s\", %s.", index_, launch().label.c_str(), problem);
}

Fiber Block::run_new_threads(Fiber scheduler) {
  scheduler_ = std::move(scheduler);
  try {
    while (started_ < size()) {
      position.thread = in_order(started_++, size());
      atomics_in_a_row_ = 0;
      if (launch().in_lockstep && warp_of(position.thread).held_by != nobody) yield();
      launch().entry->run(grid_.kernel);
      delay_watched_store();
      ++finished_;
      grid_.idle_reads = 0;
    }
  } catch (...) {
    grid_.error = std::current_exception();
  }
  return std::move(scheduler_);
}

void Block::resume(Fiber next) {
  atomics_in_a_row_ = 0;
  Fiber waiting = std::move(next).resume();
  if (waiting) threads_[position.thread].suspended = std::move(waiting);
  if (grid_.error) std::rethrow_exception(grid_.error);
}

void Block::run_ready_thread() {
  const unsigned thread = ready_.front();
  ready_.pop_front();
  if (launch().in_lockstep) {
    unsigned& holder = warp_of(thread).held_by;
    if (holder != nobody && holder != thread) return paused_.push_back(thread);
    holder = nobody;
  }
  position.thread = thread;
  resume(std::move(threads_[thread].suspended));
}

void Block::take_turn() {
  running_block = this;
  position = {0, size(), index_, launch().shape.blocks, warp_size(), shared_.front().bytes};
  while (!ready_.empty() || started_ < size()) {
    if (ready_.empty()) {
      resume(Fiber([this](Fiber scheduler) { return run_new_threads(std::move(scheduler)); }));
    } else {
      run_ready_thread();
    }
  }
  if (launch().in_lockstep) {
    count_votes();
    if ((grid_.idle_reads += reads_per_turn) > max_idle_reads) {
      report(
          "threads wait for ever. The lanes of an AMD wavefront move in lockstep, so one must not "
          "wait for another, as for a lock that it holds. Use atomic operations, or let one lane "
          "act for all");
    }
  }
  if (!paused_.empty()) {
    if (is_seeded) std::shuffle(paused_.begin(), paused_.end(), grid_.random);
    ready_.assign(paused_.begin(), paused_.end());
    paused_.clear();
  } else if (at_barrier_ == size()) {
    at_barrier_ = grid_.idle_reads = 0;
    for (unsigned turn = 0; turn < size(); ++turn) ready_.push_back(in_order(turn, size()));
  } else if (at_barrier_ + finished_ < size()) {
    report(
        "some threads wait in a vector loop, reduction, scan or broadcast that others skip. All "
        "the threads or vector lanes that share one must reach it");
  } else if (!finished()) {
    report(skipped_barrier);
  }
}

void Block::barrier() {
  delay_watched_store();
  const Purpose purpose = threads_[position.thread].purpose;
  if (at_barrier_++ == 0) purpose_ = purpose;
  if (purpose != purpose_) report(skipped_barrier);
  suspend();
}

void Block::check_mask(unsigned mask) const {
  const LaneGroup lanes = threads_[position.thread].lanes;
  if (mask != ((1ULL << lanes.count) - 1) << lanes.first) report(wrong_lanes);
}

unsigned long long Block::exchange(unsigned long long word, unsigned from) {
  delay_watched_store();
  const unsigned self = position.thread;
  const LaneGroup lanes = threads_[self].lanes;
  const unsigned lane = self % warp_size();
  const unsigned first = self - lane + lanes.first;
  if (lane - lanes.first >= lanes.count || from - lanes.first >= lanes.count ||
      lanes.first + lanes.count > warp_size() || first + lanes.count > size()) {
    report(wrong_lanes);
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

void Block::will_vote(const void* place) {
  Thread& self = threads_[position.thread];
  if (std::exchange(self.place, place) != place) self.company = 0;
}

unsigned long long Block::vote(bool in_favour) {
  const unsigned long long ballot = in_favour ? 1ULL << lane() : 0;
  if (!launch().in_lockstep) return ballot;  // Each lane is a branch of its own.
  delay_watched_store();
  Thread& self = threads_[position.thread];
  self.offered = ballot;
  self.is_voting = warp_of(position.thread).has_voters = true;
  suspend();
  return self.received;
}

/// Settles the vote of thread `first` and those before `end` that vote with it.
void Block::count_votes(unsigned first, unsigned end) {
  const std::size_t earlier = paused_.size();
  unsigned long long ballots = 0;
  for (unsigned k = first; k != end; ++k) {
    const Thread& thread = threads_[k];
    if (thread.is_voting && thread.place == threads_[first].place &&
        thread.company == threads_[first].company) {
      ballots |= thread.offered;
      paused_.push_back(k);
    }
  }
  const unsigned long long company = ballots != 0 ? ++companies_ : 0;
  for (std::size_t k = earlier; k != paused_.size(); ++k) {
    Thread& thread = threads_[paused_[k]];
    thread.is_voting = false;
    thread.received = ballots;
    thread.company = company;
  }
}

/// A vote stays open while any lane of its warp can still come to it.
void Block::count_votes() {
  unsigned open_warps = 0;
  for (const unsigned thread : paused_) open_warps |= 1U << thread / warp_size();
  for (unsigned warp = 0; warp != warps_.size(); ++warp) {
    if ((open_warps >> warp & 1) != 0 || !std::exchange(warps_[warp].has_voters, false)) continue;
    const unsigned end = std::min((warp + 1) * warp_size(), size());
    for (unsigned thread = warp * warp_size(); thread != end; ++thread) {
      if (threads_[thread].is_voting) count_votes(thread, end);
    }
  }
}

void Block::pause() {
  delay_watched_store();
  if (launch().in_lockstep) warp_of(position.thread).held_by = position.thread;
  yield();
}

void Block::before_atomic() {
  delay_watched_store();
  if (grid_.one_time_in(2)) pause();
}

void Block::after_atomic(bool changed_memory) {
  grid_.idle_reads = changed_memory ? 0 : grid_.idle_reads + 1;
  if (changed_memory && launch().in_lockstep) {
    yield();
  } else if (++atomics_in_a_row_ == patience) {
    pause();
  }
}

// Watches only memory that outlasts the thread. Other memory, such as the thread's own variables,
// may be gone by the time that the element is checked.
void Block::watch(void* element, std::size_t bytes) {
  delay_watched_store();
  if (!grid_.one_time_in(4)) return;
  const bool is_shared = std::less_equal<void*>()(shared_.data(), element) &&
                         std::less<void*>()(element, &shared_.back());
  if (!is_shared && device_at(element) != launch().device) return;
  watched_ = {element, bytes};
  std::memcpy(watched_.before, element, bytes);
}

/// If the watched element has changed, the running thread wrote it with a plain store, since no
/// other thread and no atomic has run. A GPU may show that store to others much later, and so does
/// this: it takes the store back, lets the others run, and makes it again. That loses their updates
/// if they race with it. It must come before whatever may switch threads or order memory.
void Block::delay_watched_store() {
  if (watched_.element == nullptr) return;
  const Watched store = std::exchange(watched_, {});
  char after[sizeof store.before];
  std::memcpy(after, store.element, store.bytes);
  if (std::memcmp(after, store.before, store.bytes) == 0) return;
  std::memcpy(store.element, store.before, store.bytes);
  grid_.idle_reads = 0;
  yield();
  std::memcpy(store.element, after, store.bytes);
}

void run_blocks(Grid& grid) {
  const unsigned blocks = grid.launch.shape.blocks;
  std::vector<std::unique_ptr<Block>> resident;
  unsigned next = 0;
  while (next < std::min(blocks, resident_block_count)) {
    resident.emplace_back(std::make_unique<Block>(grid))->start(next++);
  }
  while (!resident.empty()) {
    const auto block =
        resident.begin() + static_cast<std::ptrdiff_t>(grid.random() % resident.size());
    (*block)->take_turn();
    if (!(*block)->finished()) continue;
    if (next < blocks) {
      (*block)->start(next++);
    } else {
      resident.erase(block);
    }
  }
}

}  // namespace

void run_grid(const KernelLaunch& launch, const void* kernel) {
  running_device = launch.device;
  plays_amd = launch.in_lockstep || launch.warp_size == 64;
  is_seeded = launch.seed != 0;
  Grid grid{launch, kernel, std::minstd_rand(launch.seed)};
  try {
    run_blocks(grid);
  } catch (...) {
    Fiber::reclaim_stacks();
    rethrow(std::current_exception(), launch.label);
  }
}

const KernelLaunch& running_launch() { return running_block->launch(); }

void will_meet(Purpose purpose) { running_block->will_meet(purpose); }
void will_meet(LaneGroup lanes) { running_block->will_meet(lanes); }
void barrier() { running_block->barrier(); }
void pause() { running_block->pause(); }
void check_mask(unsigned mask) { running_block->check_mask(mask); }
unsigned long long exchange(unsigned long long word, int from) {
  return running_block->exchange(word, static_cast<unsigned>(from));
}
unsigned lane() { return position.thread % position.warp_size; }
unsigned long long vote(bool in_favour) { return running_block->vote(in_favour); }
void before_atomic() { running_block->before_atomic(); }
void after_atomic(bool changed_memory) { running_block->after_atomic(changed_memory); }
void watch(void* element, std::size_t bytes) { running_block->watch(element, bytes); }

}  // namespace cohort::detail::vendor::emulator

void cohort::detail::hooks::will_vote(const void* place) {
  vendor::emulator::running_block->will_vote(place);
}
