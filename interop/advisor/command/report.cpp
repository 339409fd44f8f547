#include <cohort/interop/advisor/command/report.hpp>

#include <cohort/core/runtime/text.hpp>
#include <cohort/interop/profiler/format.hpp>

#include <algorithm>
#include <cinttypes>
#include <set>

namespace cohort::detail::advisor {

Report::Report(const Run& run, std::int64_t nanoseconds) : run_(run), nanoseconds_(nanoseconds) {
  double covered = 0;
  for (const Kernel& kernel : run.kernels) {
    if (covered >= 0.9) break;
    const double share = static_cast<double>(kernel.nanoseconds) /
                         static_cast<double>(std::max<std::int64_t>(run.nanoseconds, 1));
    entries_.push_back({&kernel, share, findings_for(kernel, run.vector_bits)});
    covered += share;
  }
}

std::string Report::summary() const {
  if (run_.processes == 0 && !run_.problems.empty()) return "";
  if (run_.processes == 0) {
    return "The program did not start Cohort, so there is nothing to advise on. Check that it is "
           "built with this version of Cohort, and that it reaches initialize().\n";
  }
  if (run_.kernels.empty()) {
    return "The program finished no kernel on a host space, so there is nothing to advise on. For "
           "kernels on a GPU, use COHORT_PROFILE=1 or the vendor's profiler.\n";
  }
  const std::int64_t in_kernels = run_.nanoseconds / run_.processes;
  std::string text = formatted("Host kernels took %s of the run's %s",
                               readable_time(static_cast<double>(in_kernels)).c_str(),
                               readable_time(static_cast<double>(nanoseconds_)).c_str());
  if (run_.processes != 1) text += formatted(", in the mean of %d processes", run_.processes);
  text += formatted(". The longest %zu of %zu follow.\n", entries_.size(), run_.kernels.size());
  if (2 * in_kernels < nanoseconds_) {
    text += "Most of the run was outside them, where this advice gains nothing.\n";
  }
  return text;
}

std::string Report::text() const {
  std::string out = summary();
  for (const std::string& problem : run_.problems) out += problem + '\n';
  if (entries_.empty()) return out;

  out += formatted("\n%7s %10s %s  kernel\n", "share", "launches", effort_titles().c_str());
  std::set<std::string_view> remedies_given;
  for (const auto& [kernel, share, findings] : entries_) {
    out += formatted("%6.1f%% %10" PRIu64 " %s  %s\n", 100 * share, kernel->effort.launches,
                     effort_columns(kernel->effort, kernel->nanoseconds).c_str(),
                     printable(kernel->label).c_str());
    for (const Finding& finding : findings) {
      out += formatted("%9s%s: %s\n", "", finding.name, finding.what.c_str());
      // Many kernels of a program tend to have the same fault.
      if (!remedies_given.insert(finding.remedy).second) continue;
      out += formatted("%11s%s\n", "", finding.remedy.c_str());
      out += formatted("%11sSee docs/profiling.md#%s\n", "", finding.name);
    }
    if (lacks_samples(*kernel)) {
      out += formatted("%9sIts code is not judged, for want of samples: run it for longer.\n", "");
    }
  }
  return out;
}

std::string Report::json() const {
  std::string out = "[";
  for (const Entry& entry : entries_) {
    out += &entry == entries_.data() ? "\n" : ",\n";
    append_json_string(out.append(R"(  {"label": )"), entry.kernel->label);
    out += formatted(R"(, "share": %.6f, "findings": [)", entry.share);
    for (const Finding& finding : entry.findings) {
      if (&finding != entry.findings.data()) out += ", ";
      append_json_string(out, finding.name);
    }
    out += "]}";
  }
  return out + "\n]\n";
}

}  // namespace cohort::detail::advisor
