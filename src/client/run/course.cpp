#include "client/run/course.hpp"

#include <csignal>
#include <set>

#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"

namespace braid {

Course::Course(const Grant& grant) : vacated_(grant.berths.size()), occupied_(grant.berths.size()) {
  for (int tasks = 0; const Berth& berth : grant.berths) {
    nodes_.push_back(berth.node);
    task_ends_.push_back(tasks += berth.tasks);
  }
}

int Course::place_of(int task) const {
  const auto after = std::upper_bound(task_ends_.begin(), task_ends_.end() - 1, task);
  return static_cast<int>(after - task_ends_.begin());
}

std::string Course::name_of(int task) const {
  return task_ends_.back() == 1 ? "it"
                                : fmt::format("task {} on node {}", task, nodes_[place_of(task)]);
}

void Course::receive(int place, StepReport report) {
  std::visit(
      Overloaded{
          [&](Joined) { joined_ = true; }, [&](const TaskEnded& ended) { note(ended); },
          [&](Aborted& aborted) { stop(std::move(aborted.end)); },
          [&](Fence& part) { note(place, std::move(part)); },
          [&](const Fetch& request) { orders_.emplace_back(place_of(request.task), request); },
          [&](Fetched& answer) { orders_.emplace_back(answer.request.asker, std::move(answer)); },
          [&](Vacated) { vacate(place); }, [](const Output&) {}, [](InputTaken) {}},
      report);
  // The others would wait for it for ever.
  if (joined_ && deserter_) stop({1, name_of(*deserter_) + " exited without calling MPI_Finalize"});
}

void Course::note(const TaskEnded& ended) {
  const bool alone = task_ends_.back() == 1;
  if (ended.status == 0) {
    if (!ended.finalized && !alone && !deserter_) deserter_ = ended.task;
    return;
  }
  const bool speaks_for_itself = alone && WIFEXITED(ended.status);
  stop({exit_code_of(ended.status),
        speaks_for_itself ? "" : name_of(ended.task) + " " + describe_end(ended.status)});
}

void Course::note(int place, Fence part) {
  std::set<int> places;
  for (const int task : part.tasks) places.insert(place_of(task));
  auto& parts = fences_[part.tasks];
  parts[place].push_back(std::move(part.data));
  if (parts.size() < (places.empty() ? nodes_.size() : places.size())) return;

  Fence whole{std::move(part.tasks)};
  for (const auto& [node, waiting] : parts) whole.data += waiting.front();
  for (auto& [node, waiting] : parts) {
    orders_.emplace_back(node, whole);
    waiting.pop_front();
  }
  std::erase_if(parts, [](const auto& each) { return each.second.empty(); });
}

void Course::vacate(int place) {
  if (!vacated_.at(place)) --occupied_;
  vacated_[place] = true;
}

void Course::lose(int place, const std::string& reason) {
  if (vacated_.at(place)) return;
  vacate(place);
  stop({1, fmt::format("the step lost node {}: {}", nodes_[place], reason)});
}

void Course::stop(StepEnd cause) {
  if (failure_) return;
  failure_ = std::move(cause);
  tell_all(SendSignal{SIGTERM});
}

void Course::tell_all(const StepOrder& order) {
  for (int place = 0; place < std::ssize(nodes_); ++place) {
    if (!vacated_[place]) orders_.emplace_back(place, order);
  }
}

}  // namespace braid
