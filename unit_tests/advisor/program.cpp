// Takes its arguments as steps. A step is one of the words below, or KERNEL[=LABEL][@SECONDS].
#include "kernels.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

#ifdef PLUGIN
#define CALL(function) \
  reinterpret_cast<decltype(&function)>(dlsym(dlopen(PLUGIN, RTLD_NOW), #function))
#else
#define CALL(function) function
#endif

volatile std::sig_atomic_t profiling_signals = 0, urgent_signals = 0;

void use_signals() {
  std::signal(SIGPROF, [](int) { profiling_signals = 1; });
  std::signal(SIGURG, [](int) { urgent_signals = urgent_signals + 1; });
  const itimerval often = {{0, 5000}, {0, 5000}};
  setitimer(ITIMER_PROF, &often, nullptr);
}

/// Neither call is restarted after a signal.
void wait_after_kernels() {
  for (int round = 0; round != 20; ++round) {
    CALL(run_kernel)("vector", "vector", 0.003);
    if (usleep(3000) != 0 || poll(nullptr, 0, 3) != 0) std::exit(9);
  }
}

void run_step(std::string step) {
  double seconds = 0.25;
  if (const std::size_t at = step.rfind('@'); at != std::string::npos) {
    seconds = std::stod(step.substr(at + 1));
    step.resize(at);
  }
  const std::size_t equals = step.find('=');
  CALL(run_kernel)(step.substr(0, equals).c_str(), step.substr(equals + 1).c_str(), seconds);
}

}  // namespace

int main(int argc, char* argv[]) {
  CALL(start_cohort)();
  for (int next = 1; next != argc; ++next) {
    const std::string step = argv[next];
    if (step == "finalize") {
      CALL(stop_cohort)();
    } else if (step == "initialize") {
      CALL(start_cohort)();
    } else if (step == "crash") {
      std::raise(SIGSEGV);
    } else if (step == "quit") {
      _exit(3);
    } else if (step == "fork") {  // The child takes the remaining steps.
      if (int status = 0; fork() != 0) return wait(&status) > 0 && status == 0 ? 0 : 1;
    } else if (step == "exec") {
      argv[next] = argv[0];
      execv(argv[0], argv + next);
    } else if (step == "use_signals") {
      use_signals();
    } else if (step == "count_signals") {
      std::raise(SIGURG);
      std::printf("%d %d\n", profiling_signals, urgent_signals);
    } else if (step == "wait_after_kernels") {
      wait_after_kernels();
    } else if (step == "many_labels") {
      for (int label = 0; label != 5000; ++label)
        run_step("few_points=" + std::to_string(label) + "@0");
    } else if (step == "hang") {
      std::puts("waiting");
      std::fflush(stdout);
      sleep(100);
    } else {
      run_step(step);
    }
  }
}
