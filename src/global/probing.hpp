// Runs rounds of the quick probe, and tells the leaders the speeds that follow from them.
#pragma once

#include <functional>

#include "global/root_state.hpp"

namespace braid {

class Probing {
 public:
  using Waiter = std::function<void(std::vector<ProbeView>)>;

  Probing(RootState& root, ProbeProblem problem);

  /// Probes the nodes that have neither a declared speed nor a rating for their present hardware.
  void rate_new_nodes();

  /// Probes the idle nodes of these clusters. Fails if a round is under way.
  void probe_again(const std::vector<std::size_t>& clusters, Waiter waiter);

  void receive(const Measured& measured);

  /// Stores the results of netlib's HPL. They are a record, and set no speed.
  std::vector<ProbeView> record_hpl(const std::string& node, const std::vector<HplResult>& results);

  [[nodiscard]] bool idle() const { return awaited_ == 0; }

  /// Every node, with its rating and what runs on it.
  [[nodiscard]] std::vector<NodeView> node_views() const;

 private:
  [[nodiscard]] std::string kind_of(const NodeLayout& node) const;
  [[nodiscard]] std::optional<double> speed_of(const ClusterLayout& cluster,
                                               const NodeLayout& node) const;
  [[nodiscard]] std::set<std::string> busy_hosts() const;
  void begin(const std::function<bool(std::size_t, const NodeLayout&)>& chosen);
  /// Records the node's probe of this round. False if it failed.
  bool judge(const ClusterLayout& cluster, const NodeLayout& node);
  void finish();
  [[nodiscard]] std::vector<ProbeView> round_views() const;

  RootState& root_;
  const Layout& layout_;
  ProbeProblem problem_;
  Ratings ratings_;
  std::map<std::string, std::string> failures_;  ///< Why a node's last probe gave no rating.
  std::size_t awaited_ = 0;                      ///< Leaders that have yet to answer.
  std::map<std::string, Measurement> round_;
  std::vector<std::size_t> asked_;
  Waiter waiter_;
};

/// Each cluster's totals, from the views of its nodes.
std::vector<ClusterView> cluster_views(const Layout& layout, const std::vector<NodeView>& nodes);

}  // namespace braid
