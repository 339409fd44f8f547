// Runs kernels of a host graph in one fork. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/graph/timetable.hpp>
#include <cohort/exec_spaces/host/enqueue.hpp>
#include <cohort/exec_spaces/host/instance.hpp>

#include <cmath>
#include <cstdint>
#include <list>
#include <span>
#include <vector>

namespace cohort::detail::host {

/// One of the kernels that run together.
struct GraphKernel {
  const OwnedJob* owned = nullptr;
  std::vector<std::size_t> predecessors = {};  ///< Positions of earlier ones.
};

/// An empty kernel, for a node that only joins branches.
const OwnedJob& no_work();

/// Launches `kernels` one after another, as a program without a graph would.
void launch_separately(Instance& instance, std::span<const GraphKernel> kernels);

/// The timetable, the scratch and the measured costs of some kernels, on any instance of one size.
/// It serves one submission at a time.
class Replay {
 public:
  /// The kernels outlive this, and none has teams of more than `threads`.
  Replay(std::span<const GraphKernel> kernels, int threads);

  int threads() const { return static_cast<int>(reports_.size()); }
  /// The calling thread must be able to have all of the instance's threads.
  void run(Instance& instance);

 private:
  /// A kernel, cut up as a separate launch would be.
  struct Prepared {
    Job job;
    Plan plan;
    std::string_view label;
    Site site = {};
  };

  /// The memory of one part. Its barriers have mailboxes apart from those of its kernels' teams.
  struct Room {
    explicit Room(Part where)
        : part(where), kernels(part.threads, part.threads), barriers(part.threads, part.threads) {}
    Part part;
    Workplace kernels;
    Workplace barriers;
  };

  struct Entry : Slot {
    Room* room = nullptr;
    std::uint32_t barriers_before = 0;  ///< In its room.
  };

  /// What one thread tells the others.
  struct alignas(separate_lines) Report {
    StampedCount slots_done = 0;
    alignas(separate_lines) std::vector<float> ns;  ///< For each kernel, in a timed submission.
  };

  void plan(Workers* workers);
  Room& room_for(Part part);
  /// Holds the first exception of a submission, whichever room it came from.
  Workplace& error_keeper() { return rooms_.front().kernels; }
  bool run_together(const Instance::Hold& hold);
  void take_part(int thread) noexcept;
  void run_slot(std::size_t index, int thread);
  void await(std::size_t index, const Room& own) const;
  void set_failed(bool has_failed);
  void learn_costs();
  void judge(double ns);

  // What the threads read.
  std::uint64_t first_key_ = 0;
  std::uint32_t round_ = 1;  ///< Of the first slot. Each has its own.
  bool is_timed_ = true;
  std::vector<Entry> timetable_;
  std::vector<Prepared> prepared_;
  std::vector<Report> reports_;

  std::size_t failed_kernel_ = 0;  ///< Written by the first thread that throws.

  // Only the submitting thread writes the rest.
  alignas(separate_lines) std::span<const GraphKernel> kernels_;
  const bool avoids_overhead_;
  std::vector<Demand> demands_;
  std::list<Room> rooms_;
  bool needs_plan_ = true;
  bool forks_ = false;
  bool spares_threads_ = false;  ///< Whether a cheap kernel has fewer than it has work for.
  bool lacked_threads_ = false;
  std::uint64_t submissions_ = 0;
  double alone_ns_ = 0;        ///< What all kernels would take on one thread.
  double calm_ns_ = HUGE_VAL;  ///< Spent in submissions since the last that was far too slow.
  double separately_ns_ = 0;   ///< For how much longer to make separate launches.
};

}  // namespace cohort::detail::host
