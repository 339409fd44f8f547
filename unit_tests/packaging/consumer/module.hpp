// What a module offers its loader.
#pragma once

#include <memory>

struct Module {
  bool (*is_initialized)();
  void (*initialize)();
  void (*finalize)();
  /// Throws if a kernel that depends on the runtime's state goes wrong.
  void (*check_kernels)();
  void (*throw_from_kernel)();
  std::shared_ptr<void> (*make_view)();
  /// The use count of a View from make_view(), while this module holds a copy.
  int (*count_with_copy)(const void* view);
};
