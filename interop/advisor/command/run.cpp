#include <cohort/interop/advisor/command/run.hpp>

#include <cohort/interop/advisor/run_record.hpp>
#include <cohort/interop/profiler/format.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

namespace cohort::detail::advisor {
namespace {

/// A program that crashed may have written anything, so no count is trusted.
template <class T, std::size_t size>
std::span<const T> first(const std::array<T, size>& all, std::uint64_t count) {
  return {all.data(), std::min<std::size_t>(count, size)};
}

std::string text_of(const RunRecord& record, RunRecord::Text part) {
  const std::string_view all(record.text.data(), record.text.size());
  return std::string(all.substr(std::min<std::size_t>(part.start, all.size()), part.size));
}

/// The last mapping that held `address` when the sample was taken, or else the first one that was
/// recorded afterwards.
const RunRecord::Mapping* mapping_of(const RunRecord& record, const RunRecord::Sample& sample,
                                     std::uint64_t address) {
  const RunRecord::Mapping* found = nullptr;
  std::size_t number = 0;
  for (const RunRecord::Mapping& mapping : first(record.mappings, record.mapping_count)) {
    if (number++ >= sample.mappings && found != nullptr) break;
    if (mapping.begin <= address && address < mapping.end) found = &mapping;
  }
  return found;
}

Binary* open_binary(Run& run, const std::string& path) {
  const auto [place, is_new] = run.binaries.try_emplace(path);
  try {
    if (is_new) place->second = std::make_unique<Binary>(path);
  } catch (const std::runtime_error& error) {
    run.problems.push_back("The code in " + printable(path) + " is not judged: " + error.what() +
                           '.');
  }
  return place->second.get();
}

/// The frames up to the first that is in no file.
Sample locate(Run& run, const RunRecord& record, const RunRecord::Sample& sample) {
  Sample places;
  for (const Frame& frame : first(sample.stack.frames, sample.stack.depth)) {
    const RunRecord::Mapping* const mapping = mapping_of(record, sample, frame.address);
    Binary* const binary = mapping ? open_binary(run, text_of(record, mapping->path)) : nullptr;
    if (binary == nullptr) break;
    const auto address = binary->address_of(frame.address - mapping->begin + mapping->offset);
    if (!address) break;
    // Code without a table for unwinding has no known start.
    const bool has_start = mapping->begin <= frame.function && frame.function <= frame.address;
    places.push_back(
        {binary, *address, *address - (has_start ? frame.address - frame.function : 0)});
  }
  return places;
}

void add_record(Run& run, const RunRecord& record, std::map<std::string, Kernel>& by_label) {
  run.vector_bits =
      ++run.processes == 1 ? record.vector_bits : std::min(run.vector_bits, record.vector_bits);
  std::vector<Kernel*> by_number;
  for (const RunRecord::Kernel& launches : first(record.kernels, record.kernel_count)) {
    Kernel& kernel = by_label[text_of(record, launches.label)];
    kernel.is_scan = kernel.is_scan || launches.is_scan != 0;
    kernel.nanoseconds += launches.nanoseconds;
    kernel.effort += launches.effort;
    by_number.push_back(&kernel);
  }
  for (const RunRecord::Sample& sample : first(record.samples, record.samples_taken)) {
    if (sample.kernel >= by_number.size()) continue;
    Sample places = locate(run, record, sample);
    if (!places.empty()) by_number[sample.kernel]->samples.push_back(std::move(places));
  }
}

}  // namespace

Run::Run(const std::string& folder) {
  std::map<std::string, Kernel> by_label;
  const auto record = std::make_unique<RunRecord>();
  bool has_other_format = false;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    record->format = 0;
    std::ifstream file(entry.path(), std::ios::binary);
    file.read(reinterpret_cast<char*>(record.get()), sizeof(RunRecord));
    if (file && record->format == RunRecord::present_format) {
      add_record(*this, *record, by_label);
    } else if (record->format != 0) {
      has_other_format = true;
    }
  }
  if (has_other_format) {
    problems.emplace_back(
        "The program has another version of Cohort; use that version's cohort-advise.");
  }
  for (auto& [label, kernel] : by_label) {
    if (kernel.effort.launches == 0) continue;
    kernel.label = label;
    nanoseconds += kernel.nanoseconds;
    kernels.push_back(std::move(kernel));
  }
  std::ranges::sort(kernels, std::greater(), &Kernel::nanoseconds);
}

}  // namespace cohort::detail::advisor
