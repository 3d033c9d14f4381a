#include "client/web/metrics.hpp"

#include <fmt/format.h>

#include <map>

#include "common/base/text.hpp"
#include "common/protocol/json.hpp"

namespace braid {
namespace {

/// A label's value must be UTF-8, and has only backslashes and quotes to escape once it is
/// printable.
std::string label(std::string_view name, std::string_view value) {
  const std::string quoted =
      Json(printable(value)).dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format("{}={}", name, quoted);
}

/// All of a gauge's samples must stand together.
class Gauges {
 public:
  void add(const std::string& name, std::string_view help, const std::string& labels,
           double value) {
    std::string& text = families_[name];
    if (text.empty())
      text = fmt::format("# HELP braid_{0} {1}\n# TYPE braid_{0} gauge\n", name, help);
    text += fmt::format("braid_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }

  void add(const std::string& name, std::string_view help, const std::string& labels,
           std::int64_t value) {
    add(name, help, labels, static_cast<double>(value));
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, text] : families_) all += text;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_share(Gauges& gauges, const ShareView& share) {
  const std::string own =
      label("account", share.account) + "," + label("user", share.user.value_or(""));
  const std::array entitled{share.entitled_cores, static_cast<double>(share.entitled_memory),
                            static_cast<double>(share.entitled_scratch), share.entitled_gpus};
  for (std::size_t i = 0; i < resource_kinds.size(); ++i) {
    const std::string labels = own + "," + label("resource", resource_kinds.at(i).name);
    gauges.add("share_entitled",
               "What it is entitled to, if all have work; memory and scratch in bytes.", labels,
               entitled.at(i));
    gauges.add("share_held", "What its jobs hold; memory and scratch in bytes.", labels,
               share.held.*resource_kinds.at(i).amount);
  }
  gauges.add("share_dominant_ratio", "Its largest part of any one resource.", own,
             share.dominant_share);
  gauges.add("share_usage_ratio", "Its part of all use in the fair-share window.", own,
             share.usage_share);
  gauges.add("share_fair_ratio", "What that part should be, among those that have had work.", own,
             share.fair_share);
  gauges.add("share_usage_standard_core_seconds", "Its use in the fair-share window.", own,
             share.usage);
  gauges.add("share_pending_tasks", "Its jobs and array tasks that wait.", own, share.pending);
}

}  // namespace

std::string metrics_text(const std::vector<ClusterView>& clusters,
                         const std::vector<NodeView>& nodes, const std::vector<ShareView>& shares) {
  Gauges gauges;
  std::map<std::string, std::map<std::string, std::int64_t>> states;
  std::map<std::string, std::array<std::int64_t, 2>> memory;
  for (const NodeView& node : nodes) {
    ++states[node.cluster][node.state];
    memory[node.cluster][0] += node.memory;
    memory[node.cluster][1] += node.allocated_memory;
  }
  for (const ClusterView& cluster : clusters) {
    const std::string own = label("cluster", cluster.name);
    gauges.add("cluster_cores", "The cores that it has.", own, cluster.cores);
    gauges.add("cluster_allocated_cores", "The cores that jobs hold.", own,
               cluster.allocated_cores);
    gauges.add("cluster_memory_bytes", "The memory that it has.", own, memory[cluster.name][0]);
    gauges.add("cluster_allocated_memory_bytes", "The memory that jobs hold.", own,
               memory[cluster.name][1]);
    gauges.add("cluster_gpus", "The GPUs that it has.", own, cluster.gpus);
    gauges.add("cluster_speed", "Standard cores for each core.", own, cluster.speed);
    states[cluster.name].try_emplace("down");  // so that an alert has a zero to rise from
    for (const auto& [state, count] : states[cluster.name])
      gauges.add("cluster_nodes", "Its nodes, by state.", own + "," + label("state", state), count);
  }
  for (const ShareView& share : shares) add_share(gauges, share);
  gauges.add("fairness_ratio", "1, less how far all who wait are behind their shares.", "",
             shares.empty() ? 1.0 : shares.front().site_fairness);
  return gauges.text();
}

}  // namespace braid
