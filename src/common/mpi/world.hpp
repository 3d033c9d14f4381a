// The MPI world: how its ranks find their places. Its collectives run only at start-up.
#pragma once

#include <functional>
#include <memory>

#include "common/mpi/link.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// What a rank is to the calls that pass through it.
struct Post {
  std::string station;
  std::string host;
  bool runs_jobs = false;
  bool is_absent = false;  ///< If so, it is past the world's last rank.
};

/// What the root tells every rank.
struct Plan {
  Layout layout;
  std::string site_id;  ///< Names the keepers' sockets, so that a new world finds them again.
  std::string door;     ///< The socket at which each host takes commands.
  int epoch = 0;
  std::vector<Post> posts;  ///< By rank.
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

  [[nodiscard]] int rank() const;
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// Gives the root every rank's report. Other ranks get none. Fails if one is of another version.
  std::vector<RankReport> gather(const Hardware& hardware);

  /// For the root, after `gather`: the ranks that must go for the rest to reach each other, each
  /// with a reason that names a pair.
  [[nodiscard]] std::vector<std::pair<int, std::string>> unreachable_ranks(
      const std::vector<RankReport>& ranks) const;

  /// Gives every rank the root's plan. With none from the root, the world is to end.
  std::optional<Plan> share(std::optional<Plan> plan, const std::vector<RankReport>& ranks);

  /// Nothing for the root and for a login host.
  [[nodiscard]] std::optional<Seat> seat(const Plan& plan) const;

  /// Splits the world into one communicator for each cluster and one for the root and the leaders.
  std::unique_ptr<Link> split(const Plan& plan, Reactor& reactor);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace braid
