// What the parts of the root share: the core, the store, and the orders that wait for a commit.
#pragma once

#include "common/site/run_directory.hpp"
#include "global/store/store.hpp"

namespace braid {

struct RootState {
  /// Loads the queue and the ledger from the store.
  RootState(RunDirectory run_directory, Store& opened, const Site& site, Layout layout,
            std::vector<RankReport> reports, Time now);

  /// Writes the core's records to the store and queues its orders. Call it after every change to
  /// the core, so that the two always agree.
  void settle();

  void order_all(const RootOrder& order);
  std::vector<ShareView> share_views(Time now);

  RunDirectory directory;
  Store& store;
  std::vector<RankReport> ranks;
  Scheduler scheduler;
  std::vector<std::pair<std::size_t, RootOrder>> outbox;

  // News for the clients that wait, which the service takes each turn.
  bool tasks_ended = false;
  std::vector<JobEnded> jobs_ended;
};

}  // namespace braid
