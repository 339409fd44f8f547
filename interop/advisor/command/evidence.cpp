// A run has few samples, and each lands somewhat after the instruction that took the time. So a
// sample mostly serves to pick a loop, and all the instructions of that loop are then read.
#include <cohort/interop/advisor/command/evidence.hpp>

#include <cohort/interop/advisor/command/library_functions.hpp>
#include <cohort/interop/advisor/command/route.hpp>

#include <algorithm>
#include <span>

namespace cohort::detail::advisor {
namespace {

using Kind = Instruction::Kind;

std::ptrdiff_t count_of(const Instructions& instructions, Kind kind) {
  return std::ranges::count(instructions, kind, &Instruction::kind);
}

/// For aarch64, compilers make an atomic operation a call, whose first few instructions hold it.
bool is_atomic(Binary& binary, const Instruction& instruction) {
  if (instruction.flow != Instruction::Flow::call) return instruction.kind == Kind::atomic;
  const Instruction* next =
      instruction.target ? binary.instruction_at(*instruction.target) : nullptr;
  for (int left = 6; left != 0 && next != nullptr; --left) {
    if (next->kind == Kind::atomic) return true;
    if (next->flow != Instruction::Flow::next && next->flow != Instruction::Flow::branch) break;
    next = binary.instruction_at(next->end());
  }
  return false;
}

/// What is known of one place in the code.
struct Surroundings {
  explicit Surroundings(const Place& place) : route(route_through(place)) {
    Instructions function = instructions_before(place);
    atomics = std::ranges::count_if(route.instructions, [&](const Instruction* instruction) {
      return is_atomic(*place.binary, *instruction);
    });
    if (!function.empty()) callee = place.binary->callee_of(*function.back());

    constexpr std::ptrdiff_t most_delay = 2;
    just_run.assign(function.end() - std::min(std::ssize(function), most_delay), function.end());
    if (const Instruction* next = place.binary->instruction_at(place.address))
      just_run.push_back(next);

    function.insert(function.end(), route.instructions.begin(), route.instructions.end());
    is_unoptimised = keeps_variables_in_memory(function);
  }

  /// Unoptimised code keeps every variable in its stack frame. Optimised code uses the frame only
  /// when it has run out of registers.
  static bool keeps_variables_in_memory(const Instructions& code) {
    std::bitset<64> registers;
    for (const Instruction* instruction : code) registers |= instruction->registers;
    const auto frame_accesses = std::ranges::count(code, true, &Instruction::touches_frame);
    return frame_accesses > 1 && 5 * frame_accesses >= std::ssize(code) && registers.count() < 16;
  }

  Route route;
  std::ptrdiff_t atomics;   ///< On the route.
  Instructions just_run;    ///< Those whose time a sample here may stand for.
  std::string_view callee;  ///< Of the call that returns here.
  bool is_unoptimised;
};

class Examiner {
 public:
  explicit Examiner(Evidence& evidence) : evidence_(evidence) {}

  void examine(std::span<const Place> sample, int count) {
    evidence_.all += count;
    const std::size_t library_frames = note_library_call(sample, count);
    const std::span<const Place> own = sample.subspan(library_frames);
    if (own.empty()) return;

    Instructions loop;
    std::ptrdiff_t atomics = 0;
    for (const Place& place : own) {
      const Route& route = around(place).route;
      loop.insert(loop.end(), route.instructions.begin(), route.instructions.end());
      atomics += around(place).atomics;
      if (route.is_loop) break;
    }
    note_loop(loop, count);
    const Surroundings& innermost = around(own.front());
    if (innermost.is_unoptimised) evidence_.in_unoptimised_code += count;
    if (library_frames != 0) return;

    // An atomic takes as long as tens of other instructions, so it dominates a short loop.
    constexpr std::ptrdiff_t atomic_cost = 30;
    if (count_of(innermost.just_run, Kind::atomic) != 0 ||
        atomics * atomic_cost > std::ssize(loop)) {
      evidence_.at_atomics += count;
    }
    if (count_of(innermost.just_run, Kind::integer_division) != 0) evidence_.at_divisions += count;
  }

 private:
  const Surroundings& around(const Place& place) {
    return known_.try_emplace(place, place).first->second;
  }

  /// Returns how many of the sample's frames are those of the maths library or the allocator.
  std::size_t note_library_call(std::span<const Place> sample, int count) {
    for (std::size_t frames = sample.size(); frames != 0; --frames) {
      const Place& callee = sample[frames - 1];
      // Prefer the name by which the caller calls it: the library may run a variant that has no
      // symbol.
      std::optional<LibraryFunction> function;
      if (frames != sample.size()) function = library_function(around(sample[frames]).callee);
      if (!function) function = library_function(callee.binary->function_at(callee.function));
      if (!function) function = function_of_library(callee.binary->path());
      if (!function) continue;
      (function->is_allocator ? evidence_.in_allocator
                              : evidence_.in_maths_library)[function->name] += count;
      return frames;
    }
    return 0;
  }

  void note_loop(const Instructions& loop, int count) {
    if (count_of(loop, Kind::integer_division) != 0) evidence_.in_dividing_loops += count;
    if (std::ranges::any_of(loop, &Instruction::is_baseline)) evidence_.in_baseline_loops += count;
    // Compilers also pair a few operations of a scalar loop.
    const std::ptrdiff_t vector_operations = count_of(loop, Kind::vector_arithmetic);
    if (count_of(loop, Kind::scalar_arithmetic) > 2 * vector_operations) {
      evidence_.in_scalar_loops += count;
    } else if (vector_operations != 0) {
      evidence_.in_vector_loops += count;
    }
  }

  Evidence& evidence_;
  std::map<Place, Surroundings> known_;
};

}  // namespace

Evidence::Evidence(const std::vector<Sample>& samples) {
  std::map<Sample, int> counts;
  // Many ranks give far more samples than any finding needs, and each new place takes a search.
  constexpr std::size_t enough = 1000;
  for (std::size_t i = 0; i < samples.size(); i += 1 + samples.size() / enough)
    ++counts[samples[i]];
  Examiner examiner(*this);
  for (const auto& [sample, count] : counts) examiner.examine(sample, count);
}

}  // namespace cohort::detail::advisor
