#include "global/core/ratings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/base/text.hpp"

namespace braid {
namespace {

using Readings = std::map<std::string, std::vector<double>>;

/// Each kind's GFLOP/s per core, in rising order.
Readings by_kind(const std::map<std::string, NodeRating>& nodes) {
  Readings readings;
  for (const auto& [node, rating] : nodes) readings[rating.kind].push_back(rating.gflops_per_core);
  for (auto& [kind, rates] : readings) std::ranges::sort(rates);
  return readings;
}

/// The upper of two middle values, since a disturbance only ever slows a probe.
double median(const std::vector<double>& sorted) { return sorted[sorted.size() / 2]; }

double to_three_digits(double value) { return std::stod(fmt::format("{:.3g}", value)); }

}  // namespace

std::string hardware_kind(const Hardware& hardware) {
  // The kernel lists flags for its own mitigations too, and those come and go with upgrades.
  std::vector<std::string> arithmetic = hardware.flags;
  std::erase_if(arithmetic, [](const std::string& flag) {
    return std::ranges::none_of(std::array{"sse", "avx", "fma", "amx", "asimd", "sve"},
                                [&](const char* family) { return flag.starts_with(family); });
  });
  return fmt::format("{}; {}", hardware.model, join(arithmetic, " "));
}

void Ratings::record(const std::map<std::string, NodeRating>& round) {
  for (const auto& [node, rating] : round) nodes[node] = rating;
  // Every node of the kind has a say, so that probing only a slow one reprices nothing.
  const Readings all = by_kind(nodes);
  for (const auto& [kind, probed] : by_kind(round)) {
    const double speed = to_three_digits(median(all.at(kind)) / standard_core_gflops);
    KindRating& rating = kinds.try_emplace(kind, KindRating{speed}).first->second;
    const double off = (speed / rating.speed) - 1;
    const int dissent = std::abs(off) > noise ? static_cast<int>(std::copysign(1, off)) : 0;
    if (dissent != 0 && dissent == rating.dissent) {
      rating = {speed};
    } else {
      rating.dissent = dissent;
    }
  }
}

const NodeRating* Ratings::find(const std::string& node, const std::string& kind) const {
  const auto found = nodes.find(node);
  return found != nodes.end() && found->second.kind == kind ? &found->second : nullptr;
}

std::map<std::string, double> Ratings::slow_nodes() const {
  const Readings all = by_kind(nodes);
  std::map<std::string, double> slow;
  for (const auto& [node, rating] : nodes) {
    const double usual = median(all.at(rating.kind));
    if (rating.gflops_per_core < slow_part * usual) slow[node] = usual;
  }
  return slow;
}

}  // namespace braid
