#include "analysis/simulation/virtual_world.hpp"

#include <algorithm>

namespace braid {

VirtualWorld::VirtualWorld(const Layout& layout, const Policy& policy, Time start)
    : scheduler(layout, policy, 1), now(start), down_(layout.size()), up_(layout.size()) {
  for (std::size_t i = 0; i < layout.size(); ++i) {
    Cluster& leader = leaders.emplace_back(layout[i]);
    const std::size_t nodes = layout[i].nodes.size();
    leader.obey(SetSpeeds{std::vector(nodes, layout[i].declared_speed.value_or(1))}, now);
    drain_leader(i);
  }
  while (deliver_one()) {
  }
}

void VirtualWorld::add(JobEntry entry, double work) {
  work_[entry.id] = work;
  scheduler.add(std::move(entry), now);
}

void VirtualWorld::drain_root() {
  auto [records, orders] = scheduler.take_effects();
  for (const Record& record : records) {
    if (on_record) on_record(record);
    if (const auto* ended = std::get_if<JobEnded>(&record)) work_.erase(ended->job);
  }
  for (auto& [cluster, order] : orders) down_[cluster].push_back(std::move(order));
}

void VirtualWorld::launch(std::size_t cluster, Launch& order) {
  const Placement& at = order.placement;
  const Time done = now + from_seconds(work_.at(order.attempt.job) / at.speed);
  const Time end = std::min(done, end_of(now, at.time_limit));
  const Outcome outcome{.state = end == done ? State::Completed : State::Timeout, .end = end};
  running_.emplace(end, Running{cluster, {order.attempt, std::move(order.placement), outcome}});
}

void VirtualWorld::stop(const Stop& order) {
  const auto found = std::ranges::find_if(
      running_, [&](const auto& each) { return each.second.end.attempt == order.attempt; });
  if (found == running_.end()) return;
  auto stopped = running_.extract(found);
  stopped.key() = now;
  stopped.mapped().end.outcome = {.state = order.as, .end = now};
  running_.insert(std::move(stopped));
}

void VirtualWorld::drain_leader(std::size_t cluster) {
  auto [reports, orders] = leaders[cluster].take_effects();
  std::ranges::move(reports, std::back_inserter(up_[cluster]));
  for (auto& [node, order] : orders) {
    if (auto* launched = std::get_if<Launch>(&order)) launch(cluster, *launched);
    if (const auto* stopped = std::get_if<Stop>(&order)) stop(*stopped);
  }
}

bool VirtualWorld::deliver_one(std::size_t choice) {
  drain_root();
  for (std::size_t tried = 0; tried < 2 * leaders.size(); ++tried) {
    const std::size_t link = (choice + tried) % (2 * leaders.size());
    const std::size_t cluster = link / 2;
    if (link % 2 == 0 && !down_[cluster].empty()) {
      const auto obey = [&](const auto& order) {
        if constexpr (requires { leaders[cluster].obey(order, now); })
          leaders[cluster].obey(order, now);
      };
      std::visit(obey, down_[cluster].front());
      down_[cluster].pop_front();
      drain_leader(cluster);
      return true;
    }
    if (link % 2 == 1 && !up_[cluster].empty()) {
      const auto receive = [&](const auto& report) {
        if constexpr (requires { scheduler.receive(cluster, report, now); })
          scheduler.receive(cluster, report, now);
      };
      std::visit(receive, up_[cluster].front());
      up_[cluster].pop_front();
      return true;
    }
  }
  return false;
}

bool VirtualWorld::end_next() {
  if (running_.empty()) return false;
  const auto ended = running_.extract(running_.begin());
  const auto& [cluster, end] = ended.mapped();
  now = std::max(now, ended.key());
  leaders[cluster].receive(end);
  drain_leader(cluster);
  return true;
}

void VirtualWorld::move_to(Time time) {
  now = time;
  while (deliver_one() || (!running_.empty() && running_.begin()->first <= now && end_next())) {
  }
}

void VirtualWorld::settle() {
  do {
    move_to(now);
    scheduler.pass(now);
  } while (deliver_one());
}

Time VirtualWorld::next_event() const {
  return std::min(scheduler.next_pass(), running_.empty() ? never : running_.begin()->first);
}

}  // namespace braid
