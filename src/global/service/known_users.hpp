// Who the users at the other ends of the root's sockets are.
#pragma once

#include <sys/types.h>

#include "global/core/rights.hpp"

namespace braid {

/// The operators' group, if the site names one. Fails unless this process is in it, as it must be
/// to give them usage.h5.
std::optional<gid_t> operators_of(const Site& site);

/// A look-up may go over the network, so each answer serves for a minute.
class KnownUsers {
 public:
  Caller caller(uid_t id, std::optional<gid_t> operators, Time now);

 private:
  struct Known {
    std::string name;
    std::vector<gid_t> groups;
    Time since;
  };

  std::map<uid_t, Known> known_;
};

}  // namespace braid
