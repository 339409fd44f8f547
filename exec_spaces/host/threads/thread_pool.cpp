#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/threads/thread_pool.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>

#include <algorithm>
#include <thread>
#include <vector>

namespace cohort::detail::host {
namespace {

/// The launching thread announces work in one cache line that all threads read. They report its end
/// up a tree, in which each thread writes only its own line.
class ThreadPool final : public Workers {
 public:
  ThreadPool(const Placement& where, int size, ThreadStarter start)
      : Workers(where), size_(size), reports_(static_cast<std::size_t>(size_)) {
    threads_.reserve(reports_.size());
    try {
      start(size_, [this](int rank) { serve(rank); }, threads_);
    } catch (const std::exception& error) {
      const std::size_t started = threads_.size();
      dismiss();
      fail("Only %zu of %d threads could be started (%s). Lower COHORT_NUM_THREADS.", started + 1,
           size_, error.what());
    }
  }

  ~ThreadPool() override { dismiss(); }

  void run(Function function, void* context, std::uint32_t round, bool /*needs_all*/) override {
    announce(function, context, round);
    placement().keep_in_place(0);
    function(context, {0, size_, round});
    await_children(0, count_);
  }

 private:
  static constexpr int fan_in = 4;

  struct alignas(separate_lines) Order {
    Signal count;
    std::uint32_t round = 0;
    Function function = nullptr;  ///< Null ends the threads.
    void* context = nullptr;
  };
  struct alignas(separate_lines) Report {
    Signal count;
  };

  void announce(Function function, void* context, std::uint32_t round) {
    order_.round = round;
    order_.function = function;
    order_.context = context;
    order_.count.raise_to(++count_);
  }

  void await_children(int rank, std::uint32_t count) {
    const int first = rank * fan_in + 1;
    for (int child = first; child < std::min(first + fan_in, size_); ++child) {
      reports_[static_cast<std::size_t>(child)].count.await(count);
    }
  }

  void serve(int rank) {
    placement().place_thread(rank);
    for (std::uint32_t count = 1;; ++count) {
      order_.count.await(count);
      if (order_.function == nullptr) return;
      placement().keep_in_place(rank);
      order_.function(order_.context, {rank, size_, order_.round});
      await_children(rank, count);
      reports_[static_cast<std::size_t>(rank)].count.raise_to(count);
    }
  }

  void dismiss() {
    announce(nullptr, nullptr, 0);
    for (std::thread& thread : threads_) thread.join();
  }

  const int size_;
  std::vector<Report> reports_;
  std::vector<std::thread> threads_;
  Order order_;
  alignas(separate_lines) std::uint32_t count_ = 0;
};

void start_plain_threads(int size, const std::function<void(int)>& serve,
                         std::vector<std::thread>& threads) {
  for (int rank = 1; rank != size; ++rank) threads.emplace_back(serve, rank);
}

}  // namespace

std::unique_ptr<Workers> make_thread_pool(const Placement& placement) {
  return make_thread_pool_from(start_plain_threads, placement, placement.threads());
}

std::unique_ptr<Workers> make_thread_pool_from(ThreadStarter start, const Placement& placement,
                                               int size) {
  return std::make_unique<ThreadPool>(placement, size, start);
}

}  // namespace cohort::detail::host
