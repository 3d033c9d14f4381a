#include "global/probing.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

std::string residual_failure(const HplResult& result) {
  return fmt::format("HPL's residual check failed ({:.3g}), so its arithmetic is wrong",
                     result.residual);
}

void show_result(ProbeView& view, const HplResult& result) {
  view.n = result.n;
  view.nb = result.nb;
  view.p = result.p;
  view.q = result.q;
  view.cores = result.cores;
  view.gflops = result.gflops;
  view.residual = result.residual;
}

}  // namespace

Probing::Probing(RootState& root, ProbeProblem problem)
    : root_(root),
      layout_(root.scheduler.layout()),
      problem_(problem),
      ratings_(root.store.ratings()) {
  // Nodes that have left the site, or changed, have no say in the speeds of those that remain.
  std::map<std::string, NodeRating> current;
  for (const auto& cluster : layout_) {
    for (const auto& node : cluster.nodes) {
      if (const auto* rating = ratings_.find(node.name, kind_of(node)))
        current[node.name] = *rating;
      if (node.absence) failures_[node.name] = *node.absence;
    }
  }
  ratings_.nodes = std::move(current);
}

std::string Probing::kind_of(const NodeLayout& node) const {
  return hardware_kind(root_.ranks[node.rank].hardware);
}

std::optional<double> Probing::speed_of(const ClusterLayout& cluster,
                                        const NodeLayout& node) const {
  if (failures_.contains(node.name)) return std::nullopt;
  if (cluster.declared_speed) return cluster.declared_speed;
  if (!ratings_.nodes.contains(node.name)) return std::nullopt;
  return ratings_.kinds.at(ratings_.nodes.at(node.name).kind).speed;
}

void Probing::rate_new_nodes() {
  begin([&](std::size_t cluster, const NodeLayout& node) {
    return !speed_of(layout_[cluster], node);
  });
}

std::set<std::string> Probing::busy_hosts() const {
  std::set<std::string> nodes;
  std::set<std::string> placing;  // clusters where a job may land on any node
  for (const auto& [id, attempt] : root_.scheduler.attempts()) {
    for (auto& node : split(attempt.placement.nodes, ',')) nodes.insert(std::move(node));
    if (attempt.placement.nodes.empty()) placing.insert(attempt.cluster);
  }
  std::set<std::string> hosts;
  for (const auto& cluster : layout_) {
    for (const auto& node : cluster.nodes) {
      if (nodes.contains(node.name) || placing.contains(cluster.name))
        hosts.insert(root_.ranks[node.rank].host);
    }
  }
  return hosts;
}

void Probing::probe_again(const std::vector<std::size_t>& clusters, Waiter waiter) {
  if (!idle()) fail("a probe is already running; try again when it has ended");
  asked_ = clusters;
  waiter_ = std::move(waiter);
  const auto busy = busy_hosts();
  begin([&](std::size_t cluster, const NodeLayout& node) {
    return std::ranges::count(clusters, cluster) > 0 && !busy.contains(root_.ranks[node.rank].host);
  });
}

void Probing::begin(const std::function<bool(std::size_t, const NodeLayout&)>& chosen) {
  round_.clear();
  std::set<std::string> hosts;
  for (std::size_t cluster = 0; cluster < layout_.size(); ++cluster) {
    Measure order{.problem = problem_};
    const auto& nodes = layout_[cluster].nodes;
    for (int i = 0; i < std::ssize(nodes); ++i) {
      if (nodes[i].absence || !chosen(cluster, nodes[i])) continue;
      order.nodes.push_back(i);
      hosts.insert(root_.ranks[nodes[i].rank].host);
    }
    if (order.nodes.empty()) continue;
    root_.outbox.emplace_back(cluster, std::move(order));
    ++awaited_;
  }
  // A job on any node of a probed host would disturb the probe.
  for (std::size_t cluster = 0; cluster < layout_.size(); ++cluster) {
    const auto shares_a_host = [&](const NodeLayout& node) {
      return hosts.contains(root_.ranks[node.rank].host);
    };
    root_.scheduler.set_paused(cluster, std::ranges::any_of(layout_[cluster].nodes, shares_a_host));
  }
  if (idle()) finish();
}

void Probing::receive(const Measured& measured) {
  for (const Measurement& measurement : measured.nodes) round_[measurement.node] = measurement;
  if (--awaited_ == 0) finish();
}

bool Probing::judge(const ClusterLayout& cluster, const NodeLayout& node) {
  auto& [name, result, error] = round_.at(node.name);
  if (result) root_.store.add_probe({wall_time(), cluster.name, name, "quick", *result});
  if (result && result->passed) {
    failures_.erase(name);
    return true;
  }
  if (result) error = residual_failure(*result);
  log_line(fmt::format("the probe of node {} failed: {}", name, error));
  // A probe that could not run says nothing against a node that already has a speed.
  if (result || !speed_of(cluster, node)) failures_[name] = error;
  if (result) ratings_.nodes.erase(name);
  return false;
}

void Probing::finish() {
  std::map<std::string, NodeRating> passed;
  for (const auto& cluster : layout_) {
    for (const auto& node : cluster.nodes) {
      if (!round_.contains(node.name) || !judge(cluster, node)) continue;
      const HplResult& result = *round_.at(node.name).result;
      passed[node.name] = {kind_of(node), result.gflops_per_core(), result.kernel};
    }
  }
  ratings_.record(passed);
  root_.store.save(ratings_);

  for (std::size_t cluster = 0; cluster < layout_.size(); ++cluster) {
    SetSpeeds order;
    for (const auto& node : layout_[cluster].nodes) {
      order.speeds.push_back(speed_of(layout_[cluster], node).value_or(0));
    }
    root_.outbox.emplace_back(cluster, std::move(order));
    root_.scheduler.set_paused(cluster, false);
  }
  if (waiter_) std::exchange(waiter_, {})(round_views());
}

std::vector<ProbeView> Probing::round_views() const {
  const auto slow = ratings_.slow_nodes();
  std::vector<ProbeView> views;
  for (const std::size_t cluster : asked_) {
    for (const auto& node : layout_[cluster].nodes) {
      ProbeView& view = views.emplace_back(node.name, layout_[cluster].name, "busy",
                                           "a job is running on its host");
      view.speed = speed_of(layout_[cluster], node);
      if (node.absence) std::tie(view.status, view.reason) = std::pair("failed", node.absence);
      if (!round_.contains(node.name)) continue;
      const Measurement& measured = round_.at(node.name);
      if (measured.result) show_result(view, *measured.result);
      if (!measured.error.empty()) {
        view.status = "failed";
        view.reason = measured.error;
      } else if (slow.contains(node.name)) {
        view.status = "slow";
        view.reason = fmt::format("alike nodes read {:.1f} GFLOP/s a core", slow.at(node.name));
      } else {
        view.status = "ok";
        view.reason.reset();
      }
    }
  }
  return views;
}

std::vector<ProbeView> Probing::record_hpl(const std::string& node,
                                           const std::vector<HplResult>& results) {
  for (const auto& cluster : layout_) {
    const auto found = std::ranges::find(cluster.nodes, node, &NodeLayout::name);
    if (found == cluster.nodes.end()) continue;
    std::vector<ProbeView> views;
    for (const HplResult& result : results) {
      root_.store.add_probe({wall_time(), cluster.name, node, "hpl", result});
      ProbeView& view = views.emplace_back(node, cluster.name, result.passed ? "ok" : "failed");
      if (!result.passed) view.reason = residual_failure(result);
      view.speed = speed_of(cluster, *found);
      show_result(view, result);
    }
    return views;
  }
  fail("node '{}' is no longer in the site, so its result is not recorded", node);
}

std::vector<NodeView> Probing::node_views() const {
  const auto slow = ratings_.slow_nodes();
  std::vector<NodeView> views;
  for (const auto& cluster : layout_) {
    for (const auto& node : cluster.nodes) {
      const RankReport& rank = root_.ranks[node.rank];
      const ClusterState& state = root_.scheduler.board().clusters[&cluster - layout_.data()];
      const auto index = static_cast<int>(&node - cluster.nodes.data());
      const Resources held = state.changes_seen > 0
                                 ? node.capacity - state.offer.runs().holding(index).free
                                 : Resources{};
      NodeView view{.name = node.name,
                    .cluster = cluster.name,
                    .host = rank.host,
                    .rank = node.rank,
                    .pid = rank.pid,
                    .state = held.cores == 0 ? "idle" : "mixed",
                    .cores = node.capacity.cores,
                    .allocated_cores = held.cores,
                    .memory = node.capacity.memory,
                    .allocated_memory = held.memory,
                    .scratch = node.capacity.scratch,
                    .gpus = node.capacity.gpus,
                    .speed = speed_of(cluster, node),
                    .slow = slow.contains(node.name),
                    .model = rank.hardware.model,
                    .flags = node.features};
      if (held.cores >= node.capacity.cores) view.state = "allocated";
      if (view.slow) view.reason = "far slower than alike nodes at its last probe";
      if (failures_.contains(node.name)) {
        view.state = "down";
        view.reason = failures_.at(node.name);
      }
      if (ratings_.nodes.contains(node.name)) {
        view.gflops_per_core = ratings_.nodes.at(node.name).gflops_per_core;
        view.kernel = ratings_.nodes.at(node.name).kernel;
      }
      views.push_back(std::move(view));
    }
  }
  return views;
}

std::vector<ClusterView> cluster_views(const Layout& layout, const std::vector<NodeView>& nodes) {
  std::vector<ClusterView> views;
  auto node = nodes.begin();
  for (const auto& cluster : layout) {
    ClusterView view{.name = cluster.name,
                     .rating = cluster.declared_speed ? "declared" : "measured"};
    std::set<double> speeds;
    double rated_cores = 0;
    for (; node != nodes.end() && node->cluster == cluster.name; ++node) {
      ++view.nodes;
      view.cores += node->cores;
      view.allocated_cores += node->allocated_cores;
      view.memory += node->memory;
      view.gpus += node->gpus;
      if (!node->speed) continue;
      speeds.insert(*node->speed);
      rated_cores += static_cast<double>(node->cores);
      view.gflops += static_cast<double>(node->cores) * *node->speed * standard_core_gflops;
    }
    if (speeds.size() == 1) view.speed = *speeds.begin();
    if (speeds.size() > 1) view.speed = view.gflops / standard_core_gflops / rated_cores;
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace braid
