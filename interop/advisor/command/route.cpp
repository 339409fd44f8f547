#include <cohort/interop/advisor/command/route.hpp>

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <unordered_map>

namespace cohort::detail::advisor {
namespace {

using Flow = Instruction::Flow;

std::vector<std::uint64_t> successors(const Instruction& instruction) {
  std::vector<std::uint64_t> addresses;
  const Flow flow = instruction.flow;
  if (flow == Flow::next || flow == Flow::call || flow == Flow::branch) {
    addresses.push_back(instruction.end());
  }
  if ((flow == Flow::branch || flow == Flow::jump) && instruction.target) {
    addresses.push_back(*instruction.target);
  }
  return addresses;
}

/// The cheapest way from `start` up to an instruction for which `is_last` holds, by Dijkstra's
/// method. Empty if there is none.
Instructions shortest_way(Binary& binary, std::uint64_t start,
                          const std::function<bool(const Instruction&)>& is_last) {
  // A call that reports an error never returns, and would seem a short cut to the code after it.
  constexpr int call_cost = 200;
  using Step = std::tuple<int, std::uint64_t, const Instruction*>;  // Cost, to where, from where.
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
  std::unordered_map<std::uint64_t, const Instruction*> reached_from;
  for (steps.emplace(0, start, nullptr); !steps.empty();) {
    const auto [cost, address, from] = steps.top();
    steps.pop();
    if (!reached_from.emplace(address, from).second) continue;
    const Instruction* instruction = binary.instruction_at(address);
    if (instruction == nullptr) continue;
    if (is_last(*instruction)) {
      Instructions way;
      for (; instruction != nullptr; instruction = reached_from[instruction->address]) {
        way.push_back(instruction);
      }
      std::ranges::reverse(way);
      return way;
    }
    for (const std::uint64_t next : successors(*instruction)) {
      steps.emplace(cost + (instruction->flow == Flow::call ? call_cost : 1), next, instruction);
    }
  }
  return {};
}

}  // namespace

Route route_through(const Place& place) {
  Binary& binary = *place.binary;
  const auto leads_here = [&](const Instruction& instruction) {
    return std::ranges::count(successors(instruction), place.address) != 0;
  };
  Instructions way = shortest_way(binary, place.address, leads_here);
  if (!way.empty()) return {way, true};

  if (place.function != place.address) way = shortest_way(binary, place.function, leads_here);
  const Instructions rest = shortest_way(binary, place.address, [](const Instruction& instruction) {
    return instruction.flow == Flow::leave;
  });
  way.insert(way.end(), rest.begin(), rest.end());
  return {way, false};
}

Instructions instructions_before(const Place& place) {
  Instructions all;
  for (std::uint64_t address = place.function; address != place.address;
       address = all.back()->end()) {
    const Instruction* const instruction = place.binary->instruction_at(address);
    if (instruction == nullptr || instruction->end() > place.address) return {};
    all.push_back(instruction);
  }
  return all;
}

}  // namespace cohort::detail::advisor
