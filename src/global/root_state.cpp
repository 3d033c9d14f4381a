#include "global/root_state.hpp"

namespace braid {

RootState::RootState(RunDirectory run_directory, Store& opened, const Site& site, Layout layout,
                     std::vector<RankReport> reports, Time now)
    : directory(std::move(run_directory)),
      store(opened),
      ranks(std::move(reports)),
      scheduler(std::move(layout), site.shares, store.epoch(), store.last_alive()) {
  ShareTree& shares = scheduler.shares();
  store.each_charge_since(now - site.shares.window, [&](const PastCharge& past) {
    shares.charge(shares.share_of(past.user, past.account), past.standard_cores, past.start,
                  past.end, now);
  });
  store.each_open_job([&](JobEntry entry) { scheduler.add(std::move(entry), now); });
  settle();
}

void RootState::settle() {
  Effects effects = scheduler.take_effects();
  for (const Record& record : effects.records) {
    store.apply(record);
    tasks_ended |= std::holds_alternative<AttemptEnded>(record) ||
                   std::holds_alternative<TasksCancelled>(record);
    if (const auto* ended = std::get_if<JobEnded>(&record)) jobs_ended.push_back(*ended);
  }
  std::ranges::move(effects.orders, std::back_inserter(outbox));
}

void RootState::order_all(const RootOrder& order) {
  for (std::size_t cluster = 0; cluster < scheduler.layout().size(); ++cluster) {
    outbox.emplace_back(cluster, order);
  }
}

std::vector<ShareView> RootState::share_views(Time now) {
  Resources site;
  for (const auto& cluster : scheduler.layout()) {
    for (const auto& node : cluster.nodes) site += node.capacity;
  }
  return scheduler.shares().views(site, now);
}

}  // namespace braid
