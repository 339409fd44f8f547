#include <cohort/exec_spaces/graph/timetable.hpp>

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <tuple>

namespace cohort::detail::host {
namespace {

/// What it takes for one thread to hear from another, and for all to be woken and joined.
constexpr double signal_ns = 400;
constexpr double fork_ns = 1000;

double duration(const Demand& demand, int threads) {
  return demand.ns / threads + signal_ns * std::bit_width(static_cast<unsigned>(threads - 1));
}

/// Slots without their parts: by distance from the root, so that branches advance side by side, and
/// then the longest first, which packs best.
std::vector<Slot> in_order(std::span<const Demand> demands) {
  std::vector<std::size_t> depths(demands.size());
  std::vector<Slot> slots(demands.size());
  for (std::size_t kernel = 0; kernel != demands.size(); ++kernel) {
    slots[kernel].kernel = kernel;
    for (const std::size_t earlier : demands[kernel].predecessors) {
      depths[kernel] = std::max(depths[kernel], depths[earlier] + 1);
    }
  }
  std::ranges::sort(slots, {}, [&](const Slot& slot) {
    return std::tuple(depths[slot.kernel], -demands[slot.kernel].ns, slot.kernel);
  });
  return slots;
}

/// Gives each slot the part that could start it soonest. Returns when the last would end.
double assign_parts(std::vector<Slot>& slots, std::span<const Demand> demands, int threads,
                    bool avoids_overhead) {
  struct End {
    double at = 0;
    Part part;
  };
  std::vector<End> ends(demands.size());
  std::vector<double> free_at(static_cast<std::size_t>(threads));
  for (Slot& slot : slots) {
    const Demand& demand = demands[slot.kernel];
    const bool is_cheap = demand.ns < duration(demand, demand.threads);
    const int width = avoids_overhead && demand.may_run_alone && is_cheap ? 1 : demand.threads;
    End latest = {0, {0, threads}};
    for (const std::size_t earlier : demand.predecessors) {
      if (ends[earlier].at > latest.at) latest = ends[earlier];
    }
    const auto free_times = [&](Part part) {
      return std::span(free_at).subspan(part.first, part.threads);
    };
    const auto start_on = [&](Part part) {
      return std::max(std::ranges::max(free_times(part)),
                      latest.at + (latest.part.contains(part) ? 0 : signal_ns));
    };
    slot.part = {0, width};
    for (Part part = {width, width}; part.first + width <= threads; part.first += width) {
      if (start_on(part) < start_on(slot.part)) slot.part = part;
    }
    ends[slot.kernel] = {start_on(slot.part) + duration(demand, width), slot.part};
    std::ranges::fill(free_times(slot.part), ends[slot.kernel].at);
  }
  return std::ranges::max(free_at);
}

bool is_quicker_on_one_thread(std::span<const Demand> demands, double forked_ns) {
  const double alone_ns = std::transform_reduce(demands.begin(), demands.end(), 0.0, std::plus(),
                                                std::mem_fn(&Demand::ns));
  return std::ranges::all_of(demands, &Demand::may_run_alone) && alone_ns < forked_ns + fork_ns;
}

/// The slots that must be done before the one at `index`, latest first.
std::vector<std::size_t> needs_of(std::size_t index, std::span<const Slot> slots,
                                  std::span<const Demand> demands,
                                  std::span<const std::size_t> slot_of) {
  const Demand& demand = demands[slots[index].kernel];
  std::vector<std::size_t> needs;
  for (const std::size_t earlier : demand.predecessors) needs.push_back(slot_of[earlier]);
  // A rank-bound kernel waits for all earlier slots, since any of them may have used its ranks.
  for (std::size_t earlier = index; demand.is_rank_bound && earlier-- != 0;) {
    needs.push_back(earlier);
    if (slots[earlier].settled == earlier) break;
  }
  // The part's scratch may still hold the partial results of its last kernel.
  for (std::size_t earlier = index; demand.shares_scratch && earlier-- != 0;) {
    if (slots[earlier].part == slots[index].part && demands[slots[earlier].kernel].shares_scratch) {
      needs.push_back(earlier);
      break;
    }
  }
  std::ranges::sort(needs, std::greater());
  return needs;
}

void add_waits(std::vector<Slot>& slots, std::span<const Demand> demands) {
  std::vector<std::size_t> slot_of(slots.size());
  for (std::size_t index = 0; index != slots.size(); ++index) {
    Slot& slot = slots[index];
    slot_of[slot.kernel] = index;
    const std::vector<std::size_t> needs = needs_of(index, slots, demands, slot_of);
    for (const std::size_t need : needs) {
      Slot& earlier = slots[need];
      slot.settled = std::max(slot.settled, earlier.settled);
      earlier.ends_with_barrier = earlier.part.threads > 1;
      // Its threads know when it is done, unless the first has a result to store after the barrier.
      const Part knowing =
          demands[earlier.kernel].has_result ? Part{earlier.part.first, 1} : earlier.part;
      const auto is_reported_later = [&](std::size_t other) {
        return slots[other].part.first == earlier.part.first;
      };
      if (knowing.contains(slot.part) || std::ranges::any_of(slot.awaited, is_reported_later)) {
        continue;
      }
      earlier.is_reported = true;
      slot.awaited.push_back(need);
    }
    while (std::ranges::binary_search(needs, slot.settled, std::greater())) ++slot.settled;
    slot.ends_with_barrier = slot.part.threads > 1 && demands[slot.kernel].has_result;
  }
}

}  // namespace

std::vector<Slot> make_timetable(std::span<const Demand> demands, int threads,
                                 bool avoids_overhead) {
  std::vector<Slot> slots = in_order(demands);
  const double forked_ns = assign_parts(slots, demands, threads, avoids_overhead);
  if (avoids_overhead && is_quicker_on_one_thread(demands, forked_ns)) {
    for (Slot& slot : slots) slot.part = {};
  }
  add_waits(slots, demands);
  return slots;
}

}  // namespace cohort::detail::host
