#include <cohort/exec_spaces/device/submission.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/patterns/device_tokens.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/exec_spaces/device/instance.hpp>
#include <cohort/exec_spaces/graph/device_graph.hpp>
#include <cohort/memory_spaces/device/context.hpp>
#include <cohort/memory_spaces/device/pools.hpp>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <functional>
#include <string>
#include <utility>

namespace cohort::detail::device {
namespace {

bool has_finished(Instance& instance) {
  try {
    return vendor::poll(instance.stream);
  } catch (...) {
    instance.note_failure();
    throw;
  }
}

}  // namespace

Submission::Submission(const Handle& handle, std::string_view label)
    : instance_(handle.use("the kernel", label)), label_(label), recording_(Recording::current()) {
  share_lock_tables();
  smallest_token_copied = INT_MAX;
  instance_.workspace.mutex.lock();
}

Submission::~Submission() { instance_.workspace.mutex.unlock(); }

const vendor::DeviceFacts& Submission::device() const { return instance_.facts; }

vendor::KernelFacts Submission::kernel(vendor::Entry entry) const {
  vendor::KernelFacts& facts = instance_.workspace.kernels[entry];
  if (facts.max_threads == 0) {
    facts = vendor::prepare_kernel(instance_.stream.device, entry, device().shared_bytes, label_);
  }
  return facts;
}

unsigned Submission::resident_blocks(vendor::Entry entry, vendor::Shape shape) const {
  unsigned& blocks = instance_.workspace.occupancies[{entry, shape.threads, shape.shared_bytes}];
  if (blocks == 0) {
    kernel(entry);  // Raises the kernel's limit on shared memory, which affects the answer.
    const unsigned each = vendor::resident_blocks(instance_.stream.device, entry, shape, label_);
    blocks = std::clamp(each * device().multiprocessors, 1U, device().max_blocks);
  }
  return blocks;
}

unsigned Submission::fit_to_tokens(unsigned threads) const {
  const auto tokens = static_cast<unsigned>(smallest_token_copied);
  if (!device().runs_in_lockstep || tokens >= device().warp_size) return threads;
  return std::min(threads, std::bit_floor(tokens));
}

void Submission::require_enough_tokens(std::uint64_t points) const {
  const unsigned lanes = device().warp_size;
  if (fit_to_tokens(lanes) == lanes || std::cmp_less_equal(points, smallest_token_copied)) return;
  fail(
      "the scan \"%s\" holds a UniqueToken of %d values, but %u of its threads move in lockstep "
      "and would wait for each other for ever. Give the token at least that many.",
      std::string(label_).c_str(), smallest_token_copied, lanes);
}

bool Submission::is_captured() {
  if (capture_ == Capture::unknown) {
    capture_ = vendor::is_capturing(instance_.stream) ? Capture::yes : Capture::no;
  }
  return capture_ == Capture::yes;
}

void Submission::refuse_if_captured(const char* problem, const char* remedy) {
  if (!is_captured()) return;
  fail("the kernel \"%s\" cannot be captured in a graph, because %s; %s",
       std::string(label_).c_str(), problem, remedy);
}

Workspace& Submission::buffers() {
  return is_recorded() ? recording_->workspace(instance_.stream.device) : instance_.workspace;
}

bool Submission::reserve(Buffer& buffer, std::size_t bytes) {
  if (bytes <= buffer.bytes) {
    buffer.is_in_graph = buffer.is_in_graph || is_captured();
    return false;
  }
  if (!is_recorded()) {
    refuse_if_captured("its instance has too little scratch", "run it once before the capture");
  }
  const std::size_t smallest = is_recorded() ? 256 : 64 << 10;
  const int device = instance_.stream.device;
  std::size_t size = std::max({bytes, buffer.bytes + buffer.bytes / 2, smallest});
  if (buffer.is_in_graph) {
    buffers().outgrown.push_back(buffer);
    buffer = {buffer.kind};
  } else {
    if (buffer.address != nullptr) instance_.timeline->await(instance_.timeline->end());
    buffer.discard(device);
  }
  void* address = vendor::allocate(buffer.kind, device, size);
  if (address == nullptr) {
    device_pool(device).trim();
    size = bytes;
    address = vendor::allocate(buffer.kind, device, size);
  }
  if (address == nullptr) {
    fail("the kernel \"%s\" needs %s of scratch, more than device %d has free; ask for less",
         std::string(label_).c_str(), readable_bytes(bytes).c_str(), device);
  }
  buffer = {buffer.kind, address, size, is_recorded()};
  return true;
}

void* Submission::scratch(Region region, std::size_t bytes) {
  Buffer& buffer = buffers().regions[region];
  reserve(buffer, bytes);
  return buffer.address;
}

Signals Submission::signals(std::size_t word_count) {
  constexpr std::size_t line = 16;  // Each counter has a cache line of its own.
  Buffer& buffer = buffers().signals;
  const bool is_new = reserve(buffer, (2 * line + word_count) * sizeof *Signals::words);
  if (is_recorded()) {
    if (is_new) recording_->add_signals(instance_.stream.device, buffer);
  } else if (is_new || instance_.signals_are_unset) {
    instance_.signals_are_unset = true;
    instance_.append(
        [&](vendor::Stream stream) { vendor::zero(stream, buffer.address, buffer.bytes); });
    instance_.signals_are_unset = is_captured();
  }
  auto* const words = static_cast<unsigned long long*>(buffer.address);
  return {words, words + line, words + 2 * line};
}

ResultSlot Submission::result_slot(std::size_t bytes) {
  if (is_recorded()) recording_->refuse_result(label_);
  refuse_if_captured("its result is in host memory", "put that in a View on the device");
  constexpr std::size_t header = 256;
  Buffer& buffer = instance_.workspace.result;
  if (reserve(buffer, header + bytes)) std::memset(buffer.address, 0, header);
  return {static_cast<char*>(buffer.address) + header,
          static_cast<unsigned long long*>(buffer.address), ++instance_.workspace.stamp};
}

const void* Submission::upload(const void* kernel, std::size_t bytes) {
  if (is_recorded()) {
    Buffer& own = buffers().outgrown.emplace_back();
    reserve(own, bytes);
    run_apart(instance_.stream.device,
              [&](vendor::Stream stream) { vendor::copy(stream, own.address, kernel, bytes); });
    return own.address;
  }
  refuse_if_captured("its functor is too large for an argument", "keep large data in Views");
  Workspace& space = instance_.workspace;
  instance_.timeline->await(space.staging_free_at);
  reserve(space.upload_staging, bytes);
  reserve(space.uploaded, bytes);
  std::memcpy(space.upload_staging.address, kernel, bytes);
  space.staging_free_at = instance_.append([&](vendor::Stream stream) {
    vendor::copy(stream, space.uploaded.address, space.upload_staging.address, bytes);
  });
  return space.uploaded.address;
}

void Submission::timed(const std::function<void()>& enqueue) { instance_.timed(enqueue); }

void Submission::record(KernelKind kind, const std::function<void()>& enqueue,
                        std::initializer_list<Object> objects) {
  recording_->begin_kernel(instance_, kind, label_);
  enqueue();
  for (const auto& [address, copier] : objects) {
    recording_->graph().keep({copier.copy(address), copier.drop});
  }
}

void Submission::run_grid(vendor::Entry entry, vendor::Shape shape, const void* argument,
                          std::size_t bytes) {
  if (is_recorded()) {
    return recording_->add_grid(instance_.stream.device, entry, shape, argument, bytes);
  }
  const auto launch = [&](vendor::Stream stream) {
    vendor::launch(stream, entry, shape, argument, bytes, label_);
  };
  position_ = instance_.append(std::cref(launch));  // A reference needs no allocation.
}

void Submission::await(const ResultSlot& slot, Until until) const {
  // Acquire: the contents were written before the stamp, and a system fence lies between.
  const auto arrived = [&] {
    return __atomic_load_n(slot.arrived, __ATOMIC_ACQUIRE) == slot.stamp;
  };
  // The caller may go on to read managed or pinned memory.
  const bool needs_fence = vendor::hides_writes_until_fence();
  const bool result_is_enough =
      until == Until::result_arrives && !device().locks_managed_memory && !needs_fence;
  // A kernel that faults sends nothing, so ask the driver now and then in any case.
  const unsigned reads_between_polls = result_is_enough ? 1 << 15 : 1;
  for (unsigned reads = 0; !(result_is_enough && arrived()); ++reads) {
    if ((reads & (reads_between_polls - 1)) == 0 && has_finished(instance_)) break;
  }
  if (needs_fence) vendor::drain(instance_.stream);
  if (!arrived()) {
    fail("the kernel \"%s\" did not run, because earlier work on its instance failed",
         std::string(label_).c_str());
  }
  instance_.timeline->note_reached(position_);
}

}  // namespace cohort::detail::device
