// What a user can choose at start-up.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The one table behind the builder, the flags, the environment, --cohort-help and the manual.
// A row is: name, type, default, flag and variable, accepted values (settings.cpp), help.
// clang-format off
#define COHORT_SETTINGS(ROW)                                                                       \
  ROW(num_threads, int, 0, "num-threads", integer(1, 4096),                                        \
      "Host threads. By default, one for each processor this process may use.")                    \
  ROW(bind, detail::Bind, detail::Bind::automatic, "bind", boolean("auto, "),                      \
      "Pin host threads to cores. By default, they return to their cores without being pinned.")   \
  ROW(inline_launches, bool, true, "inline", boolean(),                                            \
      "Run cheap launches on the calling thread; off, every launch uses all threads. On by "       \
      "default, except under ThreadSanitizer.")                                                    \
  ROW(sweep, detail::Sweeping, detail::Sweeping::on, "sweep", boolean("thin, "),                   \
      "Off, a sweep is plain launches. Thin blocks show a reach that is too small.")               \
  ROW(device_id, int, -1, "device-id", integer(0, 4095),                                           \
      "The GPU to use, counted among the visible ones.")                                           \
  ROW(visible_devices, std::vector<int>, {}, "visible-devices",                                    \
      text("GPU numbers, separated by commas"),                                                    \
      "The GPUs to choose from. By default, all.")                                                 \
  ROW(map_device_id_by, std::string, "mpi_rank", "map-device-id-by", either("mpi_rank", "random"), \
      "How to choose a GPU when no id is given. By default, by the rank on the node.")             \
  ROW(emulator_warp_size, int, 32, "emulator-warp-size", integer(32, 64, 32),                      \
      "The width of the emulator's warps: 32 as on NVIDIA (the default) or 64 as on AMD.")         \
  ROW(emulator_lockstep, bool, false, "emulator-lockstep", boolean(),                              \
      "Move the lanes of the emulator's warps together, as AMD GPUs do.")                          \
  ROW(emulator_seed, int, 0, "emulator-seed", integer(0, 1 << 30),                                 \
      "Above 0, the emulator switches threads at random, in an order that this number fixes.")     \
  ROW(gpu_aware_mpi, std::optional<bool>, {}, "gpu-aware-mpi", boolean("auto, "),                  \
      "Hand GPU memory to MPI without staging it. By default, if MPI says that it takes it.")      \
  ROW(pool_enabled, bool, true, "pool", boolean(),                                                 \
      "Allocate from memory pools. On by default, except under AddressSanitizer and Valgrind.")    \
  ROW(pool_initial_mb, std::size_t, 0, "pool-initial-mb", integer(1, 1 << 30),                     \
      "The first size of each pool, in MiB.")                                                      \
  ROW(pool_grow_mb, std::size_t, 0, "pool-grow-mb", integer(1, 1 << 30),                           \
      "How much a full pool grows, in MiB.")                                                       \
  ROW(pool_block_bytes, std::size_t, 128, "pool-block-bytes", integer(16, 1 << 30, 16),            \
      "Allocations are rounded up to a multiple of this. 128 by default.")                         \
  ROW(report_leaks, bool, false, "report-leaks", boolean(),                                        \
      "List, by label, the allocations still alive at finalize.")                                  \
  ROW(profile, bool, false, "profile", boolean(),                                                  \
      "Print where the time and memory went, at finalize or exit.")                                \
  ROW(trace, std::string, {}, "trace", file("cohort-trace.json"),                                  \
      "Write a Chrome trace to this file.")                                                        \
  ROW(tools_libs, std::string, {}, "tools-libs", libraries(),                                      \
      "Load a Kokkos Tools library.")                                                              \
  ROW(tools_args, std::string, {}, "tools-args", text("words, separated by spaces"),               \
      "Arguments for the tool library.")                                                           \
  ROW(tools_help, bool, false, "tools-help", boolean(),                                            \
      "Ask the tool library to print its help.")                                                   \
  ROW(on_error, std::string, "throw", "on-error", either("throw", "abort"),                        \
      "Throw on an error (the default), or print it and abort.")                                   \
  ROW(disable_warnings, bool, false, "disable-warnings", boolean(),                                \
      "Print no warnings.")                                                                        \
  ROW(print_configuration, bool, false, "print-configuration", boolean(),                          \
      "Print the configuration after start-up.")                                                   \
  ROW(tune_internals, bool, false, "tune-internals", boolean(),                                    \
      "Accepted for Kokkos programs; it has no effect.")
// clang-format on

namespace cohort {
namespace detail {

enum class Bind { automatic, on, off };
enum class Sweeping { on, off, thin };

/// The user's replacements for parts of the runtime. Empty ones were not given.
struct Callbacks {
  std::function<void*(std::size_t bytes, const char* label)> device_allocator;
  std::function<void(void* pointer, const char* label)> device_deallocator;
  std::function<void()> timer_init;
  std::function<void()> timer_finalize;
  std::function<void(const char* name)> timer_start;
  std::function<void(const char* name)> timer_stop;
};

/// The value of every setting. A default outside the accepted range means "Cohort chooses".
struct Settings : Callbacks {
#define COHORT_MEMBER(name, Type, initial, ...) Type name = initial;
  COHORT_SETTINGS(COHORT_MEMBER)
#undef COHORT_MEMBER
};

/// The settings of the latest initialize(); the defaults before the first.
const Settings& settings();

/// Whether errors abort rather than throw. Outside a run, the environment alone decides.
bool aborts_on_error();

}  // namespace detail

/// Settings for initialize(). Each row of the table above has set_NAME, has_NAME and get_NAME.
/// What is set here overrides the environment; initialize() checks the values.
class InitializationSettings {
 public:
#define COHORT_ACCESSORS(name, Type, ...)           \
 private:                                           \
  bool has_##name##_ = false;                       \
                                                    \
 public:                                            \
  InitializationSettings& set_##name(Type value) {  \
    values_.name = std::move(value);                \
    has_##name##_ = true;                           \
    return *this;                                   \
  }                                                 \
  bool has_##name() const { return has_##name##_; } \
  Type get_##name() const { return values_.name; }
  COHORT_SETTINGS(COHORT_ACCESSORS)
#undef COHORT_ACCESSORS

  InitializationSettings& set_bind(bool pinned) {
    return set_bind(pinned ? detail::Bind::on : detail::Bind::off);
  }

#define COHORT_SETTER(name)                                                        \
  InitializationSettings& set_##name(decltype(detail::Callbacks::name) function) { \
    values_.name.swap(function);                                                   \
    return *this;                                                                  \
  }
  /// Where device memory comes from. Give both or neither. The allocator may return null or throw
  /// std::bad_alloc when it has no more.
  COHORT_SETTER(device_allocator)
  COHORT_SETTER(device_deallocator)
  /// Replacements for the built-in timers. Give start and stop together.
  COHORT_SETTER(timer_init)
  COHORT_SETTER(timer_finalize)
  COHORT_SETTER(timer_start)
  COHORT_SETTER(timer_stop)
#undef COHORT_SETTER

  /// The same for functions that take no label.
  InitializationSettings& set_device_allocator(std::function<void*(std::size_t)> allocate);
  InitializationSettings& set_device_deallocator(std::function<void(void*)> release);

  const detail::Settings& impl_values() const { return values_; }

 private:
  detail::Settings values_;
};

}  // namespace cohort
