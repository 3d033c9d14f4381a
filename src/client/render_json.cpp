#include "client/render.hpp"
#include "common/protocol/json.hpp"

namespace braid {

template <class View>
std::string as_json(const std::vector<View>& views) {
  return json_rows(views);
}

template std::string as_json(const std::vector<JobView>&);
template std::string as_json(const std::vector<ClusterView>&);
template std::string as_json(const std::vector<NodeView>&);
template std::string as_json(const std::vector<ShareView>&);
template std::string as_json(const std::vector<ProbeView>&);
template std::string as_json(const std::vector<Closure>&);

std::string as_json(const WhyView& why) { return json_text(json_of(why)) + "\n"; }

std::string as_json(const ShownJob& job) {
  Json object = json_of(job.view);
  object.update(json_of(job.detail));
  return json_text(object) + "\n";
}

}  // namespace braid
