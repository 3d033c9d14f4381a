// What the root shows, as text for people and as JSON.
#pragma once

#include "common/protocol/client.hpp"

namespace braid {

std::string as_table(const std::vector<JobView>& jobs);
std::string as_table(const std::vector<ClusterView>& clusters);
std::string as_table(const std::vector<NodeView>& nodes);
std::string as_table(const std::vector<ShareView>& shares);
std::string as_brief_table(const std::vector<ShareView>& shares);
std::string as_table(const std::vector<ProbeView>& probes);
std::string as_table(const std::vector<Closure>& windows);
std::string as_table(const ShownJob& job);
std::string as_table(const WhyView& why);

template <class View>
std::string as_json(const std::vector<View>& views);
std::string as_json(const ShownJob& job);
std::string as_json(const WhyView& why);

template <class Shown>
std::string render(const Shown& shown, bool json) {
  return json ? as_json(shown) : as_table(shown);
}

/// "job 12 is FAILED: exit code 3".
std::string verdict_on(const JobView& job);

}  // namespace braid
