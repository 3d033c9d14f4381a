#include "analysis/report/timeline.hpp"

#include "common/base/text.hpp"

namespace braid {
namespace {

std::size_t weight_of(const JobRow& job) { return 13 + std::ranges::count(job.nodes, ','); }

/// Texts that many jobs share are sent once.
class Dictionary {
 public:
  std::size_t operator()(const std::string& text) {
    constexpr std::size_t longest = 40;
    const auto [found, is_new] = positions_.try_emplace(text.substr(0, longest), texts.size());
    if (is_new) texts.push_back(found->first);
    return found->second;
  }

  std::vector<std::string> texts;

 private:
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

void Timeline::add(const Source& source) {
  source.each<SampleRow>(
      [&](const SampleRow& row) {
        std::int64_t& cores = cores_[{row.cluster, row.node}];
        cores = std::max(cores, row.cores);
      },
      {"node", "cluster", "cores"});
}

void Timeline::add(const JobRow& job, double end) {
  if (job.start >= span_.to || end < span_.from) return;
  ++seen_;
  const double area =
      static_cast<double>(job.cores) * (std::min(end, span_.to) - std::max(job.start, span_.from));
  if (area <= dropped_ || weight_of(job) > budget_) return;
  kept_.emplace(area, job)->second.end = end;
  for (weight_ += weight_of(job); weight_ > budget_; kept_.erase(kept_.begin())) {
    weight_ -= weight_of(kept_.begin()->second);
    dropped_ = kept_.begin()->first;
  }
}

Json Timeline::json() const {
  // Idle nodes get lanes only on a small site. A policy that names no nodes has one for each
  // cluster.
  constexpr std::size_t small_site = 512;
  const bool names_nodes = kept_.empty() || !kept_.begin()->second.nodes.empty();
  const auto in_order = [](const LaneName& a, const LaneName& b) {
    return std::forward_as_tuple(a.first, a.second.size(), a.second) <
           std::forward_as_tuple(b.first, b.second.size(), b.second);
  };
  std::map<LaneName, std::int64_t, decltype(in_order)> lanes;  // so that n2 comes before n10
  for (const auto& [name, cores] : cores_) {
    if (!names_nodes) lanes[{name.first, ""}] += cores;
    if (names_nodes && cores_.size() <= small_site) lanes[name] = cores;
  }
  for (const auto& [area, job] : kept_) {
    for (const std::string& node : split(job.nodes, ',')) {
      const auto known = cores_.find({job.cluster, node});
      lanes.try_emplace({job.cluster, node}, known == cores_.end() ? job.cores : known->second);
    }
  }

  Dictionary dictionary;
  Json lane_list = Json::array();
  for (auto& [name, cores] : lanes) {
    lane_list.push_back({dictionary(name.first), dictionary(name.second), cores});
    cores = std::ssize(lane_list) - 1;  // from here on, the lane's position
  }
  const double steps = span_.to - span_.from < 86400 ? 1000 : 1;
  Json jobs = Json::array();
  double shown = 0;
  for (const auto& [area, job] : kept_) {
    Json places = Json::array();
    for (const std::string& node : split(job.nodes, ','))
      places.push_back(lanes.at({job.cluster, node}));
    jobs.push_back({job.id, job.array_task, rounded(job.start - span_.from, steps),
                    rounded(job.end - span_.from, steps), job.cores, dictionary(job.name),
                    dictionary(job.user), dictionary(job.account), dictionary(job.state),
                    std::move(places)});
    shown += area;
  }
  return {{"texts", dictionary.texts},
          {"lanes", std::move(lane_list)},
          {"jobs", std::move(jobs)},
          {"of", seen_},
          {"core_seconds", shown}};
}

}  // namespace braid
