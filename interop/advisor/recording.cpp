#include <cohort/interop/advisor/recording.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/interop/advisor/run_record.hpp>
#include <cohort/interop/advisor/sampling.hpp>

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <unordered_map>
#include <utility>

namespace cohort::detail::advisor {
namespace {

std::uint32_t processor_vector_bits() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx2") ? 256 : 128;
#else
  const int sve = prctl(PR_SVE_GET_VL);
  return sve < 0 ? 128 : 8 * static_cast<std::uint32_t>(sve & PR_SVE_VL_LEN_MASK);
#endif
}

/// Null, with a warning, if the file cannot be made. It stays mapped until the process ends.
RunRecord* make_record(const std::string& folder) {
  std::string path = folder + "/XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  // Reserved now, since a full disk would otherwise show as a SIGBUS.
  int error = file < 0 ? errno : posix_fallocate(file, 0, sizeof(RunRecord));
  void* memory = nullptr;
  if (error == 0) {
    memory = mmap(nullptr, sizeof(RunRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) error = errno;
  }
  if (file >= 0) close(file);
  if (error != 0) {
    if (file >= 0) unlink(path.c_str());
    warn(
        "cohort-advise will not see this process, which cannot write in \"%s\" (%s); set TMPDIR "
        "to a folder that it can use",
        folder.c_str(), std::strerror(error));
    return nullptr;
  }
  auto* const record = static_cast<RunRecord*>(memory);
  record->format = RunRecord::present_format;
  record->vector_bits = processor_vector_bits();
  return record;
}

std::uint64_t libraries_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* out) {
        *static_cast<std::uint64_t*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// Runs in a signal handler. Relaxed, because nothing is read until the process has ended.
void add_sample(RunRecord& record, std::uint32_t kernel, const Stack& stack) {
  std::uint64_t place =
      std::atomic_ref(record.samples_taken).fetch_add(1, std::memory_order_relaxed);
  if (place >= record.samples.size()) {
    // Reservoir sampling, with a hash of the count for the random number.
    std::uint64_t random = place * 0x9e3779b97f4a7c15;
    random = (random ^ random >> 32) * 0xbf58476d1ce4e5b9;
    place = (random >> 16) % (place + 1);
    if (place >= record.samples.size()) return;
  }
  const std::uint32_t mappings =
      std::atomic_ref(record.mapping_count).load(std::memory_order_relaxed);
  record.samples[place] = {kernel, mappings, stack};
}

/// Fills one process's record, but for its samples.
class RecordWriter {
 public:
  explicit RecordWriter(RunRecord& record) : record_(record) { number_of("(other labels)"); }

  RunRecord& record() const { return record_; }

  /// The kernel's place in the record. Those for which there is no room share the first.
  std::uint32_t number_of(const std::string& label) {
    if (const auto found = numbers_.find(label); found != numbers_.end()) return found->second;
    // Half of the text is kept for the paths of libraries.
    const bool has_room = record_.kernel_count != record_.kernels.size() &&
                          record_.text_size + label.size() <= record_.text.size() / 2;
    if (!has_room) return 0;
    record_.kernels[record_.kernel_count].label = add_text(label);
    return numbers_[label] = record_.kernel_count++;
  }

  /// Notes where the code of any newly loaded library lies.
  void update_mappings() {
    const std::uint64_t loaded = libraries_loaded();
    if (std::exchange(libraries_seen_, loaded) == loaded) return;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      RunRecord::Mapping mapping{};
      char executable = 0;
      const int fields = std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*2c%c%*c %" SCNx64,
                                     &mapping.begin, &mapping.end, &executable, &mapping.offset);
      const std::size_t path = line.find('/');
      if (fields != 4 || executable != 'x' || path == std::string::npos) continue;
      if (std::exchange(line_at_[mapping.begin], line) == line) continue;
      if (record_.mapping_count == record_.mappings.size()) return;
      mapping.path = add_text(std::string_view(line).substr(path));
      record_.mappings[record_.mapping_count] = mapping;
      std::atomic_ref(record_.mapping_count).fetch_add(1, std::memory_order_relaxed);
    }
  }

 private:
  RunRecord::Text add_text(std::string_view text) {
    const std::uint32_t start = record_.text_size;
    const auto size = static_cast<std::uint32_t>(
        text.copy(record_.text.data() + start, record_.text.size() - start));
    record_.text_size += size;
    return {start, size};
  }

  RunRecord& record_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::uint64_t libraries_seen_ = 0;
  std::unordered_map<std::uint64_t, std::string> line_at_;  ///< The latest mapping at each address.
};

/// A launch's token is its kernel's number plus one. Any other event's is 0.
class Recording final : public Tool {
 public:
  explicit Recording(std::string_view folder) : folder_(folder) { open_own_record(); }

  Token begin(const Event& event, std::optional<Token> /*outer*/) override {
    // A kernel's own launches run on its thread, and count as part of it.
    if (event.kind > EventKind::copy || inside_kernel) return 0;
    const std::lock_guard lock(mutex_);
    if (generation_ != fork_generation()) open_own_record();
    if (!writer_) return 0;
    writer_->update_mappings();
    return Token{1} + writer_->number_of(event.name);
  }

  void sample(Token token, const std::function<void()>& share) override {
    if (token == 0) return share();
    // No lock: the writer changes only before a process's first launch.
    run_with_samples(share, [&record = writer_->record(), token](const Stack& stack) {
      add_sample(record, static_cast<std::uint32_t>(token - 1), stack);
    });
  }

  void timed(const Event& event, Token token, std::int64_t began, std::int64_t ended) override {
    if (token == 0 || event.effort.launches == 0) return;
    const std::lock_guard lock(mutex_);
    if (!writer_ || generation_ != fork_generation()) return;
    RunRecord::Kernel& kernel = writer_->record().kernels[token - 1];
    kernel.is_scan = event.kind == EventKind::parallel_scan;
    kernel.nanoseconds += ended - began - event.inner_time;
    kernel.effort += event.effort;
  }

 private:
  /// A forked child must not add to its parent's.
  void open_own_record() {
    generation_ = fork_generation();
    writer_.reset();
    if (RunRecord* record = make_record(folder_)) writer_.emplace(*record);
  }

  ForkSafeMutex mutex_;
  const std::string folder_;
  unsigned generation_ = 0;
  std::optional<RecordWriter> writer_;
};

}  // namespace

void start_recording() {
  const std::string_view folder = environment(folder_variable);
  if (folder.empty()) return;
  static auto* const recording = new Recording(folder);
  set_tool(ToolSlot::advisor, recording);
}

void stop_recording() { set_tool(ToolSlot::advisor, nullptr); }

}  // namespace cohort::detail::advisor
