// cohort-advise: runs a program, and says why its longest kernels are slow.
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/interop/advisor/command/process.hpp>
#include <cohort/interop/advisor/command/report.hpp>
#include <cohort/interop/advisor/run_record.hpp>
#include <cohort/interop/profiler/format.hpp>

#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>

namespace cohort::detail::advisor {
namespace {

constexpr const char* usage =
    "Usage: cohort-advise [--json FILE] PROGRAM [ARGUMENT...]\n"
    "Runs a program that uses Cohort, and says on stderr why its longest kernels are slow.\n"
    "  --json FILE   also write the findings there; - is the standard output\n"
    "The exit status is the program's. See docs/profiling.md.\n";

// Exit statuses of this command's own, which are those of env and timeout.
constexpr int own_failure = 125, cannot_execute = 126, not_found = 127;

[[noreturn]] void fail_with_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

struct Arguments {
  Arguments(int count, char** words) {
    int next = 1;
    while (next < count && words[next][0] == '-' && !wants_help) {
      const std::string_view option = words[next++];
      if (option == "--") break;
      if (option == "--help" || option == "-h") {
        wants_help = true;
      } else if (option == "--json") {
        json = next < count ? words[next++] : "";
      } else if (option.starts_with("--json=")) {
        json = option.substr(option.find('=') + 1);
      } else {
        throw std::invalid_argument("there is no option " + printable(option));
      }
    }
    if (wants_help) return;
    if (json && json->empty()) throw std::invalid_argument("--json needs the name of a file");
    if (next >= count) throw std::invalid_argument("name a program to run");
    command = words + next;
  }

  bool wants_help = false;
  std::optional<std::string> json;
  char** command = nullptr;
};

/// Opened before the run, so that a wrong path costs no more than a moment.
class JsonFile {
 public:
  explicit JsonFile(const std::string& path)
      : path_(path == "-" ? "/dev/stdout" : path_of_this_rank(path)),
        file_(path == "-" ? stdout : std::fopen(path_.c_str(), "we"), std::fclose) {
    if (!file_) fail();
  }

  void write(const std::string& text) {
    if (std::fputs(text.c_str(), file_.get()) == EOF || std::fflush(file_.get()) != 0) fail();
  }

 private:
  [[noreturn]] void fail() const { fail_with_errno("cannot write " + printable(path_)); }

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Where the program's processes leave their records.
struct TemporaryFolder {
  TemporaryFolder() {
    const std::string_view named = environment("TMPDIR");
    path = std::filesystem::absolute(named.empty() ? "/tmp" : named) / "cohort-advise-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) fail_with_errno("TMPDIR must name a folder to write in");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

std::string heading() {
  const ProcessRank world = world_rank();
  return world.count > 1 ? formatted("\ncohort-advise, rank %d: ", world.rank)
                         : "\ncohort-advise: ";
}

/// Empty if the program succeeded.
std::string how_it_ended(int status) {
  if (WIFSIGNALED(status)) {
    return formatted(
        "The program was killed by signal %d (%s). What follows covers the kernels that had "
        "finished.\n",
        WTERMSIG(status), strsignal(WTERMSIG(status)));
  }
  return status == 0 ? "" : formatted("The program exited with status %d.\n", WEXITSTATUS(status));
}

int advise(const Arguments& arguments) {
  std::optional<JsonFile> json;
  if (arguments.json) json.emplace(*arguments.json);
  const TemporaryFolder folder;
  setenv(folder_variable, folder.path.c_str(), 1);

  const std::int64_t started = now_in_nanoseconds();
  int status = 0;
  try {
    status = run_program(arguments.command);
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "cohort-advise: cannot run %s: %s\n",
                 printable(arguments.command[0]).c_str(), error.what());
    return error.code().value() == ENOENT ? not_found : cannot_execute;
  }
  const std::int64_t elapsed = now_in_nanoseconds() - started;

  const Run run(folder.path);
  const Report report(run, elapsed);
  // One write, so that the reports of several ranks do not mix.
  std::fputs((heading() + how_it_ended(status) + report.text()).c_str(), stderr);
  if (json) json->write(report.json());
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace
}  // namespace cohort::detail::advisor

int main(int argc, char* argv[]) {
  using namespace cohort::detail::advisor;
  try {
    const Arguments arguments(argc, argv);
    if (!arguments.wants_help) return advise(arguments);
    std::fputs(usage, stdout);
    return 0;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "cohort-advise: %s\n%s", error.what(), usage);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cohort-advise: %s\n", error.what());
  }
  return own_failure;
}
