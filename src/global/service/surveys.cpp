#include "global/service/surveys.hpp"

#include "common/trust/digest.hpp"
#include "global/core/node_filter.hpp"

namespace braid {

/// A survey lists only the clusters that are blind, so it says nothing of one that is new since.
std::string Surveys::place_of(const JobSpec& spec, const std::string& user) const {
  std::vector<std::string_view> parts{user, spec.origin, spec.directory};
  for (const ClusterLayout& cluster : layout_) parts.emplace_back(cluster.name);
  return digest_of(parts);
}

void Surveys::complete(Visibility& visibility, const std::string& place) {
  if (const auto last = store_.last_survey(place)) {
    for (const std::string& cluster : std::exchange(visibility.unanswered, {})) {
      for (const auto list :
           {&Visibility::missing, &Visibility::namesakes, &Visibility::unanswered}) {
        if (std::ranges::count(*last.*list, cluster) > 0) (visibility.*list).push_back(cluster);
      }
    }
  }
  store_.save_survey(place, visibility);
}

std::optional<Unsurveyed> Surveys::settle(JobSpec& spec, const std::string& user, bool surveyed,
                                          Time now) {
  if (spec.staging) return std::nullopt;
  if (std::chrono::abs(now - known_since_) > std::chrono::minutes{1}) {
    known_.clear();
    known_since_ = now;
  }
  const std::string place = place_of(spec, user);
  if (surveyed) {
    complete(spec.visibility, place);
    if (spec.visibility.unanswered.empty()) known_[place] = spec.visibility;
    return std::nullopt;
  }
  if (const auto found = known_.find(place); found != known_.end()) {
    spec.visibility = found->second;
    // A job is refused only on a fresh look, since its user may just have mended the cause.
    if (!shape_of(layout_, spec).clusters.empty()) return std::nullopt;
  }

  const auto is_elsewhere = [&](const NodeLayout& node) { return node.host != spec.origin; };
  Unsurveyed survey;
  bool any_elsewhere = false;
  for (const ClusterLayout& cluster : layout_) {
    auto elsewhere = std::ranges::find_if(
        cluster.nodes, [&](const NodeLayout& node) { return is_elsewhere(node) && !node.absence; });
    if (elsewhere == cluster.nodes.end() && cluster.present().empty())
      elsewhere = std::ranges::find_if(cluster.nodes, is_elsewhere);
    any_elsewhere |= elsewhere != cluster.nodes.end();
    survey.lookouts.push_back(
        {cluster.name, elsewhere == cluster.nodes.end() ? "" : elsewhere->name});
  }
  return any_elsewhere ? std::optional(std::move(survey)) : std::nullopt;
}

}  // namespace braid
