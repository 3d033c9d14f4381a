// Chooses the cluster where a job should finish first.
#pragma once

#include <span>

#include "global/core/outlook.hpp"

namespace braid {

/// A cluster that the job may use.
struct Candidate {
  std::size_t cluster = 0;
  const Outlook* outlook = nullptr;
  double work_ahead = 0;  ///< Core-seconds that jobs earlier in this pass are waiting for there.
};

struct Route {
  enum class Kind : std::uint8_t {
    Start,            ///< On `node`, now.
    WaitForFaster,    ///< It could start now elsewhere, but would finish later.
    WaitForRoom,      ///< `node` is the first that will have room.
    WaitForHeadroom,  ///< Its account is at its maximum.
    Nowhere,          ///< No node is large enough.
  };

  Kind kind = Kind::Nowhere;
  std::size_t cluster = 0;
  const NodeOffer* node = nullptr;
};

/// The speed of the fastest node that could ever hold the request; zero if none could.
double reference_speed(std::span<const Candidate> candidates, const Request& request);

/// Routes the first of `alike` waiting jobs. They wait for a faster cluster only if all of them
/// would finish sooner there, so a backlog never leaves a slow cluster idle.
Route route(std::span<const Candidate> candidates, const Demand& demand, std::int64_t alike,
            const Resources& headroom, Time now);

/// The core-seconds that `count` such jobs take on `node`; infinite if they have no limit.
double work_on(const NodeOffer& node, const Demand& demand, std::int64_t count);

}  // namespace braid
