// Makes each allocation and each thread creation fail in turn. Every failure must be an exception,
// leak nothing, and leave Cohort working.
#include "solver.hpp"

#include <support/process.hpp>

#include <cohort/graph.hpp>

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <new>

namespace {

/// The request that brings this to 0 fails.
std::atomic<long> countdown = -1;
std::atomic<long> live_blocks = 0;

bool must_fail() { return --countdown == 0; }

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* block = nullptr;
  if (must_fail() || posix_memalign(&block, alignment, bytes) != 0) throw std::bad_alloc();
  ++live_blocks;
  return block;
}

void release(void* block) {
  if (block != nullptr) --live_blocks;
  std::free(block);
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t to) {
  return allocate(bytes, std::size_t(to));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }

extern "C" void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  void* block = nullptr;
  return must_fail() || posix_memalign(&block, alignment, bytes) != 0 ? nullptr : block;
}

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*start)(void*), void* argument) noexcept {
  static const auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, __func__));
  return must_fail() ? EAGAIN : real(thread, attributes, start, argument);
}

#ifdef COHORT_ENABLE_THREADS
namespace {

using namespace cohort;
using namespace cohort_test;

// OpenMP's runtime ends the program when it cannot have a thread, so these use Threads.

const InitializationSettings three_threads =
    InitializationSettings().set_num_threads(3).set_sweep(detail::Sweeping::thin);

void compute(const Threads& space) {
  const View<long*, Threads> ones(view_alloc("a label too long for a small string", space), 5000);
  deep_copy(space, ones, 1);
  long sum = 0;
  parallel_reduce(RangePolicy<Threads>(space, 0, 5000), [=](int i, long& s) { s += ones(i); }, sum);
  if (sum != 5000) std::abort();
}

/// Calls `action` in a run of its own for each of its requests that can fail.
void fail_each_request(bool starts_cohort, const std::function<void()>& action) {
  const auto attempt = [&](long request) {
    if (!starts_cohort) initialize(three_threads);
    countdown = request;
    bool has_thrown = false;
    try {
      action();
    } catch (const std::exception&) {
      has_thrown = true;
    }
    const bool was_reached = countdown.exchange(-1) <= 0;
    EXPECT_TRUE(was_reached || !has_thrown);
    if (!is_initialized()) initialize(three_threads);
    compute(Threads());
    finalize();
    return was_reached;
  };
  // Emulator builds keep the records of the last 64 Views to go.
  for (int run = 0; run != 64; ++run) attempt(1L << 40);
  const long blocks = live_blocks;
  long request = 1;
  for (; attempt(request); ++request) ASSERT_LE(live_blocks, blocks) << "request " << request;
  EXPECT_GT(request, 3);
}

TEST(Faults, InStartUp) {
  fail_each_request(true, [] { initialize(three_threads); });
}

TEST(Faults, InResizingScratch) {
  fail_each_request(false, [] { Threads().resize_scratch({.team_shared = 4096}); });
}

TEST(Faults, InLaunches) {
  fail_each_request(false, [] { compute(Threads()); });
}

TEST(Faults, InMalloc) {
  fail_each_request(false, [] {
    kokkos_free<HostSpace>(kokkos_malloc<HostSpace>("a label too long for a small string", 8));
  });
}

TEST(Faults, InPartitions) {
  fail_each_request(false, [] {
    for (const Threads& part : partition_space(Threads(), 1, 2)) compute(part);
  });
}

TEST(Faults, InGraphs) {
  fail_each_request(false, [] {
    const View<long*, Threads> ones("ones", 5000);
    const View<long, Threads> sum("sum");
    const auto graph = create_graph<Threads>([&](const auto& root) {
      when_all(root.then_deep_copy(ones, 1), root.then_host([] {
      })).then_parallel_reduce(5000, [=](int i, long& s) { s += ones(i); }, sum);
    });
    for (const Threads& space : {Threads(), partition_space(Threads(), 1)[0]}) {
      const auto submit = [&] { sum() = 0, graph.submit(space), space.fence(); };
      // Only one request fails, and the graph must not be the worse for it.
      try {
        submit();
      } catch (const std::exception&) {
        submit();
      }
      if (sum() != 5000) std::abort();
    }
  });
}

/// `send` runs a chain from a library with hidden visibility, which has kernels of every kind.
void fail_around_solver(const std::function<void(const Threads&, const Solver&)>& send) {
  for (const bool is_queued : {false, true}) {
    fail_each_request(false, [&] {
      const Threads space = is_queued ? partition_space(Threads(), 1)[0] : Threads();
      const auto solver = make_solver(space, /*seed=*/1, /*points=*/300);
      const auto run = [&] { solver->reset(false), send(space, *solver), space.fence(); };
      try {
        run();
      } catch (const std::exception&) {
        space.fence();
        run();
      }
      if (!solver->is_right_after(1)) std::abort();
    });
  }
}

void sweep_solver(const Threads& space, const Solver& solver) {
  sweep(space, solver.reach(), [&] { solver.launch(); });
}

TEST(Faults, InSweeps) { fail_around_solver(sweep_solver); }

TEST(Faults, InCaptures) {
  fail_around_solver([](const Threads& space, const Solver& solver) {
    capture(space, [&] { solver.launch(); }).submit(space);
  });
}

TEST(Faults, InCapturedSweeps) {
  fail_around_solver([](const Threads& space, const Solver& solver) {
    capture(space, [&] { sweep_solver(space, solver); }).submit(space);
  });
}

TEST(Faults, LeaveNoSweptFillToWriteToFreedMemory) {
  fail_each_request(false, [] {
    using Numbers = View<long*, Threads>;
    const auto uninitialized = [] { return Numbers(view_alloc("x", WithoutInitializing), 5000); };
    Numbers successor;
    sweep(Threads(), 0, [&] {
      try {
        deep_copy(Threads(), uninitialized(), 1);
      } catch (const std::bad_alloc&) {
        successor = uninitialized();
        std::fill_n(successor.data(), successor.size(), 2);
      }
    });
    if (std::count(successor.data(), successor.data() + successor.size(), 1) != 0) std::abort();
  });
}

TEST(Faults, InPartitionMaster) {
  fail_each_request(false, [] { partition_master(Threads(), [](int, int) { compute({}); }, 2); });
}

}  // namespace
#endif

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
