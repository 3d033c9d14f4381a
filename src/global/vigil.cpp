#include "global/vigil.hpp"

#include <fmt/format.h>

namespace braid {

Vigil::Vigil(Reactor& reactor, RootState& root, const Overseer& overseer, Callback on_beat)
    : root_(root),
      overseer_(overseer),
      on_beat_(std::move(on_beat)),
      timer_(reactor, [this] { beat(); }) {
  const Layout& layout = root.scheduler.layout();
  for (std::size_t cluster = 0; cluster < layout.size(); ++cluster) {
    layout[cluster].present().empty() ? stand_in_for(cluster) : led_.push_back(cluster);
  }
  timer_.fire_within(policy_.timeout / Beat::most_missed);
}

void Vigil::stand_in_for(std::size_t cluster) {
  std::vector<NodeGroup> groups;
  for (const NodeLayout& node : root_.scheduler.layout()[cluster].nodes)
    append_node(groups, {node.capacity, 0, {}, node.diskless});
  root_.scheduler.receive(cluster, Inventory{}, wall_time());
  root_.scheduler.receive(cluster, OfferChange{1, std::move(groups)}, wall_time());
}

void Vigil::send_beat(std::size_t cluster) {
  root_.outbox.emplace_back(cluster,
                            Beat{beats_, policy_, serving_, reconciled_.contains(cluster)});
}

void Vigil::note_reconciled(std::size_t cluster) {
  reconciled_.insert(cluster);
  send_beat(cluster);
}

void Vigil::note_serving() {
  serving_ = true;
  root_.store.note_leases(policy_.safe_after(), root_.scheduler.stranded().empty());
  for (const std::size_t cluster : led_) send_beat(cluster);
  overseer_.tell(Serving{});
}

void Vigil::beat() {
  if (stopped_) return;
  timer_.fire_within(policy_.timeout / Beat::most_missed);
  ++beats_;
  for (const std::size_t cluster : led_) {
    if (leaders_.is_silent(cluster, beats_))
      end_world_without(cluster, {root_.scheduler.layout()[cluster].present().front()});
    send_beat(cluster);
  }
  if (serving_) overseer_.tell(Serving{});
  on_beat_();

  if (steady_time() < leases_end_) return;
  for (const AttemptId& id : std::set(root_.scheduler.stranded())) {
    if (root_.scheduler.attempts().at(id).has_lease) root_.scheduler.give_up(id, wall_time());
  }
}

void Vigil::hear(std::size_t cluster, const Pulse& pulse) {
  leaders_.note(cluster, pulse.number);
  if (!pulse.silent.empty() && !stopped_) end_world_without(cluster, pulse.silent);
}

void Vigil::end_world_without(std::size_t cluster, const std::vector<std::size_t>& silent) {
  std::vector<int> ranks;
  ranks.reserve(silent.size());
  for (const std::size_t index : silent)
    ranks.push_back(root_.scheduler.layout()[cluster].nodes.at(index).rank);
  miss(ranks);
}

void Vigil::miss(const std::vector<int>& ranks) {
  if (ranks.empty()) return;
  const std::string reason = "it did not answer for " + format_duration(policy_.timeout);
  Unusable news;
  for (const int rank : ranks) {
    log_line(fmt::format("rank {} on host {}: {}", rank, root_.ranks.at(rank).host, reason));
    news.ranks.emplace_back(rank, reason);
  }
  root_.settle();
  root_.store.commit();
  overseer_.end_world(news);
}

}  // namespace braid
