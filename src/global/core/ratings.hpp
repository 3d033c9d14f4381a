// Turns noisy probes into steady speeds.
//
// Speed belongs to a kind of hardware, not to a node, so alike nodes always cost the same. It
// changes only when two probes in a row disagree with it in the same direction.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/site/layout.hpp"

namespace braid {

/// Names a kind of hardware: its processor model and its arithmetic flags.
std::string hardware_kind(const Hardware& hardware);

struct KindRating {
  double speed = 0;
  int dissent = 0;  ///< +1 or -1 if the last probe read far above or below `speed`.
};

struct NodeRating {
  std::string kind;
  double gflops_per_core = 0;
  std::string kernel;
};

struct Ratings {
  /// A probe that reads within this part of the speed agrees with it.
  static constexpr double noise = 0.15;

  /// A node is slow when it reads below this part of its siblings' median.
  static constexpr double slow_part = 0.7;

  std::map<std::string, KindRating> kinds;
  std::map<std::string, NodeRating> nodes;

  /// Takes in one round of probes, by node.
  void record(const std::map<std::string, NodeRating>& round);

  /// The node's last probe, if its hardware is still of this kind.
  [[nodiscard]] const NodeRating* find(const std::string& node, const std::string& kind) const;

  /// The nodes that read far below the others of their kind, each with what those others read.
  [[nodiscard]] std::map<std::string, double> slow_nodes() const;
};

}  // namespace braid
