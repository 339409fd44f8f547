// A libFuzzer target for the settings parser. Each line of the input is a variable (NAME=value) or,
// if it is not one of ours, an argument.
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings_parser.hpp>
#include <cohort/core/runtime/text.hpp>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

namespace {

void insist(bool condition) {
  if (!condition) std::abort();
}

bool is_variable(const std::string& line) {
  for (const char* prefix : {"COHORT_", "KOKKOS_", "GATOR_", "OMP", "SLURM_", "MPI_", "PMI_"}) {
    if (line.starts_with(prefix)) return line.find('=') != std::string::npos;
  }
  return false;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cohort::detail;
  std::vector<std::string> lines;
  for (const auto line : split({reinterpret_cast<const char*>(data), size}, "\n")) {
    lines.emplace_back(std::string(line).c_str());
  }
  std::vector<char*> arguments;
  clearenv();
  for (std::string& line : lines) {
    if (!is_variable(line)) {
      arguments.push_back(line.data());
    } else if (!line.starts_with("COHORT_ON_ERROR")) {
      putenv(line.data());
    }
  }

  for (const ProcessRank place : {local_rank(), world_rank()}) {
    insist(place.rank >= 0 && place.rank < place.count);
  }
  try {
    const ParsedSettings parsed = parse_settings({}, arguments);
    insist(parsed.other_arguments.size() <= arguments.size());
    insist(parsed.values.num_threads >= 0 && parsed.values.device_id >= -1);
    insist(parsed.values.pool_block_bytes > 0 && parsed.values.pool_block_bytes % 16 == 0);
    // What is left of a command line holds nothing more of ours.
    insist(parse_settings({}, parsed.other_arguments).other_arguments == parsed.other_arguments);
  } catch (const std::runtime_error& error) {
    insist(std::string_view(error.what()).starts_with("Cohort: "));
  }
  clearenv();
  return 0;
}
