// The clients that wait for jobs to end.
//
// A wait for all of a user's jobs also reports those that failed before it began, unless an earlier
// wait did. Otherwise its answer would depend on how quickly a job failed.
#pragma once

#include "global/service/clients.hpp"
#include "global/service/job_views.hpp"

namespace braid {

class Waiters {
 public:
  Waiters(RootState& root, Clients& clients)
      : root_(root), clients_(clients), unreported_(root.store.unreported()) {}

  void add(ClientId client, const Caller& caller, const WaitForJobs& request);
  void forget(ClientId client) { waits_.erase(client); }

  /// Answers the clients whose jobs have all ended.
  void wake();

 private:
  struct Wait {
    Caller caller;
    bool for_all = false;
    std::set<JobId> failed;  ///< For a wait for all.
    JobId witness{};         ///< Likewise: one of the user's that was last seen in the queue.
    std::vector<std::pair<JobId, std::optional<TaskSet>>> selections;
    std::size_t ended = 0;  ///< How many selections, from the first on, have ended.
  };

  [[nodiscard]] bool is_over(Wait& wait) const;
  std::vector<JobView> report(const Wait& wait);

  RootState& root_;
  Clients& clients_;
  std::map<ClientId, Wait> waits_;
  std::map<std::string, std::set<JobId>> unreported_;  ///< By user.
  bool has_new_ = false;
};

}  // namespace braid
