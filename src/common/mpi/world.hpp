// The MPI world: how its ranks find their places. Its collectives run only at start-up.
#pragma once

#include <functional>
#include <memory>

#include "common/mpi/link.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// What the root tells every rank.
struct Plan {
  Layout layout;
  std::string site_id;  ///< Names the keepers' sockets, so that a new world finds them again.
  bool one_machine = false;
};

/// A rank's place in the layout.
struct Seat {
  std::size_t cluster = 0;
  std::size_t node = 0;
};

class World {
 public:
  World();
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] bool is_root() const;

  /// Gives the root every rank's report. Other ranks get none.
  std::vector<RankReport> gather(const Hardware& hardware);

  /// Gives every rank the root's plan. With none from the root, the world is to end.
  std::optional<Plan> share(std::optional<Plan> plan, const std::vector<RankReport>& ranks);

  [[nodiscard]] Seat seat(const Plan& plan) const;

  /// Splits the world into one communicator for each cluster and one for the root and the leaders.
  std::unique_ptr<Link> split(const Plan& plan, Reactor& reactor);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace braid
