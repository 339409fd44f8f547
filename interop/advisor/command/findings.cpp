#include <cohort/interop/advisor/command/findings.hpp>

#include <cohort/core/runtime/text.hpp>
#include <cohort/interop/advisor/command/evidence.hpp>
#include <cohort/interop/advisor/command/library_functions.hpp>
#include <cohort/interop/profiler/format.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace cohort::detail::advisor {
namespace {

// The fractions of a kernel's samples from which a finding is reported.
constexpr double most = 0.5;
constexpr double much = 0.2;
constexpr std::size_t fewest_samples = 5;

/// About what waking the threads costs. A launch that gives each less work cannot repay that.
constexpr double fork_ns = 1'500;
constexpr std::uint64_t many_launches = 100;

/// The least imbalance that is reported. With two threads, one then takes twice as long as the
/// other.
constexpr double least_imbalance = 0.25;
/// In a shorter launch, threads differ by that much through their caches alone.
constexpr double shortest_imbalanced_ns = 20'000;

/// What the system takes to supply a page of memory, roughly.
constexpr double page_fault_ns = 1'000;
/// All memory has page faults when it is first touched, so they count only over this many launches.
constexpr std::uint64_t repeated_launches = 10;

/// The time that a launch would give each thread, if it were spread evenly over all.
double ns_for_each_thread(const Effort& effort) {
  return static_cast<double>(effort.busy) / static_cast<double>(effort.threads_at_hand);
}

bool is_tiny(const Effort& effort) {
  return effort.launches >= many_launches && ns_for_each_thread(effort) < fork_ns;
}

/// Whether page faults take much of the time. Samples then land on whichever instruction touches a
/// new page, and say nothing about the code.
bool mostly_faults(const Effort& effort) {
  return static_cast<double>(effort.page_faults) * page_fault_ns >
         static_cast<double>(effort.busy) / 3;
}

/// Copies, fills and sorts run Cohort's own code, which a program cannot change.
bool is_cohorts_own(const Kernel& kernel) {
  const bool is_copy_or_fill =
      kernel.effort.points == 0 && kernel.label.find(" <- ") != std::string::npos;
  return is_copy_or_fill ||
         std::ranges::any_of(
             std::array{"cohort::View::", "cohort::sort", "cohort::BinSort", "cohort::fill_random"},
             [&](const char* prefix) { return kernel.label.starts_with(prefix); });
}

Finding tiny(const Effort& effort) {
  return Finding{"tiny",
                 formatted("Its %llu launches have %s of work each, too little to repay a launch.",
                           static_cast<unsigned long long>(effort.launches),
                           readable_time(effort.per_launch(effort.busy)).c_str()),
                 "Join launches: make the loop around them an index of the policy, or fuse "
                 "neighbouring kernels."};
}

std::optional<Finding> fresh_memory(const Effort& effort) {
  if (effort.launches < repeated_launches) return std::nullopt;
  return Finding{
      "library_call",
      formatted(
          "The allocator gives it fresh memory again and again: a launch has %.0f page faults.",
          effort.per_launch(effort.page_faults)),
      "Allocate its arrays once, or as Views or with kokkos_malloc, whose pool keeps them."};
}

std::optional<Finding> imbalance(const Effort& effort) {
  if (effort.imbalance() < least_imbalance || ns_for_each_thread(effort) < shortest_imbalanced_ns) {
    return std::nullopt;
  }
  const bool has_few_points = effort.points < 2 * effort.threads_at_hand;
  return Finding{
      "imbalance",
      formatted("Threads spend %.0f%% of it waiting for the slowest.", 100 * effort.imbalance()),
      has_few_points
          ? "It has too few points to share out, so make an inner loop an index of the policy too."
          : "Give its policy Schedule<Dynamic>, or if it has that, split its longest points."};
}

/// The findings that come from a kernel's instructions.
class CodeJudge {
 public:
  explicit CodeJudge(const Kernel& kernel) : evidence_(kernel.samples), is_scan_(kernel.is_scan) {}

  std::optional<Finding> unoptimised() const {
    if (!reaches(evidence_.in_unoptimised_code, most, evidence_.all - in_libraries()))
      return std::nullopt;
    return Finding{"unoptimised", "It was built without optimisation.",
                   "Build it with -O3 -march=native, or as CMake's Release, and ask again."};
  }

  std::optional<Finding> narrow_vectors(unsigned processor_bits) const {
    if (processor_bits <= 128 || is_scan_ || !reaches(evidence_.in_baseline_loops, most))
      return std::nullopt;
    return Finding{"unoptimised",
                   formatted("It was built for vectors of 128 bits, and the processor's have %u.",
                             processor_bits),
                   "Build it with -march=native, or with the flag for your cluster's processor."};
  }

  std::optional<Finding> library_call() const {
    if (!reaches(in_libraries(), much)) return std::nullopt;
    const bool allocates = sum(evidence_.in_allocator) > sum(evidence_.in_maths_library);
    const std::vector<std::string> names =
        most_called(allocates ? evidence_.in_allocator : evidence_.in_maths_library);
    std::string list;
    for (const std::string& name : names)
      list += (list.empty() ? "" : name == names.back() ? " and " : ", ") + name;
    return Finding{
        "library_call",
        formatted("It calls %s for each point, which takes %.0f%% of it.", list.c_str(),
                  percent(in_libraries())),
        allocates
            ? "Allocate before the launch: use a local array of fixed size, a View or team scratch."
            : maths_remedy(names.front())};
  }

  std::optional<Finding> integer_division() const {
    if (!reaches(evidence_.in_dividing_loops, most) && !reaches(evidence_.at_divisions, much))
      return std::nullopt;
    return Finding{"integer_division",
                   "Its hot loop divides integers, which is slow and does not vectorise.",
                   "If that recovers indices from a flat one, launch an MDRangePolicy over them; "
                   "otherwise divide outside the loop."};
  }

  std::optional<Finding> atomic() const {
    if (!reaches(evidence_.at_atomics, much)) return std::nullopt;
    return Finding{
        "atomic",
        formatted("Atomic operations take about %.0f%% of it.", percent(evidence_.at_atomics)),
        "Add into a ScatterView or a reduction, or let each point gather what it alone writes."};
  }

  /// `has_cause` if another finding already keeps the loop from vectorising.
  std::optional<Finding> scalar(bool has_cause) const {
    // Each point of a scan needs the one before. And scalar code beside a busy vector loop is most
    // likely that loop's remainder.
    if (is_scan_ || !reaches(evidence_.in_scalar_loops, most) ||
        evidence_.in_scalar_loops < 3 * evidence_.in_vector_loops) {
      return std::nullopt;
    }
    return Finding{"scalar", "Its floating-point work uses no vectors.",
                   has_cause ? "Mend the above first, and ask again."
                             : "Rid its loop of inner loops, calls, exits, and indices or stores "
                               "that depend on a branch, or write it over packs."};
  }

 private:
  using Calls = std::map<std::string, int>;

  /// Whether `count` is at least `part` of the samples, by a margin that grows as they get fewer.
  static bool reaches(int count, double part, int all) {
    return count > 1 && count >= part * all + std::sqrt(part * (1 - part) * all);
  }
  bool reaches(int count, double part) const { return reaches(count, part, evidence_.all); }
  double percent(int count) const { return 100.0 * count / evidence_.all; }

  static int sum(const Calls& calls) {
    int total = 0;
    for (const auto& [name, count] : calls) total += count;
    return total;
  }
  int in_libraries() const { return sum(evidence_.in_allocator) + sum(evidence_.in_maths_library); }

  /// Those that take a twentieth of the calls' time or more, the longest first.
  static std::vector<std::string> most_called(const Calls& calls) {
    std::vector<std::string> names;
    for (const auto& [name, count] : calls) {
      if (20 * count >= sum(calls) || names.empty()) names.push_back(name);
    }
    std::ranges::sort(names, std::greater(),
                      [&](const std::string& name) { return calls.at(name); });
    return names;
  }

  static std::string maths_remedy(const std::string& function) {
    if (!has_vector_version(function)) {
      return "Compute it once outside the kernel, or from Kokkos::exp, log, pow, sin or cos, which "
             "vectorise.";
    }
    const std::string own = function.starts_with("sincos") ? "sin and Kokkos::cos" : function;
    return "Call Kokkos::" + own + " instead, for a large gain once the loop vectorises.";
  }

  Evidence evidence_;
  bool is_scan_;
};

}  // namespace

std::vector<Finding> findings_for(const Kernel& kernel, unsigned processor_vector_bits) {
  if (is_cohorts_own(kernel)) return {};
  // What a tiny kernel's instructions cost does not matter.
  if (is_tiny(kernel.effort)) return {tiny(kernel.effort)};

  std::vector<Finding> findings;
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) findings.push_back(std::move(*finding));
    return finding.has_value();
  };
  if (mostly_faults(kernel.effort)) {
    add(fresh_memory(kernel.effort));
    return findings;
  }
  if (kernel.samples.size() < fewest_samples) {
    add(imbalance(kernel.effort));
    return findings;
  }
  const CodeJudge code(kernel);
  // An optimised build would have other instructions altogether.
  if (add(code.unoptimised())) return findings;
  add(code.library_call());
  add(code.atomic());
  add(code.integer_division());
  const bool has_obstacle = !findings.empty();
  add(imbalance(kernel.effort));
  const bool is_narrow = add(code.narrow_vectors(processor_vector_bits));
  add(code.scalar(has_obstacle || is_narrow));
  return findings;
}

bool lacks_samples(const Kernel& kernel) {
  return kernel.samples.size() < fewest_samples && !is_cohorts_own(kernel) &&
         !is_tiny(kernel.effort) && !mostly_faults(kernel.effort);
}

}  // namespace cohort::detail::advisor
