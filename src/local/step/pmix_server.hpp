// The PMIx server through which a step's tasks on this node find the others.
#pragma once

#include <deque>
#include <set>

#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "common/protocol/steps.hpp"

namespace braid {

/// The library allows one in a process. All its members run on the reactor's thread.
class PmixServer {
 public:
  using Reporter = std::function<void(const StepReport&)>;

  PmixServer(Reactor& reactor, const StepLaunch& launch, Reporter report);
  ~PmixServer();
  PmixServer(const PmixServer&) = delete;
  PmixServer& operator=(const PmixServer&) = delete;

  /// Expects the task, and tells it where the server is.
  void admit(int task, Environment& environment) const;

  [[nodiscard]] bool has_finalized(int task) const { return finalized_.contains(task); }

  void obey(const Fence& whole);
  void obey(const Fetch& request) const;
  void obey(const Fetched& answer);

 private:
  friend struct PmixCallbacks;

  /// Hands data to the library, which has asked for it.
  using Delivery = std::function<void(int status, const std::string& data)>;

  void register_step() const;

  Reactor& reactor_;
  const StepLaunch& launch_;
  Reporter report_;
  std::string folder_;
  Timer after_fence_;
  bool joined_ = false;
  std::set<int> finalized_;
  std::map<std::vector<int>, std::deque<Delivery>> fences_;
  std::multimap<int, Delivery> fetches_;
};

}  // namespace braid
