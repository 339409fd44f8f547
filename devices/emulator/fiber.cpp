#include <cohort/devices/emulator/fiber.hpp>

#include <boost/context/protected_fixedsize_stack.hpp>

#include <memory>
#include <utility>
#include <vector>

// AddressSanitizer reports false errors unless it hears of each change of stack. These are null
// without it, and a program may have it though the library was built without.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** frames, const void* bottom, std::size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* frames, const void** bottom, std::size_t*);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* bottom, std::size_t);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace cohort::detail::vendor::emulator {
namespace {

using boost::context::stack_context;

constexpr std::size_t stack_bytes = 512 << 10;  // CUDA's limit on a thread's local memory.

bool is_sanitized() { return __asan_unpoison_memory_region != nullptr; }

/// Stacks are kept for the life of the process, since mapping one costs two system calls.
struct Stacks {
  std::vector<stack_context> all;
  std::vector<stack_context> idle;
};

Stacks& stacks() {
  static Stacks& instance = *new Stacks;
  return instance;
}

stack_context take_stack() {
  auto& [all, idle] = stacks();
  if (idle.empty()) {
    stack_context stack = boost::context::protected_fixedsize_stack(stack_bytes).allocate();
    // Stacks that all begin at one offset in a page would share a few cache sets.
    const std::size_t stagger = all.size() % 16 * 256;
    stack.sp = static_cast<char*>(stack.sp) - stagger;
    stack.size -= stagger;
    return all.emplace_back(stack);
  }
  const stack_context stack = idle.back();
  idle.pop_back();
  return stack;
}

/// Boost's allocator for one fiber.
struct LentStack {
  stack_context stack;

  stack_context allocate() const { return stack; }
  static void deallocate(const stack_context& used) { stacks().idle.push_back(used); }
};

}  // namespace

Fiber::Fiber(std::function<Fiber(Fiber)> body) {
  const stack_context stack = take_stack();
  bottom_ = static_cast<char*>(stack.sp) - stack.size;
  bytes_ = stack.size;
  if (is_sanitized()) __asan_unpoison_memory_region(bottom_, bytes_);
  context_ = {std::allocator_arg, LentStack{stack},
              [body = std::move(body)](boost::context::fiber&& context) {
                Fiber other;
                other.context_ = std::move(context);
                if (is_sanitized())
                  __sanitizer_finish_switch_fiber(nullptr, &other.bottom_, &other.bytes_);
                other = body(std::move(other));
                if (is_sanitized())
                  __sanitizer_start_switch_fiber(nullptr, other.bottom_, other.bytes_);
                return std::move(other.context_);
              }};
}

Fiber::~Fiber() { std::construct_at(&context_); }

Fiber Fiber::resume() && {
  Fiber back;
  void* frames = nullptr;
  if (is_sanitized()) __sanitizer_start_switch_fiber(&frames, bottom_, bytes_);
  back.context_ = std::move(context_).resume();
  if (is_sanitized()) __sanitizer_finish_switch_fiber(frames, &back.bottom_, &back.bytes_);
  return back;
}

void Fiber::reclaim_stacks() { stacks().idle = stacks().all; }

}  // namespace cohort::detail::vendor::emulator
