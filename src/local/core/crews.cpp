#include "local/core/crews.hpp"

#include <algorithm>

#include "common/base/overloaded.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

/// The node of a member that no keeper has.
constexpr std::size_t nowhere = SIZE_MAX;

/// The first node's outcome, unless another's explains it: a command fails when a node is taken
/// from it, and may not notice that a process ran out of memory.
Outcome joint_outcome(const Crews::Crew& crew) {
  Outcome joint = *crew.members.at(0).outcome;
  for (const auto& [place, member] : crew.members | std::views::drop(1)) {
    const Outcome& own = *member.outcome;
    const bool explains = joint.state == State::Failed
                              ? own.state != State::Completed
                              : joint.state == State::Completed &&
                                    (own.state == State::OutOfMemory || own.results_kept);
    if (own.results_kept && !joint.reason.empty()) {
      joint.reason += "; " + own.reason;
    } else if (explains) {
      std::tie(joint.state, joint.reason) = std::tie(own.state, own.reason);
    }
    if (!joint.fault) joint.fault = own.fault;
    joint.end = std::max(joint.end, own.end);
    joint.consumed += own.consumed;
  }
  return joint;
}

}  // namespace

Crews::Crews(Cluster& cluster)
    : cluster_(cluster),
      inventories_awaited_(
          std::ranges::count_if(cluster.nodes(), std::logical_not(), &NodeLayout::absence)) {}

void Crews::pass_on(std::size_t node, NodeOrder order) {
  const auto to_all = [&](const Crew& crew, const auto& each) {
    for (const auto& [place, member] : crew.members) {
      if (member.node != nowhere) orders_.emplace_back(member.node, each);
    }
  };
  std::visit(Overloaded{[&](Launch& each) { launch(std::move(each)); },
                        [&](Stop& each) {
                          const auto crew = crews_.find(each.attempt);
                          if (crew == crews_.end() || crew->second.ended) return;
                          stop(crew->second, each);
                          if (const auto whole = wind_up(each.attempt, crew->second))
                            cluster_.receive(*whole);
                        },
                        [&](Retime& each) {
                          Crew& crew = crews_.at(each.attempt);
                          if (crew.held_back) crew.held_back->placement.time_limit = each.limit;
                          to_all(crew, each);
                        },
                        [&](Stored& each) {
                          if (const auto done = crews_.extract(each.attempt))
                            to_all(done.mapped(), each);
                        },
                        [&](auto& each) { orders_.emplace_back(node, std::move(each)); }},
             order);
}

void Crews::launch(Launch order) {
  Crew& crew = crews_[order.attempt] = {order.placement};
  for (const Part& part : order.nodes) {
    for (int node = part.first; node < part.first + part.count; ++node) {
      const int place = static_cast<int>(crew.members.size());
      crew.members[place] = {static_cast<std::size_t>(node), part.each, place == 0};
    }
  }
  for (const auto& [place, member] : crew.members | std::views::drop(1)) {
    order.placement.resources = member.held;
    order.place = place;
    orders_.emplace_back(member.node, order);
  }
  const Member& first = crew.members.at(0);
  order.placement.resources = first.held;
  order.place = 0;
  if (crew.members.size() == 1) {
    orders_.emplace_back(first.node, std::move(order));
  } else {
    crew.held_back = std::move(order);
  }
}

void Crews::stop(Crew& crew, const Stop& order) {
  crew.stopping = true;
  if (std::exchange(crew.held_back, std::nullopt)) {
    crew.members.at(0).outcome = {.state = order.as, .reason = order.reason};
  }
  for (auto& [place, member] : crew.members) {
    if (member.outcome) continue;
    if (member.node != nowhere) {
      orders_.emplace_back(member.node, order);
    } else if (order.as == State::NodeFail && order.is_stale) {
      member.outcome = {.state = State::NodeFail, .reason = order.reason};
    }
  }
}

Crews::Member* Crews::member_of(const AttemptId& attempt, std::size_t node) {
  const auto crew = crews_.find(attempt);
  if (crew == crews_.end()) return nullptr;
  for (auto& [place, member] : crew->second.members) {
    if (member.node == node) return &member;
  }
  return nullptr;
}

std::optional<Ended> Crews::wind_up(const AttemptId& attempt, Crew& crew) {
  const auto has_ended = [](const auto& each) { return each.second.outcome.has_value(); };
  const auto gone = std::ranges::find_if(crew.members, has_ended);
  if (gone == crew.members.end() || crew.ended) return std::nullopt;
  if (!crew.stopping) {
    const Outcome& cause = *gone->second.outcome;
    const bool command_ended = gone->first == 0;
    stop(crew,
         command_ended
             ? Stop{.attempt = attempt, .as = State::Completed, .keep_results = cause.results_kept}
             : Stop{attempt, cause.state, cause.reason});
  }
  crew.ended = std::ranges::all_of(crew.members, has_ended);
  return crew.ended ? std::optional(Ended{attempt, crew.placement, joint_outcome(crew)})
                    : std::nullopt;
}

void Crews::receive(std::size_t node, const Inventory& inventory) {
  const auto adopt = [&](const AttemptId& attempt, const Placement& own,
                         const std::optional<Outcome>& outcome) {
    const auto [found, is_new] = crews_.try_emplace(attempt, Crew{own});
    Crew& crew = found->second;
    if (!is_new) crew.placement.resources += own.resources;
    const auto names = split(own.nodes, ',');
    const auto place = std::ranges::find(names, cluster_.nodes()[node].name) - names.begin();
    crew.members[static_cast<int>(place)] = {node, own.resources, true, {attempt}, outcome};
  };
  for (const auto& [attempt, placement] : inventory.running) adopt(attempt, placement, {});
  for (const auto& [attempt, placement, outcome] : inventory.ended)
    adopt(attempt, placement, outcome);
  is_whole_since_ = std::max(is_whole_since_, inventory.is_whole_since);
  if (--inventories_awaited_ == 0) adopt_all();
}

void Crews::adopt_all() {
  Inventory whole{.is_whole_since = is_whole_since_};
  std::vector<Allocation> allocations;
  const std::set<std::string> out_of_touch = names_out_of_touch(cluster_.nodes());
  for (auto& [attempt, crew] : crews_) {
    Allocation held;
    for (const auto& [place, member] : crew.members) {
      held.push_back({.first = static_cast<int>(member.node), .each = member.held});
    }
    const auto names = split(crew.placement.nodes, ',');
    for (int place = 0; place < std::ssize(names); ++place) {
      const Outcome lost{.state = State::NodeFail,
                         .reason = "node " + names[place] + " no longer had it after a restart",
                         .is_void = place == 0 && is_whole_since_ <= attempt.epoch};
      crew.members.try_emplace(
          place, Member{.node = nowhere,
                        .outcome = out_of_touch.contains(names[place]) ? std::nullopt
                                                                       : std::optional(lost)});
    }
    if (auto ended = wind_up(attempt, crew)) {
      whole.ended.push_back(std::move(*ended));
    } else {
      whole.running.push_back({attempt, crew.placement});
      allocations.push_back(std::move(held));
    }
  }
  cluster_.adopt(std::move(whole), allocations);
}

void Crews::receive(std::size_t node, const Ready& ready) {
  Member* member = member_of(ready.attempt, node);
  if (member == nullptr) return;
  member->ready = true;
  Crew& crew = crews_.at(ready.attempt);
  if (crew.held_back && std::ranges::all_of(crew.members | std::views::values, &Member::ready)) {
    orders_.emplace_back(crew.members.at(0).node, *std::exchange(crew.held_back, std::nullopt));
  }
}

void Crews::receive(std::size_t node, const Progress& progress) {
  if (Member* member = member_of(progress.attempt, node)) member->progress = progress;
}

void Crews::receive(std::size_t node, const Ended& ended) {
  Member* member = member_of(ended.attempt, node);
  if (member == nullptr || member->outcome) return;
  member->outcome = ended.outcome;

  // The root must not hear of an end before it hears that the attempt ran.
  if (inventories_awaited_ > 0) return;
  if (const auto whole = wind_up(ended.attempt, crews_.at(ended.attempt))) cluster_.receive(*whole);
}

}  // namespace braid
