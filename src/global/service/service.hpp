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
  // Anyone may ask these, which are answered at once.
  ClientReply answer(const Caller& caller, SubmitJob& request);
  ClientReply answer(const Caller& caller, TryJob& request);
  WhyView answer(const Caller& caller, const ExplainJob& request);
  std::vector<JobView> answer(const Caller& caller, const ListJobs& request);
  ShownJob answer(const Caller& caller, const ShowJob& request);
  std::vector<OutputFile> answer(const Caller& caller, const ListOutputs& request);
  [[nodiscard]] TaskCount answer(const Caller& caller, const CountTasks& request) const;
  Done answer(const Caller& caller, const CancelJobs& request);
  Done answer(const Caller& caller, const HoldJobs& request);
  Done answer(const Caller& caller, const RequeueJobs& request);
  JobSpec answer(const Caller& caller, const GetSpec& request);
  Done answer(const Caller& caller, UpdateJob& request);
  std::vector<ClusterView> answer(const Caller& caller, const ListClusters& request);
  std::vector<NodeView> answer(const Caller& caller, const ListNodes& request);
  [[nodiscard]] std::vector<ShareView> answer(const Caller& caller,
                                              const ListShares& request) const;
  [[nodiscard]] std::vector<Closure> answer(const Caller& caller, const ListWindows& request) const;

  // And these, which are answered when their work is done.
  void begin(ClientId client, const Caller& caller, const WaitForJobs& request);
  void begin(ClientId client, const Caller& caller, const RefreshUsage& request);
  void begin(ClientId client, const Caller& caller, const FetchUsage& request);

  // What takes no caller is for operators alone.
  Done answer(const Reload& request);
  Closed answer(const CloseNodes& request);
  Done answer(const ResumeNodes& request);
  Done answer(const AbandonNodes& request);
  Done answer(const CancelWindow& request);
  std::vector<ProbeView> answer(const RecordHpl& request);
  void begin(ClientId client, const ProbeNodes& request);
  void begin(ClientId client, const BackUp& request);
  void begin(ClientId client, const StopSite& request);

  template <class Request>
  void handle(ClientId client, const Caller& caller, const std::string& token, Request& request);

  /// Replies with what `make` gives, unless a request with this token has been carried out.
  template <class Request, class Make>
  void reply_once(ClientId client, const std::string& token, Make make);

  RootState& root_;
  Probing& probing_;
  Checkpoints& checkpoints_;
  StopHandler on_stop_;
  KnownUsers users_;
  Clients clients_;
  Waiters waiters_;
  Surveys surveys_{root_.scheduler.layout(), root_.store};
};

}  // namespace braid
