#include <cohort/memory_spaces/device/lock_table.hpp>

#include <cohort/core/atomics/locks.hpp>
#include <cohort/core/error.hpp>
#include <cohort/devices/driver.hpp>
#include <cohort/memory_spaces/device/context.hpp>

namespace cohort::detail::device {
namespace {

constexpr std::size_t table_bytes = device_lock_count * sizeof(unsigned);

}  // namespace

void LockTable::Release::operator()(void* locks) const noexcept {
  vendor::release(vendor::Memory::device, device, locks);
}

LockTable::LockTable(int device)
    : device_(device),
      locks_(vendor::allocate(vendor::Memory::device, device, table_bytes), Release{device}) {
  if (locks_ == nullptr) {
    fail("device %d is out of free memory: Cohort needs %zu KiB of it to start", device,
         table_bytes >> 10);
  }
  run_apart(device,
            [&](vendor::Stream stream) { vendor::zero(stream, locks_.get(), table_bytes); });
  share();
}

bool LockTable::share() {
  const std::uint64_t arrivals = LockPointer::arrivals();
  if (arrivals == served_) return true;
  bool all_know = true;
  run_apart(device_, [&](vendor::Stream stream) {
    for (const void* variable : LockPointer::variables(served_)) {
      if (!vendor::set_pointer(stream, variable, locks_.get())) all_know = false;
    }
  });
  if (all_know) served_ = arrivals;
  return all_know;
}

}  // namespace cohort::detail::device
