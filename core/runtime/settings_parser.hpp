// Merges the builder, the command line and the environment into one set of settings.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/settings.hpp>

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace cohort::detail {

/// Where a setting's value came from.
struct Origin {
  std::string name;
  std::string value;       ///< In the form the flag accepts; empty if Cohort chooses.
  std::string source;      ///< A variable, a flag, a builder call or "default".
  bool requested = false;  ///< By a flag or the builder, rather than by the environment.
};

struct ParsedSettings {
  Settings values;
  std::vector<Origin> origins;
  std::vector<char*> other_arguments;  ///< The command line without our flags.
  std::vector<std::string> warnings;
  bool wants_help = false;
  bool exits_after_help = false;  ///< As Kokkos does for its own flags.
};

/// The builder overrides the flags, which override the environment. `arguments` need not start with
/// the program's name. Fails on a value that makes no sense, unless it is in a variable that is
/// overridden. While Cohort runs, its settings override the whole environment.
ParsedSettings parse_settings(const InitializationSettings& builder,
                              std::span<char* const> arguments);

/// The text of --cohort-help.
void print_settings_help(std::ostream& out);

/// The same as a Markdown table, for the manual.
void print_settings_table(std::ostream& out);

}  // namespace cohort::detail
