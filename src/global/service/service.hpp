// Answers clients' requests.
#pragma once

#include "global/probing.hpp"
#include "global/service/surveys.hpp"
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
  // Each of these is answered at once.
  ClientReply answer(SubmitJob& request);
  ClientReply answer(TryJob& request);
  WhyView answer(const ExplainJob& request);
  std::vector<JobView> answer(const ListJobs& request);
  ShownJob answer(const ShowJob& request);
  std::vector<OutputFile> answer(const ListOutputs& request);
  [[nodiscard]] TaskCount answer(const CountTasks& request) const;
  Done answer(const CancelJobs& request);
  Done answer(const HoldJobs& request);
  Done answer(const RequeueJobs& request);
  JobSpec answer(const GetSpec& request);
  Done answer(UpdateJob& request);
  std::vector<ClusterView> answer(const ListClusters& request);
  std::vector<NodeView> answer(const ListNodes& request);
  [[nodiscard]] std::vector<ShareView> answer(const ListShares& request) const;
  Done answer(const Reload& request);
  Closed answer(const CloseNodes& request);
  Done answer(const ResumeNodes& request);
  [[nodiscard]] std::vector<Closure> answer(const ListWindows& request) const;
  Done answer(const AbandonNodes& request);
  Done answer(const CancelWindow& request);
  std::vector<ProbeView> answer(const RecordHpl& request);

  // These are answered when their work is done.
  void begin(ClientId client, const WaitForJobs& request);
  void begin(ClientId client, const ProbeNodes& request);
  void begin(ClientId client, const RefreshUsage& request);
  void begin(ClientId client, const BackUp& request);
  void begin(ClientId client, const StopSite& request);

  template <class Request>
  void handle(ClientId client, const std::string& token, Request& request);

  RootState& root_;
  Probing& probing_;
  Checkpoints& checkpoints_;
  StopHandler on_stop_;
  std::string owner_;
  Clients clients_;
  Waiters waiters_;
  Surveys surveys_{root_.scheduler.layout(), root_.store};
};

}  // namespace braid
