// Loads two modules as Python does, checks them, and prints whether they share a runtime.
#include "module.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

namespace {

const Module& load(const char* file) {
  void* const handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return *static_cast<const Module*>(dlsym(handle, "the_module"));
}

bool passes_exception_on(const Module& module) {
  try {
    module.throw_from_kernel();
  } catch (const std::out_of_range&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give two modules");
  const Module& first = load(argv[1]);
  const Module& second = load(argv[2]);
  first.initialize();
  const bool is_shared = second.is_initialized();
  second.initialize();
  for (const Module* module : {&first, &second}) {
    if (!passes_exception_on(*module)) throw std::runtime_error("a lost exception");
    module->check_kernels();
  }
  if (second.count_with_copy(first.make_view().get()) != 2)
    throw std::runtime_error("a lost count");
  first.finalize();
  second.check_kernels();
  second.finalize();
  std::puts(is_shared ? "one runtime" : "two runtimes");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
