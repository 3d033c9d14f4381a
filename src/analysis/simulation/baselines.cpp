// The policies that Braid is measured against. They place jobs with the same offers, and know
// nothing of shares.
//
// fcfs starts jobs in order of arrival. easy also starts any later job that cannot delay the first.
// power binds a job as it arrives to the cluster with the most idle standard cores, and runs easy
// on each cluster.
#include <algorithm>
#include <deque>

#include "analysis/simulation/replay.hpp"

namespace braid {
namespace {

class Baselines : public Dispatcher {
 public:
  Baselines(Baseline baseline, const Scenario& scenario, Schedule& schedule)
      : baseline_(baseline),
        arrivals_(scenario.arrivals),
        schedule_(schedule),
        queues_(baseline == Baseline::Power ? scenario.layout.size() : 1) {
    for (const ClusterLayout& cluster : scenario.layout) {
      offers_.push_back(idle_offer(cluster, *cluster.declared_speed));
    }
  }

  [[nodiscard]] Time next_event() const override {
    return running_.empty() ? never : running_.begin()->first;
  }

  void move_to(Time time) override {
    for (now_ = time; next_event() <= now_; running_.erase(running_.begin())) {
      const std::size_t arrival = running_.begin()->second;
      offers_[schedule_[arrival].cluster].release({demand_of(arrival).job});
    }
  }

  void submit(std::size_t arrival) override {
    std::span prospects = arrivals_[arrival].prospects;
    if (baseline_ == Baseline::Power) {
      const auto idle_power = [&](const Prospect& each) {
        return static_cast<double>(offers_[each.cluster].free_cores()) * each.speed;
      };
      prospects = {std::ranges::max_element(prospects, {}, idle_power), 1};
    }
    queues_[baseline_ == Baseline::Power ? prospects.front().cluster : 0].push_back(
        {arrival, arrivals_[arrival].job.request.cores(), prospects});
  }

  void decide() override {
    for (auto& queue : queues_) {
      while (!queue.empty() && try_start(queue.front())) queue.pop_front();
      if (baseline_ == Baseline::Fcfs || queue.size() < 2) continue;
      Offer& reserved = offers_[soonest_cluster(queue.front())];
      reserved.reserve({demand_of(queue.front().arrival)});
      queue.erase(std::remove_if(queue.begin() + 1, queue.end(),
                                 [&](const Waiting& each) { return try_start(each); }),
                  queue.end());
      reserved.reserve({});
    }
  }

 private:
  struct Waiting {
    std::size_t arrival = 0;
    std::int64_t cores = 0;
    std::span<const Prospect> prospects;
  };

  [[nodiscard]] Demand demand_of(std::size_t arrival) const {
    return {JobId{static_cast<std::int64_t>(arrival) + 1}, arrivals_[arrival].job.request,
            arrivals_[arrival].prospects.front().speed};
  }

  [[nodiscard]] std::size_t soonest_cluster(const Waiting& job) const {
    const auto start_on = [&](const Prospect& each) {
      return offers_[each.cluster].soonest(demand_of(job.arrival), now_, Heeding::Closures)->start;
    };
    return std::ranges::min_element(job.prospects, {}, start_on)->cluster;
  }

  bool try_start(const Waiting& job) {
    for (const auto& [cluster, speed] : job.prospects) {
      if (job.cores > offers_[cluster].free_cores()) continue;
      const Demand demand = demand_of(job.arrival);
      auto fit = offers_[cluster].fit(demand, now_);
      if (!fit) continue;
      const Time limit = end_of(now_, limit_at(speed, demand));
      const Time end =
          std::min(limit, now_ + from_seconds(arrivals_[job.arrival].job.work / speed));
      schedule_[job.arrival] = {now_, end, total_of(fit->nodes).cores, cluster};
      offers_[cluster].book({{demand.job}, now_, limit, std::move(fit->nodes)});
      running_.emplace(end, job.arrival);
      return true;
    }
    return false;
  }

  Baseline baseline_;
  const std::vector<Arrival>& arrivals_;
  Schedule& schedule_;
  std::vector<Offer> offers_;
  std::vector<std::deque<Waiting>> queues_;
  std::multimap<Time, std::size_t> running_;
  Time now_;
};

}  // namespace

std::unique_ptr<Dispatcher> baseline_dispatcher(Baseline baseline, const Scenario& scenario,
                                                Schedule& schedule) {
  return std::make_unique<Baselines>(baseline, scenario, schedule);
}

}  // namespace braid
