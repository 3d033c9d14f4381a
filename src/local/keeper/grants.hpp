// The steps of one attempt that hold a part of it, or wait for one. Each lasts as long as its call.
#pragma once

#include <poll.h>

#include <list>

#include "local/core/step_slots.hpp"

namespace braid {

class Grants {
 public:
  static constexpr std::size_t most = 10'000;

  Grants(const Launch& launch, int cores_per_task)
      : attempt_(launch.attempt), slots_(launch, cores_per_task) {}

  /// Answers the runner once there is room, in the order of asking.
  void add(Descriptor runner, StepRequest request);

  /// Answers a runner whose call is watched elsewhere. Its step keeps its part to the end.
  void grant_for_good(int runner, const StepRequest& request);

  /// Adds an entry for each step.
  void watch(std::vector<pollfd>& events) const;

  /// Ends the grants whose runners have gone. `events` are those that `watch` added.
  void release(std::span<const pollfd> events);

 private:
  struct Holder {
    Descriptor runner;
    StepRequest request;
    std::vector<Berth> berths;  ///< Empty while it waits.
  };

  /// Empty if there is no room now.
  std::vector<Berth> try_grant(int runner, const StepRequest& request);

  AttemptId attempt_;
  StepSlots slots_;
  std::list<Holder> holders_;
  std::size_t waiting_ = 0;
  int steps_ = 0;
};

}  // namespace braid
