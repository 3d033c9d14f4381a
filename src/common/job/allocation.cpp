#include "common/job/allocation.hpp"

#include <algorithm>
#include <ranges>

namespace braid {
namespace {

int divided_up(int whole, int divisor) { return ((whole - 1) / divisor) + 1; }

Part part_on(const Opening& opening, int skipped, int count, int tasks, const Request& request) {
  Resources need = need_on(opening.capacity, request, tasks, opening.diskless);
  // Most jobs that name no scratch use none, so they make do with what is left.
  if (!request.scratch) need.scratch = std::clamp<Bytes>(opening.room.scratch, 0, need.scratch);
  return {opening.first + skipped, count, tasks, need};
}

/// The order in which openings are taken, when each node is wanted for `tasks`.
auto rank_for(int tasks) {
  return [tasks](const Opening& opening) {
    return std::tuple(-std::min(opening.tasks, tasks), opening.capacity.gpus, opening.idle_cores,
                      opening.capacity.memory, opening.first);
  };
}

/// Fills whole nodes in order, and puts the remainder on the node that suits it best.
Allocation fill_nodes(std::vector<Opening>& openings, const Request& request) {
  Allocation parts;
  int left = request.tasks;
  int nodes = 0;
  for (auto next = openings.begin(); next != openings.end() && left > 0; ++next) {
    const int whole = std::min(next->count, left / next->tasks);
    if (whole > 0) parts.push_back(part_on(*next, 0, whole, next->tasks, request));
    left -= whole * next->tasks;
    nodes += whole;
    if (left == 0 || whole == next->count) continue;

    const auto last = std::ranges::min_element(next, openings.end(), {}, rank_for(left));
    parts.push_back(part_on(*last, last == next ? whole : 0, 1, left, request));
    left = 0;
    ++nodes;
  }
  return left == 0 && nodes <= request.most_nodes ? parts : Allocation{};
}

/// Takes the least number of nodes that was asked for, or more if the tasks need them, and gives
/// them equal numbers of tasks as far as their room allows.
Allocation spread_evenly(std::vector<Opening>& openings, const Request& request) {
  int nodes = 0;
  std::int64_t room = 0;
  for (Opening& opening : openings) {
    const int for_tasks = room < request.tasks
                              ? divided_up(request.tasks - static_cast<int>(room), opening.tasks)
                              : 0;
    opening.count = std::min(opening.count, std::max(for_tasks, request.least_nodes - nodes));
    nodes += opening.count;
    room += std::int64_t{opening.count} * opening.tasks;
  }
  if (room < request.tasks || nodes < request.least_nodes || nodes > request.most_nodes) return {};

  std::ranges::sort(openings, {},
                    [](const Opening& each) { return std::pair(each.tasks, each.first); });
  Allocation parts;
  int left = request.tasks;
  for (const Opening& opening : openings) {
    if (opening.count == 0) continue;
    const int each = std::min(opening.tasks, left / nodes);
    const int fuller = each < opening.tasks ? std::min(opening.count, left % nodes) : 0;
    if (fuller > 0) parts.push_back(part_on(opening, 0, fuller, each + 1, request));
    if (fuller < opening.count) {
      parts.push_back(part_on(opening, fuller, opening.count - fuller, each, request));
    }
    left -= (each * opening.count) + fuller;
    nodes -= opening.count;
  }
  return parts;
}

}  // namespace

Resources total_of(const Allocation& allocation) {
  Resources total;
  for (const Part& part : allocation) total += part.each * part.count;
  return total;
}

int tasks_within(const Resources& room, const Resources& capacity, const Request& request,
                 bool diskless) {
  if (room.cores < request.cores_per_task || room.gpus < request.gpus) return 0;
  if (request.scratch > room.scratch || (request.exclusive && room != capacity)) return 0;
  Bytes memory = room.memory;
  if (diskless && request.scratch) {
    if (request.scratch > memory) return 0;
    // Only a job that names its memory needs all of it beside its scratch on an idle node.
    const bool is_named = request.memory > 0 || request.memory_per_core;
    if (is_named || memory < capacity.memory) memory -= *request.scratch;
  }
  std::int64_t cores = room.cores;
  if (request.memory) {
    if ((request.memory == 0 ? capacity.memory : request.memory) > memory) return 0;
  } else if (const Bytes each =
                 request.memory_per_core.value_or(capacity.memory / capacity.cores)) {
    cores = std::clamp<std::int64_t>(memory / each, 0, cores);
  }
  return static_cast<int>(std::min<std::int64_t>(cores / request.cores_per_task,
                                                 request.tasks_per_node.value_or(request.tasks)));
}

Allocation allocate(std::vector<Opening> openings, const Request& request) {
  if (openings.empty()) return {};
  if (request.least_nodes == 1) {
    const Opening& best = *std::ranges::min_element(openings, {}, rank_for(request.tasks));
    const bool spares_gpus = request.most_nodes == 1 || best.capacity.gpus <= request.gpus;
    if (best.tasks >= request.tasks && spares_gpus) {
      return {part_on(best, 0, 1, request.tasks, request)};
    }
    if (request.most_nodes == 1) return {};
  }

  // With a bound on the nodes, each must take its part. With none, GPU nodes can all go last.
  const bool bounded = request.most_nodes < request.tasks || request.least_nodes > 1;
  const auto rank = rank_for(
      divided_up(request.tasks, bounded ? std::min(request.most_nodes, request.tasks) : 1));
  std::ranges::sort(openings, {}, [&](const Opening& opening) {
    return std::pair(bounded ? 0 : opening.capacity.gpus, rank(opening));
  });
  Allocation parts =
      request.least_nodes > 1 ? spread_evenly(openings, request) : fill_nodes(openings, request);
  std::ranges::sort(parts, {}, &Part::first);
  return parts;
}

}  // namespace braid
