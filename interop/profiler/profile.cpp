// COHORT_PROFILE: totals by kernel and by region, copies between spaces, and peaks of memory.
#include <cohort/interop/profiler/profiler.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/interop/profiler/format.hpp>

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
constexpr double least_share = 0.005;
constexpr std::size_t most_labels_per_space = 8;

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
    effort += other.effort;
  }

  /// Makes the child if there is none.
  Node& child(Key key) {
    if (const auto found = children.find(key); found != children.end()) return *found->second;
    auto node = std::make_unique<Node>();
    node->kind = key.kind;
    node->name = key.name;
    node->level = level + 1;
    key.name = node->name;
    return *children.emplace(key, std::move(node)).first->second;
  }

  EventKind kind = EventKind::region;
  std::string name;
  int level = 0;
  std::uint64_t calls = 0;
  std::int64_t total = 0;
  std::int64_t longest = 0;
  std::int64_t inner_time = 0;
  Effort effort;
  std::unordered_map<Key, std::unique_ptr<Node>, Hash> children;
};

bool is_marked_by_program(const Node& node) { return node.kind >= EventKind::region; }

/// The profile's two tables of times.
class Tables {
 public:
  explicit Tables(std::int64_t elapsed) : elapsed_(elapsed) {}

  /// Each kernel, copy and fence once, from wherever it was launched.
  std::string by_kernel(const Node& root) const {
    Node flat;
    gather_launches(root, flat);
    std::string out = titles(effort_titles() + "  kernel");
    write_children(flat, [&](const Node& node, const std::string& text) {
      out += times(node) + effort_columns(node.effort, node.total) + "  " + text + '\n';
    });
    return out;
  }

  /// Regions, timers and sections, each with what ran inside it. Empty if there are none.
  std::string by_region(const Node& root) const {
    std::string out;
    for (const Node* node : longest_first(root)) {
      if (is_marked_by_program(*node) && is_worth_a_line(*node))
        write_tree(*node, name(*node), 0, out);
    }
    return out.empty() ? out : titles(" region or timer") + out;
  }

 private:
  static void gather_launches(const Node& parent, Node& flat) {
    for (const auto& [key, child] : parent.children) {
      if (!is_marked_by_program(*child)) {
        Node& kernel = flat.child(key);
        kernel.absorb(*child);
        kernel.total -= child->inner_time;
      }
      gather_launches(*child, flat);
    }
  }

  static std::vector<const Node*> longest_first(const Node& parent) {
    std::vector<const Node*> children;
    children.reserve(parent.children.size());
    for (const auto& [key, child] : parent.children) children.push_back(child.get());
    std::ranges::sort(children, std::greater(), &Node::total);
    return children;
  }

  /// Calls `write` with each child that is worth a line, and with the sum of the rest if that is.
  void write_children(const Node& parent,
                      const std::function<void(const Node&, const std::string&)>& write) const {
    Node rest;
    std::size_t folded = 0;
    for (const Node* child : longest_first(parent)) {
      if (is_worth_a_line(*child)) {
        write(*child, name(*child));
      } else {
        rest.absorb(*child);
        ++folded;
      }
    }
    rest.effort = {};  // Different kernels' points do not add up.
    if (is_worth_a_line(rest)) write(rest, formatted("(%zu more)", folded));
  }

  void write_tree(const Node& node, const std::string& text, std::size_t level,
                  std::string& out) const {
    out += times(node) + std::string(1 + 2 * level, ' ') + text + '\n';
    write_children(node, [&](const Node& child, const std::string& child_text) {
      write_tree(child, child_text, level + 1, out);
    });
  }

  double share(const Node& node) const {
    return static_cast<double>(node.total) / static_cast<double>(elapsed_);
  }
  bool is_worth_a_line(const Node& node) const { return share(node) >= least_share; }

  static std::string name(const Node& node) {
    return printable(node.name) + " [" + name_of(node.kind) + "]";
  }

  static std::string titles(const std::string& rest) {
    return formatted("%7s %12s %10s %12s %s\n", "share", "total", "calls", "longest", rest.c_str());
  }

  std::string times(const Node& node) const {
    return formatted("%6.1f%% %12s %10" PRIu64 " %12s ", 100 * share(node),
                     readable_time(static_cast<double>(node.total)).c_str(), node.calls,
                     readable_time(static_cast<double>(node.longest)).c_str());
  }

  std::int64_t elapsed_;
};

/// Cohort fences inside copies and algorithms, under their names. What it waits for there is listed
/// as kernels. A program's fence without a label is called "...::fence".
bool is_own_fence(const Event& event) {
  return event.kind == EventKind::fence && !event.name.ends_with("::fence") &&
         event.name.starts_with("cohort::");
}

/// The bytes in one memory space, and which labels held them at the peak.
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
    if (labels_.size() >= prune_at_) prune();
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

  void prune() {
    std::erase_if(labels_, [&](const auto& entry) {
      return entry.second.now == 0 && bytes_at_peak(entry.second) == 0;
    });
    prune_at_ = std::max(prune_at_, 2 * labels_.size());
  }

  std::map<std::string, Label, std::less<>> labels_;
  std::size_t prune_at_ = 1024;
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
    if (const auto found = parent->children.find(key); found != parent->children.end()) {
      return found->second.get();
    }
    if (++nodes_ > most_nodes) key.name = "(other labels)";
    return &parent->child(key);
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
    out += formatted(": %s since initialize; entries under %.1f%% are folded\n",
                     readable_time(static_cast<double>(elapsed)).c_str(), 100 * least_share);
    const Tables tables(elapsed);
    out += tables.by_kernel(root_) + tables.by_region(root_);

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
    if (!totals_ || is_own_fence(event)) return 0;
    Node* node = totals_->child_of(outer ? node_of(*outer) : totals_->root(), event);
    if (event.kind == EventKind::copy) totals_->add_copy(event);
    if (node != nullptr) ++node->calls;
    return reinterpret_cast<Token>(node);
  }

  void timed(const Event& event, Token token, std::int64_t began, std::int64_t ended) override {
    const std::lock_guard lock(mutex_);
    Node* node = node_of(token);
    if (!totals_ || node == nullptr) return;
    node->total += ended - began;
    node->longest = std::max(node->longest, ended - began);
    node->inner_time += event.inner_time;
    node->effort += event.effort;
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
