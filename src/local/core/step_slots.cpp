#include "local/core/step_slots.hpp"

#include <numeric>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "local/core/slots.hpp"

namespace braid {
namespace {

struct Room {
  int now = 0;
  int usual = 0;  ///< What the node gets when the step does not say how many tasks it has.
};

/// The usual tasks on so many nodes, or on all that would have any.
std::vector<int> as_usual(const std::vector<Room>& rooms, std::optional<int> nodes) {
  int left = nodes.value_or(static_cast<int>(std::ranges::count_if(rooms, &Room::usual)));
  if (left == 0) return {};
  std::vector<int> tasks(rooms.size());
  for (std::size_t i = 0; i < rooms.size() && left > 0; ++i) {
    if (rooms[i].usual == 0 || rooms[i].now < rooms[i].usual) continue;
    tasks[i] = rooms[i].usual;
    --left;
  }
  return left == 0 ? tasks : std::vector<int>{};
}

/// Fills the nodes in order, as the job's own tasks lie, and only then their other cores.
std::vector<int> in_blocks(const std::vector<Room>& rooms, int left) {
  std::vector<int> tasks(rooms.size());
  for (const bool beyond_usual : {false, true}) {
    for (std::size_t i = 0; i < rooms.size(); ++i) {
      const int most = beyond_usual ? rooms[i].now : std::min(rooms[i].now, rooms[i].usual);
      const int more = std::min(left, most - tasks[i]);
      tasks[i] += more;
      left -= more;
    }
  }
  return left == 0 ? tasks : std::vector<int>{};
}

/// Deals the tasks out to the roomiest nodes.
std::vector<int> evenly(const std::vector<Room>& rooms, int left, int nodes) {
  if (nodes > std::min<std::int64_t>(left, std::ranges::count_if(rooms, &Room::now))) return {};
  std::vector<std::size_t> chosen(rooms.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::sort(chosen, {}, [&](std::size_t i) { return std::pair(-rooms[i].now, i); });
  chosen.resize(nodes);
  std::vector<int> tasks(rooms.size());
  while (left > 0) {
    if (tasks[chosen.front()] == rooms[chosen.front()].now) return {};
    for (const std::size_t i : chosen) {
      if (left == 0 || tasks[i] == rooms[i].now) break;
      ++tasks[i];
      --left;
    }
  }
  return tasks;
}

}  // namespace

StepSlots::StepSlots(const Launch& launch, int cores_per_task) : cores_per_task_(cores_per_task) {
  const auto names = split(launch.placement.nodes, ',');
  for (const Part& part : launch.nodes) {
    for (int i = 0; i < part.count; ++i) {
      const std::string& name = names.at(nodes_.size());
      places_[name] = nodes_.size();
      nodes_.push_back({name, part.tasks, std::vector<bool>(part.each.cores),
                        std::vector<bool>(part.each.gpus)});
    }
  }
}

std::vector<int> StepSlots::spread(const StepRequest& request, bool as_if_idle) const {
  const auto tasks_in = [&](std::int64_t cores, std::int64_t gpus) {
    if (request.gpus > gpus) return 0;
    return std::min(static_cast<int>(cores / request.cores_per_task.value_or(cores_per_task_)),
                    request.tasks_per_node.value_or(INT_MAX));
  };
  std::vector<Room> rooms(nodes_.size());
  const auto open = [&](std::size_t i) {
    const auto& [name, tasks, cores, gpus] = nodes_[i];
    const int idle = tasks_in(std::ssize(cores), std::ssize(gpus));
    const int now = tasks_in(std::count(cores.begin(), cores.end(), false),
                             std::count(gpus.begin(), gpus.end(), false));
    rooms[i] = {as_if_idle ? idle : now, std::min(idle, request.tasks_per_node.value_or(tasks))};
  };
  for (std::size_t i = 0; request.nodelist.empty() && i < nodes_.size(); ++i) open(i);
  for (const std::string& name : request.nodelist) {
    if (!places_.contains(name))
      fail("node {} is not one of this job's; $BRAID_NODELIST has them", name);
    open(places_.at(name));
  }
  for (const std::string& name : request.exclude) {
    if (places_.contains(name)) rooms[places_.at(name)] = {};
  }

  if (!request.tasks) return as_usual(rooms, request.nodes);
  if (!request.nodes && request.nodelist.empty()) return in_blocks(rooms, *request.tasks);
  const int listed = static_cast<int>(request.nodelist.size());
  return evenly(rooms, *request.tasks, request.nodes.value_or(std::min(listed, *request.tasks)));
}

std::optional<std::vector<Berth>> StepSlots::find(const StepRequest& request) const {
  for (const auto count :
       {request.tasks, request.cores_per_task, request.nodes, request.tasks_per_node}) {
    if (count.value_or(1) < 1) fail("a step has at least one task, core and node");
  }
  if (request.gpus.value_or(0) < 0) fail("a step cannot have fewer than no GPUs");
  const std::vector<int> tasks = spread(request, request.overlap);
  if (tasks.empty()) {
    if (!spread(request, true).empty()) return std::nullopt;
    Resources held;
    for (const Node& node : nodes_)
      held += {.cores = std::ssize(node.cores), .gpus = std::ssize(node.gpus)};
    fail(
        "this step does not fit in its job, which has {} and {} on {}; ask for less, or submit a "
        "larger job",
        counted(held.cores, "core"), counted(held.gpus, "GPU"),
        counted(std::ssize(nodes_), "node"));
  }

  const auto choose = [&](const std::vector<bool>& taken, int count) {
    return lowest_free(request.overlap ? std::vector<bool>(taken.size()) : taken, count);
  };
  std::vector<Berth> berths;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (tasks[i] == 0) continue;
    Berth& berth = berths.emplace_back(
        nodes_[i].name, tasks[i],
        choose(nodes_[i].cores, tasks[i] * request.cores_per_task.value_or(cores_per_task_)));
    if (request.gpus) berth.gpus = choose(nodes_[i].gpus, *request.gpus);
  }
  return berths;
}

void StepSlots::mark(const std::vector<Berth>& berths, bool taken) {
  for (const Berth& berth : berths) {
    Node& node = nodes_[places_.at(berth.node)];
    mark_all(node.cores, berth.cores, taken);
    if (berth.gpus) mark_all(node.gpus, *berth.gpus, taken);
  }
}

}  // namespace braid
