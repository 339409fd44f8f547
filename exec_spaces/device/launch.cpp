#include <cohort/exec_spaces/device/launch.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/patterns/device_tokens.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/exec_spaces/device/instance.hpp>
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

/// Gives `buffer` at least `bytes`, and returns whether that took a new one.
bool reserve(Instance& instance, Buffer& buffer, std::size_t bytes, std::string_view label) {
  if (bytes <= buffer.bytes) return false;
  constexpr std::size_t smallest = 64 << 10;
  const int device = instance.stream.device;
  std::size_t size = std::max({bytes, buffer.bytes + buffer.bytes / 2, smallest});
  if (buffer.address != nullptr) instance.timeline->await(instance.timeline->end());
  buffer.discard(device);
  void* address = vendor::allocate(buffer.kind, device, size);
  if (address == nullptr) {
    device_pool(device).trim();
    size = bytes;
    address = vendor::allocate(buffer.kind, device, size);
  }
  if (address == nullptr) {
    fail("the kernel \"%s\" needs %s of scratch, more than device %d has free; ask for less",
         std::string(label).c_str(), readable_bytes(bytes).c_str(), device);
  }
  buffer = {buffer.kind, address, size};
  return true;
}

bool has_finished(Instance& instance) {
  try {
    return vendor::poll(instance.stream);
  } catch (...) {
    instance.signals_are_unset = true;
    throw;
  }
}

}  // namespace

Launch::Launch(const Handle& handle, std::string_view label)
    : instance_(handle.use("the kernel", label)), label_(label) {
  share_lock_tables();
  smallest_token_copied = INT_MAX;
  instance_.workspace.mutex.lock();
}

Launch::~Launch() { instance_.workspace.mutex.unlock(); }

const vendor::DeviceFacts& Launch::device() const { return instance_.facts; }

vendor::KernelFacts Launch::kernel(vendor::Entry entry) const {
  vendor::KernelFacts& facts = instance_.workspace.kernels[entry];
  if (facts.max_threads == 0) {
    facts = vendor::prepare_kernel(instance_.stream.device, entry, device().shared_bytes, label_);
  }
  return facts;
}

unsigned Launch::resident_blocks(vendor::Entry entry, vendor::Shape shape) const {
  unsigned& blocks = instance_.workspace.occupancies[{entry, shape.threads, shape.shared_bytes}];
  if (blocks == 0) {
    const unsigned each = vendor::resident_blocks(instance_.stream.device, entry, shape, label_);
    blocks = std::clamp(each * device().multiprocessors, 1U, device().max_blocks);
  }
  return blocks;
}

unsigned Launch::fit_to_tokens(unsigned threads) const {
  const auto tokens = static_cast<unsigned>(smallest_token_copied);
  if (!device().runs_in_lockstep || tokens >= device().warp_size) return threads;
  return std::min(threads, std::bit_floor(tokens));
}

void Launch::require_enough_tokens(std::uint64_t points) const {
  const unsigned lanes = device().warp_size;
  if (fit_to_tokens(lanes) == lanes || std::cmp_less_equal(points, smallest_token_copied)) return;
  fail(
      "the scan \"%s\" holds a UniqueToken of %d values, but %u of its threads move in lockstep "
      "and would wait for each other for ever. Give the token at least that many.",
      std::string(label_).c_str(), smallest_token_copied, lanes);
}

void* Launch::scratch(Region region, std::size_t bytes) const {
  Buffer& buffer = instance_.workspace.regions[region];
  reserve(instance_, buffer, bytes, label_);
  return buffer.address;
}

Signals Launch::signals(std::size_t flag_count) const {
  constexpr std::size_t counter_words = 16;  // A cache line of its own.
  Buffer& buffer = instance_.workspace.signals;
  if (reserve(instance_, buffer, (counter_words + flag_count) * sizeof(Signals::stamp), label_)) {
    instance_.signals_are_unset = true;
  }
  if (instance_.signals_are_unset) {
    vendor::zero(instance_.stream, buffer.address, buffer.bytes);
    instance_.timeline->advance();
    instance_.signals_are_unset = false;
  }
  auto* const words = static_cast<unsigned long long*>(buffer.address);
  return {words, words + counter_words, ++instance_.workspace.stamp};
}

Mailbox Launch::mailbox(std::size_t bytes) const {
  constexpr std::size_t header = 256;
  Buffer& buffer = instance_.workspace.mailbox;
  if (reserve(instance_, buffer, header + bytes, label_)) std::memset(buffer.address, 0, header);
  return {static_cast<char*>(buffer.address) + header,
          static_cast<unsigned long long*>(buffer.address), ++instance_.workspace.stamp};
}

const void* Launch::upload(const void* kernel, std::size_t bytes) const {
  Workspace& space = instance_.workspace;
  instance_.timeline->await(space.staging_free_at);
  reserve(instance_, space.upload_staging, bytes, label_);
  reserve(instance_, space.uploaded, bytes, label_);
  std::memcpy(space.upload_staging.address, kernel, bytes);
  vendor::copy(instance_.stream, space.uploaded.address, space.upload_staging.address, bytes);
  space.staging_free_at = instance_.timeline->advance();
  return space.uploaded.address;
}

void Launch::run(vendor::Entry entry, vendor::Shape shape, const void* argument,
                 std::size_t bytes) {
  const auto launch = [&](vendor::Stream stream) {
    vendor::launch(stream, entry, shape, argument, bytes, label_);
  };
  position_ = instance_.submit(std::cref(launch));  // A reference needs no allocation.
}

void Launch::await(const Mailbox& mailbox, Until until) const {
  // Acquire: the contents were written before the stamp, and a system fence lies between.
  const auto arrived = [&] {
    return __atomic_load_n(mailbox.arrived, __ATOMIC_ACQUIRE) == mailbox.stamp;
  };
  // The caller may go on to read managed memory.
  const bool mail_is_enough = until == Until::mail_arrives && !device().locks_managed_memory;
  // A kernel that faults sends nothing, so ask the driver now and then in any case.
  const unsigned reads_between_polls = mail_is_enough ? 1 << 15 : 1;
  for (unsigned reads = 0; !(mail_is_enough && arrived()); ++reads) {
    if ((reads & (reads_between_polls - 1)) == 0 && has_finished(instance_)) break;
  }
  if (!arrived()) {
    fail("the kernel \"%s\" did not run, because earlier work on its instance failed",
         std::string(label_).c_str());
  }
  instance_.timeline->note_reached(position_);
}

}  // namespace cohort::detail::device
