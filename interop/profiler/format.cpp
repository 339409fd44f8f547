#include <cohort/interop/profiler/format.hpp>

#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/text.hpp>

#include <algorithm>
#include <filesystem>
#include <locale>

namespace cohort::detail {
namespace {

/// How many bytes the UTF-8 character at the head of `text` has; 0 if it is not one.
std::size_t character_length(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return 1;
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* first = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = first;
  std::mbstate_t state{};
  char32_t character = 0;
  char32_t* written = nullptr;
  utf8.in(state, first, first + text.size(), next, &character, &character + 1, written);
  const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
  return is_surrogate ? 0 : static_cast<std::size_t>(next - first);
}

bool is_control(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  if (character.size() == 1) return last < 0x20 || last == 0x7f;
  return character.front() == '\xc2' && last < 0xa0;
}

std::string in_columns(const std::string& points, const std::string& time,
                       const std::string& threads, const std::string& imbalance) {
  return formatted("%11s %12s %7s %9s", points.c_str(), time.c_str(), threads.c_str(),
                   imbalance.c_str());
}

}  // namespace

std::string readable_time(double nanoseconds) {
  if (nanoseconds >= 1e9) return formatted("%.3f s", nanoseconds * 1e-9);
  if (nanoseconds >= 1e6) return formatted("%.3f ms", nanoseconds * 1e-6);
  if (nanoseconds >= 1e3) return formatted("%.3f us", nanoseconds * 1e-3);
  return formatted("%.3f ns", nanoseconds);
}

std::string printable(std::string_view label) {
  std::string text;
  while (!label.empty()) {
    const std::size_t length = character_length(label);
    const std::string_view character = label.substr(0, std::max<std::size_t>(length, 1));
    if (length != 0 && !is_control(character)) {
      text += character;
    } else {
      for (const unsigned char byte : character) text += formatted("\\x%02x", byte);
    }
    label.remove_prefix(character.size());
  }
  return text;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = character_length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (byte < 0x20 || byte == '"' || byte == '\\') {
      out += formatted("\\u%04x", byte);
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

std::string effort_columns(const Effort& effort, std::int64_t nanoseconds) {
  if (effort.launches == 0) return in_columns("-", "-", "-", "-");
  const bool has_points = effort.points != 0;
  const auto points = static_cast<double>(effort.points);
  return in_columns(has_points ? formatted("%.0f", effort.per_launch(effort.points)) : "-",
                    has_points ? readable_time(static_cast<double>(nanoseconds) / points) : "-",
                    formatted("%.1f", effort.per_launch(effort.threads_used)),
                    formatted("%.0f%%", 100 * effort.imbalance()));
}

std::string effort_titles() { return in_columns("points", "a point", "threads", "imbalance"); }

std::string path_of_this_rank(const std::string& path) {
  std::filesystem::path own = path;
  const ProcessRank world = world_rank();
  if (world.count > 1 && own.has_filename()) {
    own.replace_extension(formatted(".rank%d%s", world.rank, own.extension().c_str()));
  }
  return own;
}

}  // namespace cohort::detail
