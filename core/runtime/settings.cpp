#include <cohort/core/runtime/settings_parser.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <ostream>
#include <variant>

// Null unless ThreadSanitizer's runtime is in the process, whichever part was built with it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();
// The same for AddressSanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void __asan_init();

namespace cohort::detail {
namespace {

/// What a setting accepts, beyond what its type says.
struct Rule {
  std::string description;
  bool is_switch = false;  ///< Its flag may stand alone, meaning "on".
  int low = 0, high = 4095, step = 1;
  std::vector<std::string> words = {};  ///< If there are any, no other text will do.
  /// Set if the value is a file name. Then "off" means no file, and "on" means this name. If this
  /// is empty, "on" is refused.
  std::optional<std::string> file_when_on = {};
};

Rule text(const char* meaning) { return {meaning}; }

Rule file(const std::string& usual) {
  return {.description = "a file name, off, or on for " + usual, .file_when_on = usual};
}

Rule libraries() {
  return {.description = "libraries, separated by semicolons, or off", .file_when_on = ""};
}

Rule boolean(const std::string& besides = "") {
  return {besides + "1/0, yes/no, true/false, on/off or T/F", true};
}

Rule either(const std::string& one, const std::string& other) {
  return {.description = one + " or " + other, .words = {one, other}};
}

Rule integer(int low, int high, int step = 1) {
  const std::string kind = step == 1 ? "an integer" : formatted("a multiple of %d", step);
  return {formatted("%s from %d to %d", kind.c_str(), low, high), false, low, high, step};
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

// For each type of setting, read() tells whether `typed` is acceptable, and show() is its inverse.

bool read(std::string_view typed, const Rule& /*rule*/, bool& value) {
  value = is_among(lower_case(typed), {"1", "yes", "y", "true", "t", "on"});
  return value || is_among(lower_case(typed), {"0", "no", "n", "false", "f", "off"});
}

/// A switch that "auto" leaves to Cohort.
bool read(std::string_view typed, const Rule& rule, std::optional<bool>& value) {
  if (!read(typed, rule, value.emplace())) value.reset();
  return value.has_value() || is_among(lower_case(typed), {"auto", "automatic"});
}

bool read(std::string_view typed, const Rule& rule, Bind& value) {
  std::optional<bool> pinned;
  const bool is_acceptable = read(typed, rule, pinned);
  value = !pinned ? Bind::automatic : *pinned ? Bind::on : Bind::off;
  return is_acceptable;
}

bool read(std::string_view typed, const Rule& rule, Sweeping& value) {
  bool is_on = false;
  const bool is_switch = read(typed, rule, is_on);
  value = !is_switch ? Sweeping::thin : is_on ? Sweeping::on : Sweeping::off;
  return is_switch || lower_case(typed) == "thin";
}

template <std::integral T>
bool read(std::string_view typed, const Rule& rule, T& value) {
  const auto number = parse_integer(typed);
  value = static_cast<T>(number.value_or(0));
  return number && *number >= rule.low && *number <= rule.high && *number % rule.step == 0;
}

bool read(std::string_view typed, const Rule& rule, std::vector<int>& list) {
  list.clear();
  return std::ranges::all_of(split(typed, ","), [&](std::string_view piece) {
    return read(piece, rule, list.emplace_back());
  });
}

bool read(std::string_view typed, const Rule& rule, std::string& value) {
  if (bool is_on = false; rule.file_when_on && read(typed, rule, is_on)) {
    value = is_on ? *rule.file_when_on : "";
    return !is_on || !value.empty();
  }
  value = rule.words.empty() ? std::string(typed) : lower_case(typed);
  return rule.words.empty() || std::ranges::count(rule.words, value) != 0;
}

std::string show(bool value) { return value ? "on" : "off"; }
std::string show(std::optional<bool> value) { return value ? show(*value) : "auto"; }
std::string show(Sweeping mode) {
  return mode == Sweeping::thin ? "thin" : show(mode == Sweeping::on);
}
std::string show(Bind bind) { return bind == Bind::automatic ? "auto" : show(bind == Bind::on); }
std::string show(std::integral auto value) { return std::to_string(value); }
std::string show(const std::string& value) { return value; }
std::string show(const std::vector<int>& list) {
  std::string joined;
  for (const int each : list) joined += (joined.empty() ? "" : ",") + show(each);
  return joined;
}

/// A row of COHORT_SETTINGS. Every source goes through store() as text, so all are checked alike.
struct Row {
  bool store(std::string_view typed, Settings& settings) const {
    return std::visit([&](auto field) { return read(typed, rule, settings.*field); }, member);
  }

  std::string value(const Settings& settings) const {
    return std::visit([&](auto field) { return show(settings.*field); }, member);
  }

  /// Whether Kokkos has this setting too, so that it answers to KOKKOS_* and --kokkos-*.
  bool is_kokkos() const {
    return is_among(key, {"num-threads", "device-id", "visible-devices", "map-device-id-by",
                          "tools-libs", "tools-args", "tools-help", "disable-warnings",
                          "print-configuration", "tune-internals"});
  }

  /// The variables that set it, weakest first.
  std::vector<std::string> variables() const {
    std::string suffix;
    for (const char c : key) suffix += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
    std::vector<std::string> names;
    if (key == "num-threads") names.emplace_back("OMP_NUM_THREADS");
    if (key == "tools-libs") names.emplace_back("KOKKOS_PROFILE_LIBRARY");
    if (key == "pool") names.emplace_back("GATOR_DISABLE");
    if (key.starts_with("pool-")) names.push_back("GATOR_" + suffix.substr(std::size("pool")));
    if (is_kokkos()) names.push_back("KOKKOS_" + suffix);
    names.push_back("COHORT_" + suffix);
    return names;
  }

  /// The same, strongest first, each between `quote`s.
  std::string variable_list(const char* quote) const {
    std::string list;
    for (const std::string& variable : variables()) {
      list.insert(0, quote + variable + quote + (list.empty() ? "" : ", "));
    }
    return list;
  }

  std::string name, key, help;
  Rule rule;
  std::variant<bool Settings::*, Bind Settings::*, Sweeping Settings::*, int Settings::*,
               std::size_t Settings::*, std::string Settings::*, std::vector<int> Settings::*,
               std::optional<bool> Settings::*>
      member;
  bool (InitializationSettings::*is_given)() const;
};

const std::vector<Row>& rows() {
#define COHORT_ROW(name, Type, initial, key, rule, help) \
  Row{#name, key, help, rule, &Settings::name, &InitializationSettings::has_##name},
  static const auto* const table = new std::vector{COHORT_SETTINGS(COHORT_ROW)};
#undef COHORT_ROW
  return *table;
}

/// A flag or variable after its prefix, spelt as the key of a row.
std::string as_key(std::string_view name) {
  std::string key = lower_case(name);
  std::ranges::replace(key, '_', '-');
  return key;
}

/// The row that someone who typed `key` probably meant, or null if none is near.
const Row* nearest_row(std::string_view key) {
  constexpr std::size_t shortest_word = 4, longest_key = 64;
  if (key.size() > longest_key) return nullptr;
  const Row* nearest = nullptr;
  std::size_t least = longest_key;
  for (const Row& row : rows()) {
    const std::size_t distance = edit_distance(key, row.key);
    const bool is_near = 2 * distance < std::max(key.size(), row.key.size()) ||
                         key.starts_with(row.key) ||
                         (key.size() >= shortest_word && row.key.find(key) != std::string::npos);
    if (is_near && distance < least) {
      nearest = &row;
      least = distance;
    }
  }
  return nearest;
}

/// Warns only of names that are close to a setting's. Builds, module files and programs have
/// COHORT_ variables of their own, such as COHORT_ENABLE_THREADS and COHORT_ROOT.
void warn_of_misspelt_variables(ParsedSettings& parsed) {
  constexpr std::string_view prefix = "cohort-";
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    std::string key = as_key(name);
    if (!key.starts_with(prefix)) continue;
    key.erase(0, prefix.size());
    if (is_among(split(key, "-").front(), {"enable", "build", "include", "bin"})) continue;
    const Row* row = nearest_row(key);
    if (row == nullptr || row->variables().back() == name) continue;
    parsed.warnings.push_back(name + " is not a variable of Cohort, and is ignored; did you mean " +
                              row->variables().back() + '?');
  }
}

Origin& origin_of(ParsedSettings& parsed, const Row& row) {
  return parsed.origins[static_cast<std::size_t>(&row - rows().data())];
}

/// Job scripts often spell out the unit of a size, as in GATOR_INITIAL_MB=4000MB.
std::string_view without_megabytes(std::string_view size) {
  const std::size_t unit = std::min(size.find_first_of("Mm"), size.size());
  return is_among(lower_case(size.substr(unit)), {"m", "mb", "mib"}) ? size.substr(0, unit) : size;
}

Origin& apply(ParsedSettings& parsed, const Row& row, std::string_view typed,
              const std::string& source) {
  std::string_view value = unquoted(typed);
  if (source == "OMP_NUM_THREADS") value = split(value, ",").front();  // The outermost level.
  if (row.key.ends_with("-mb")) value = without_megabytes(value);
  if (!row.store(value, parsed.values)) {
    fail("%s is \"%s\", but must be %s", source.c_str(), std::string(typed).c_str(),
         row.rule.description.c_str());
  }
  if (source == "GATOR_DISABLE") parsed.values.pool_enabled = !parsed.values.pool_enabled;
  return origin_of(parsed, row) = {row.name, row.value(parsed.values), source, true};
}

/// Gives each setting that no flag or builder has set the strongest of its variables.
void read_environment(ParsedSettings& parsed) {
  for (const Row& row : rows()) {
    if (origin_of(parsed, row).requested) continue;
    const std::vector<std::string> names = row.variables();
    const auto strongest = std::find_if(names.rbegin(), names.rend(), [](const std::string& name) {
      return !environment(name).empty();
    });
    if (strongest == names.rend()) continue;
    apply(parsed, row, environment(*strongest), *strongest).requested = false;
  }
  warn_of_misspelt_variables(parsed);
}

/// Whether the word after a switch's flag is its value, rather than an argument of the program.
/// Kokkos's switches take none, so after those a lone digit or letter stays the program's.
bool is_value_of_switch(const Row& row, std::string_view word, bool is_kokkos) {
  Settings probe;
  return row.store(unquoted(word), probe) && !(is_kokkos && word.size() == 1);
}

/// Returns how many of `arguments` the flag at their head takes up; 0 if it is not ours.
std::size_t read_flag(ParsedSettings& parsed, std::span<char* const> arguments) {
  if (arguments[0] == nullptr) return 0;
  const std::string_view argument = arguments[0];
  const std::size_t equals = argument.find('=');
  const std::string flag(trimmed(argument.substr(0, equals)));
  std::string key = as_key(flag);
  const bool is_kokkos = key.starts_with("--kokkos-");
  if (!is_kokkos && !key.starts_with("--cohort-")) return 0;
  key.erase(0, std::size("--cohort-") - 1);

  if (is_kokkos && (key == "help" || key == "tools-help")) parsed.exits_after_help = true;
  if (key == "help") {
    parsed.wants_help = true;
    return 1;
  }
  const auto row = std::ranges::find(rows(), key == "threads" ? "num-threads" : key, &Row::key);
  if (row == rows().end() || (is_kokkos && !row->is_kokkos())) {
    std::string complaint = flag + " is not a flag of Cohort; --cohort-help lists them";
    if (const Row* near = nearest_row(key))
      complaint += ". Did you mean --cohort-" + near->key + '?';
    if (!is_kokkos) fail("%s", complaint.c_str());
    // As in Kokkos, this is no error: the program may have its own use for the flag.
    parsed.warnings.push_back(complaint);
    return 0;
  }
  if (equals != std::string_view::npos) {
    apply(parsed, *row, argument.substr(equals + 1), flag);
    return 1;
  }
  const bool has_word = arguments.size() > 1 && arguments[1] != nullptr &&
                        !std::string_view(arguments[1]).starts_with("--");
  if (row->rule.is_switch && !(has_word && is_value_of_switch(*row, arguments[1], is_kokkos))) {
    apply(parsed, *row, "on", flag);
    return 1;
  }
  if (!has_word) fail("%s needs a value: %s", flag.c_str(), row->rule.description.c_str());
  apply(parsed, *row, arguments[1], flag);
  return 2;
}

/// Whether AddressSanitizer or Memcheck is watching. Valgrind's other tools do not count: they
/// measure a program, and should see it with its pools.
bool has_memory_checker() {
  const char* const preloaded = std::getenv("LD_PRELOAD");
  return __asan_init != nullptr ||
         (preloaded != nullptr && std::strstr(preloaded, "vgpreload_memcheck") != nullptr);
}

}  // namespace

ParsedSettings parse_settings(const InitializationSettings& builder,
                              std::span<char* const> arguments) {
  ParsedSettings parsed;
  // The sanitizer can only see a race between threads that both ran.
  parsed.values.inline_launches = __tsan_init == nullptr;
  parsed.values.pool_enabled = !has_memory_checker();
  for (const Row& row : rows()) {
    Settings probe = parsed.values;
    const std::string initial = row.value(probe);
    parsed.origins.push_back({row.name, row.store(initial, probe) ? initial : "", "default"});
  }
  for (std::size_t i = 0; i < arguments.size();) {
    const std::size_t used = read_flag(parsed, arguments.subspan(i));
    if (used == 0) parsed.other_arguments.push_back(arguments[i]);
    i += std::max<std::size_t>(used, 1);
  }
  const Settings& built = builder.impl_values();
  for (const Row& row : rows()) {
    if ((builder.*row.is_given)()) apply(parsed, row, row.value(built), "set_" + row.name);
  }
  if (!is_running()) read_environment(parsed);
  if (!built.device_allocator != !built.device_deallocator) {
    fail("set_device_allocator and set_device_deallocator go together: give both or neither");
  }
  if (!built.timer_start != !built.timer_stop) {
    fail("set_timer_start and set_timer_stop go together: give both or neither");
  }
  static_cast<Callbacks&>(parsed.values) = built;
  return parsed;
}

void print_settings_help(std::ostream& out) {
  out << "Cohort's settings. A flag overrides the variables; of those, the first overrides the "
         "rest.\n";
  for (const Row& row : rows()) {
    out << "\n  --cohort-" << row.key << (row.rule.is_switch ? "[=VALUE]" : "=VALUE");
    if (row.is_kokkos()) out << ", --kokkos-" << row.key;
    out << "\n      " << row.help << "\n      Value: " << row.rule.description
        << "\n      Variables: " << row.variable_list("") << '\n';
  }
  out << "\n  --cohort-help, --kokkos-help\n      Print this text. The second also ends the "
         "program.\n"
      << std::flush;
}

void print_settings_table(std::ostream& out) {
  out << "| Builder | Flag | Variables | Value | Meaning |\n|---|---|---|---|---|\n";
  for (const Row& row : rows()) {
    const std::string& values = row.rule.description;
    out << "| `set_" << row.name << "` | `--cohort-" << row.key << "` | " << row.variable_list("`")
        << " | " << (values == boolean().description ? "a boolean" : values) << " | " << row.help
        << " |\n";
  }
}

}  // namespace cohort::detail

namespace cohort {

InitializationSettings& InitializationSettings::set_device_allocator(
    std::function<void*(std::size_t)> allocate) {
  values_.device_allocator = [=](std::size_t bytes, const char*) { return allocate(bytes); };
  if (!allocate) values_.device_allocator = nullptr;
  return *this;
}

InitializationSettings& InitializationSettings::set_device_deallocator(
    std::function<void(void*)> release) {
  values_.device_deallocator = [=](void* pointer, const char*) { release(pointer); };
  if (!release) values_.device_deallocator = nullptr;
  return *this;
}

}  // namespace cohort
