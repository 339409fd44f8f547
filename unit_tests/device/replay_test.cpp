// Kernels that run more than once: prepared ones, and those that a program captures in a graph.
#include <device/device.hpp>

#include <numeric>

namespace cohort_test {
namespace {

namespace device = cohort::detail::device;
namespace vendor = cohort::detail::vendor;

/// Plays a program that records an instance's stream into a graph of the vendor's.
class UsersGraph {
 public:
  UsersGraph(const Gpu& space, const std::function<void()>& step)
      : stream_{space.stream(), space.device_id()}, graph_(stream_.device, nullptr) {
    vendor::begin_capture(stream_);
    try {
      step();
    } catch (...) {
      vendor::abandon_capture(stream_);
      throw;
    }
    graph_.add_captured(graph_.add_join({}), stream_);
    graph_.instantiate();
  }

  void replay() { graph_.launch(stream_); }

 private:
  vendor::Stream stream_;
  vendor::Graph graph_;
};

struct RunningSums {
  Vector<int> terms;
  Vector<int> sums;
  cohort::View<int, Gpu> total{"total"};

  explicit RunningSums(int count) : terms("terms", count), sums("sums", count) {}

  void operator()(int i, int& sum, bool is_final = false) const {
    sum += terms(i);
    if (is_final) sums(i) = sum;
  }

  void scan(const Gpu& space) const { cohort::parallel_scan(Range(space, 0, terms.size()), *this); }
  void reduce(const Gpu& space) const {
    cohort::parallel_reduce(Range(space, 0, terms.size()), *this, total);
  }

  void expect_multiples_of(int term) const {
    std::vector<int> expected(terms.size(), term);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    EXPECT_TRUE(to_vector(sums) == expected) << "terms of " << term;
    int found = 0;
    cohort::deep_copy(found, total);
    EXPECT_EQ(found, expected.back());
  }
};

TEST(Capture, ScansAndReductionsAreRightInEveryReplay) {
  const Gpu space = Gpu::on_device(cohort::device_id());
  const RunningSums sums(40'000);
  const auto step = [&] { sums.scan(space), sums.reduce(space); };
  step();
  UsersGraph graph(space, step);
  for (const int term : {1, 2, 3}) {
    cohort::deep_copy(sums.terms, term);
    graph.replay();
    sums.expect_multiples_of(term);
    // The instance outgrows the scratch that the graph has.
    device::Submission submission(space.impl_handle(), "larger");
    submission.signals(100'000 * term);
    submission.scratch(device::Submission::values, 1'000'000 * term);
  }
}

TEST(Capture, RefusesWhatAGraphCannotHoldAndLeavesTheInstanceUsable) {
  const Gpu space = Gpu::on_device(cohort::device_id());
  const RunningSums sums(5000);
  const auto captured = [&](const std::function<void()>& step) {
    return [&space, step] { UsersGraph(space, step); };
  };
  EXPECT_THAT(captured([&] { sums.scan(space); }), FailsWith("graph", "once before"));
  sums.scan(space);
  sums.reduce(space);

  int total = 0;
  const cohort::Array<int, 2000> table{};
  EXPECT_THAT(captured([&] { cohort::parallel_reduce(Range(space, 0, 9), sums, total); }),
              FailsWith("graph", "View on the device"));
  EXPECT_THAT(captured([&] {
                cohort::parallel_for(Range(space, 0, 9), [=](int i) { sums.terms(i) = table[i]; });
              }),
              FailsWith("graph", "too large"));
  EXPECT_THAT(captured([&] { cohort::host_task(space, [] {}); }), FailsWith("graph", "host_task"));

  cohort::deep_copy(sums.terms, 2);
  sums.scan(space);
  sums.reduce(space);
  sums.expect_multiples_of(2);
}

TEST(Capture, HoldsNoCallbackOfTheProfilerAndNoEventOfThePool) {
  cohort::finalize();
  cohort::initialize(cohort::InitializationSettings().set_profile(true));
  {
    const Gpu space = Gpu::on_device(cohort::device_id());
    const Vector<int> x("x", 2);
    UsersGraph graph(space, [&] {
      cohort::parallel_for(Range(space, 0, 2), [=](int i) { ++x(i); });
      cohort::detail::pending_work();
    });
    graph.replay();
    graph.replay();
    EXPECT_THAT(to_vector(x), testing::Each(2));
  }
  testing::internal::CaptureStdout();
  stderr_of(cohort::finalize);
  testing::internal::GetCapturedStdout();
  cohort::initialize();
}

TEST(PreparedKernel, CanBeEnqueuedOftenWhileScratchMoves) {
  const Gpu space = Gpu::on_device(cohort::device_id());
  const RunningSums sums(40'000);
  const Range range(space, 0, 40'000);
  const auto increment = [terms = sums.terms](int i) { ++terms(i); };
  const auto into_total = cohort::detail::make_reduction<void>(sums, sums.total);
  using Adapter = std::remove_const_t<decltype(into_total)>;

  const auto hold = [&] { return device::Submission(space.impl_handle(), "prepared"); };
  auto loop = device::PreparedFor<Range, decltype(increment)>::prepare(hold(), range, increment);
  auto scan =
      device::PreparedScan<Range, RunningSums, Adapter>::prepare(hold(), range, sums, into_total);
  auto reduce =
      device::PreparedReduce<Range, RunningSums, Adapter>::prepare(hold(), range, sums, into_total);
  for (const int term : {1, 2, 3}) {
    device::Submission submission = hold();
    submission.signals(100'000 * term);
    submission.scratch(device::Submission::values, 1'000'000 * term);
    loop.enqueue(submission);
    scan.enqueue(submission);
    reduce.enqueue(submission);
    sums.expect_multiples_of(term);
  }
}

}  // namespace
}  // namespace cohort_test
