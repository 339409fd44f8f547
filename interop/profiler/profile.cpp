// COHORT_PROFILE: totals by place in the program, copies between spaces, and peaks of memory.
#include <cohort/interop/profiler/profiler.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/tools/tool.hpp>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

namespace cohort::detail {
namespace {

// A program that makes up a label for every step must not fill the memory, or the screen.
constexpr std::size_t most_nodes = 50'000;
constexpr int deepest_level = 64;
constexpr std::size_t most_lines_per_level = 50;
constexpr std::size_t most_labels_per_space = 8;

std::string readable_time(std::int64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) return formatted("%.3f s ", time * 1e-9);
  return time >= 1e6 ? formatted("%.3f ms", time * 1e-6) : formatted("%.3f us", time * 1e-3);
}

/// A label cannot break the table or command the terminal.
std::string printable(std::string_view label) {
  std::string text;
  for (const char c : label) {
    const bool is_control = static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
    text += is_control ? formatted("\\x%02x", c) : std::string(1, c);
  }
  return text;
}

/// All the events of one name and kind under one parent.
struct Node {
  struct Key {
    EventKind kind;
    std::string_view name;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>()(key.name); }
  };

  void absorb(const Node& other) {
    calls += other.calls;
    total += other.total;
    longest = std::max(longest, other.longest);
  }

  EventKind kind = EventKind::region;
  std::string name;
  int level = 0;
  std::uint64_t calls = 0;
  std::int64_t total = 0;
  std::int64_t longest = 0;
  std::unordered_map<Key, std::unique_ptr<Node>, Hash> children;
};

/// The bytes in one memory space, and which labels held them when they were most.
class Usage {
 public:
  void add(const char* name, std::int64_t change) {
    auto found = labels_.find(name);
    if (found == labels_.end()) {
      if (change < 0) return;  // It is left from an earlier run.
      found = labels_.emplace(name, Label{.peak_number = peak_number_}).first;
    }
    Label& label = found->second;
    // A label's share of the peak is noted when it first changes, so that a peak costs nothing.
    label.at_peak = bytes_at_peak(label);
    label.peak_number = peak_number_;
    change = std::max(change, -label.now);
    label.now += change;
    now_ += change;
    if (now_ > peak_) {
      peak_ = now_;
      ++peak_number_;
    }
    if (labels_.size() >= sweep_at_) sweep();
  }

  void write(std::string& out, const std::string& space) const {
    out += formatted("  %s: %s\n", printable(space).c_str(), bytes(peak_).c_str());
    std::vector<std::pair<std::int64_t, std::string_view>> largest;
    for (const auto& [name, label] : labels_) {
      if (bytes_at_peak(label) > 0) largest.emplace_back(bytes_at_peak(label), name);
    }
    std::ranges::sort(largest, std::greater());
    largest.resize(std::min(largest.size(), most_labels_per_space));
    for (const auto& [size, name] : largest) {
      out += formatted("    %10s  %s\n", bytes(size).c_str(), printable(name).c_str());
    }
  }

 private:
  struct Label {
    std::int64_t now = 0;
    std::int64_t at_peak = 0;
    std::uint64_t peak_number = 0;
  };

  static std::string bytes(std::int64_t count) {
    return readable_bytes(static_cast<std::uint64_t>(count));
  }

  std::int64_t bytes_at_peak(const Label& label) const {
    return label.peak_number == peak_number_ ? label.at_peak : label.now;
  }

  void sweep() {
    std::erase_if(labels_, [&](const auto& entry) {
      return entry.second.now == 0 && bytes_at_peak(entry.second) == 0;
    });
    sweep_at_ = std::max(sweep_at_, 2 * labels_.size());
  }

  std::map<std::string, Label, std::less<>> labels_;
  std::size_t sweep_at_ = 1024;
  std::int64_t now_ = 0;
  std::int64_t peak_ = 0;
  std::uint64_t peak_number_ = 0;
};

/// What one run has done so far.
class Totals {
 public:
  /// Null below the deepest level.
  Node* child_of(Node* parent, const Event& event) {
    if (parent == nullptr || parent->level == deepest_level) return nullptr;
    Node::Key key{event.kind, event.name};
    auto found = parent->children.find(key);
    if (found == parent->children.end() && nodes_ >= most_nodes) {
      key.name = "(other labels)";
      found = parent->children.find(key);
    }
    if (found != parent->children.end()) return found->second.get();

    auto node = std::make_unique<Node>();
    node->kind = key.kind;
    node->name = key.name;
    node->level = parent->level + 1;
    key.name = node->name;
    ++nodes_;
    return parent->children.emplace(key, std::move(node)).first->second.get();
  }

  Node* root() { return &root_; }

  void add_copy(const Event& event) {
    Traffic& traffic = copies_[{event.from.space, event.to.space}];
    traffic.count += 1;
    traffic.bytes += event.bytes;
  }

  void add_memory(const MemoryChange& change) {
    memory_[change.space].add(change.label, change.signed_bytes());
  }

  std::string report() const {
    const std::int64_t elapsed = std::max<std::int64_t>(now_in_nanoseconds() - started_at_, 1);
    std::string out = "\nCohort profile";
    if (const ProcessRank world = world_rank(); world.count > 1) {
      out += formatted(" of rank %d", world.rank);
    }
    out += ": " + std::string(trimmed(readable_time(elapsed))) + " since initialize\n";
    out += formatted("%10s %12s %7s %12s  %s\n", "calls", "total", "share", "longest", "name");
    write_children(out, root_, elapsed);

    if (!copies_.empty()) out += "Copies\n";
    for (const auto& [route, traffic] : copies_) {
      out += formatted("  %s -> %s: %s (%" PRIu64 " bytes) in %" PRIu64 " %s\n",
                       printable(route.first).c_str(), printable(route.second).c_str(),
                       readable_bytes(traffic.bytes).c_str(), traffic.bytes, traffic.count,
                       traffic.count == 1 ? "copy" : "copies");
    }
    if (!memory_.empty()) out += "Memory high-water marks, and the largest labels then\n";
    for (const auto& [space, usage] : memory_) usage.write(out, space);
    return out;
  }

 private:
  struct Traffic {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };

  static void write_line(std::string& out, const Node& node, const std::string& text, int level,
                         std::int64_t elapsed) {
    out += formatted("%10" PRIu64 " %12s %6.1f%% %12s  %*s%s\n", node.calls,
                     readable_time(node.total).c_str(),
                     100.0 * static_cast<double>(node.total) / static_cast<double>(elapsed),
                     readable_time(node.longest).c_str(), 2 * level, "", text.c_str());
  }

  static void write_children(std::string& out, const Node& parent, std::int64_t elapsed) {
    std::vector<const Node*> children;
    children.reserve(parent.children.size());
    for (const auto& [key, child] : parent.children) children.push_back(child.get());
    std::ranges::sort(children, std::greater(), &Node::total);

    Node rest;
    for (std::size_t i = 0; i < children.size(); ++i) {
      const Node& child = *children[i];
      if (i >= most_lines_per_level) {
        rest.absorb(child);
        continue;
      }
      write_line(out, child, printable(child.name) + " [" + name_of(child.kind) + "]", parent.level,
                 elapsed);
      write_children(out, child, elapsed);
    }
    if (rest.calls == 0) return;
    write_line(out, rest, formatted("(%zu more)", children.size() - most_lines_per_level),
               parent.level, elapsed);
  }

  std::int64_t started_at_ = now_in_nanoseconds();
  Node root_;
  std::size_t nodes_ = 0;
  std::map<std::pair<std::string, std::string>, Traffic> copies_;
  std::map<std::string, Usage> memory_;
};

class Profile final : public Tool {
 public:
  void start() {
    const std::lock_guard lock(mutex_);
    totals_.emplace();
    generation_ = fork_generation();
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    if (totals_ && generation_ == fork_generation()) {
      // One write, so that the reports of several ranks do not mix.
      const std::string report = totals_->report();
      std::fflush(stdout);
      std::fwrite(report.data(), 1, report.size(), stderr);
    }
    totals_.reset();
  }

  Token begin(const Event& event, std::optional<Token> outer) override {
    const std::lock_guard lock(mutex_);
    if (!totals_) return 0;
    Node* node = totals_->child_of(outer ? node_of(*outer) : totals_->root(), event);
    if (event.kind == EventKind::copy) totals_->add_copy(event);
    if (node != nullptr) ++node->calls;
    return reinterpret_cast<Token>(node);
  }

  void timed(const Event& /*event*/, Token token, std::int64_t began, std::int64_t ended) override {
    const std::lock_guard lock(mutex_);
    Node* node = node_of(token);
    if (!totals_ || node == nullptr) return;
    node->total += ended - began;
    node->longest = std::max(node->longest, ended - began);
  }

  void memory_changed(const MemoryChange& change) override {
    const std::lock_guard lock(mutex_);
    if (totals_) totals_->add_memory(change);
  }

 private:
  static Node* node_of(Token token) { return reinterpret_cast<Node*>(token); }

  ForkSafeMutex mutex_;
  std::optional<Totals> totals_;
  unsigned generation_ = 0;
};

Profile& profile() {
  static auto* const instance = new Profile;
  return *instance;
}

}  // namespace

void start_profile() {
  profile().start();
  set_tool(ToolSlot::profile, &profile());
}

void stop_profile() {
  set_tool(ToolSlot::profile, nullptr);
  profile().stop();
}

}  // namespace cohort::detail
