// Answers clients' requests.
#pragma once

#include "global/probing.hpp"
#include "global/service/waiters.hpp"
#include "global/usage/checkpoints.hpp"

namespace braid {

class Service {
 public:
  using StopHandler = std::function<void(ClientId, const StopSite&)>;

  Service(Reactor& reactor, RootState& root, Probing& probing, Checkpoints& checkpoints,
          StopHandler on_stop);

  Clients& clients() { return clients_; }
  Waiters& waiters() { return waiters_; }

 private:
  void handle(ClientId client, SubmitJob& request);
  void handle(ClientId client, const ListJobs& request);
  void handle(ClientId client, const ShowJob& request);
  void handle(ClientId client, const ListOutputs& request);
  void handle(ClientId client, const WaitForJobs& request);
  void handle(ClientId client, const CancelJobs& request);
  void handle(ClientId client, const ListClusters& request);
  void handle(ClientId client, const ListNodes& request);
  void handle(ClientId client, const ListShares& request);
  void handle(ClientId client, const ProbeNodes& request);
  void handle(ClientId client, const RecordHpl& request);
  void handle(ClientId client, const RefreshUsage& request);
  void handle(ClientId client, const StopSite& request);

  RootState& root_;
  Probing& probing_;
  Checkpoints& checkpoints_;
  StopHandler on_stop_;
  std::string owner_;
  Clients clients_;
  Waiters waiters_;
};

}  // namespace braid
