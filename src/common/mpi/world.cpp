#include "common/mpi/world.hpp"

#include <unistd.h>

#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/collectives/gather.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>

#include "common/os/process.hpp"
#include "common/protocol/serialization.hpp"

namespace braid {

/// What the root broadcasts.
struct Briefing {
  std::optional<Plan> plan;
  std::vector<RankAddress> addresses;
};

namespace {

bool all_ranks_are_here() {
  return variable("OMPI_COMM_WORLD_LOCAL_SIZE") == variable("OMPI_COMM_WORLD_SIZE");
}

/// Tunes Open MPI for small control messages. A setting in the environment wins.
bool choose_transport() {
  const auto prefer = [](const char* name, const std::string& value) {
    ::setenv(name, value.c_str(), 0);
  };
  prefer("HWLOC_COMPONENTS", "-gl");
  prefer("OMPI_MCA_pml", "ob1");  // probing for faster fabrics takes ten times as long
  prefer("OMPI_MCA_btl", all_ranks_are_here() ? "self,vader" : "self,vader,tcp");
  prefer("OMPI_MCA_btl_vader_single_copy_mechanism", "none");
  const std::string frame_with_header = std::to_string(Link::frame_size + kibibyte);
  prefer("OMPI_MCA_btl_vader_eager_limit", frame_with_header);
  prefer("OMPI_MCA_btl_vader_max_send_size", frame_with_header);
  // Ranks may outnumber cores, and then a collective that does not yield takes seconds.
  prefer("OMPI_MCA_mpi_yield_when_idle", "1");
  return all_ranks_are_here();
}

}  // namespace

struct World::Parts {
  bool one_machine = choose_transport();
  boost::mpi::environment environment{boost::mpi::threading::funneled, false};
  boost::mpi::communicator world;
  Doorbell doorbell = Doorbell::open(one_machine);
  std::vector<RankAddress> addresses;
};

World::World() : parts_(std::make_unique<Parts>()) {}

World::~World() {
  // Finalizing waits for every rank. After a failure they are not coming: just exit, and mpirun
  // ends them.
  if (std::uncaught_exceptions() > 0) std::ignore = parts_.release();
}

bool World::is_root() const { return parts_->world.rank() == 0; }

std::vector<RankReport> World::gather(const Hardware& hardware) {
  const RankReport own{host_name(), ::getpid(), parts_->doorbell.port, hardware};
  std::vector<RankReport> ranks;
  boost::mpi::gather(parts_->world, own, ranks, 0);
  return ranks;
}

std::optional<Plan> World::share(std::optional<Plan> plan, const std::vector<RankReport>& ranks) {
  Briefing briefing{std::move(plan)};
  if (briefing.plan) briefing.plan->one_machine = parts_->one_machine;
  for (const auto& rank : ranks) {
    briefing.addresses.push_back(
        {parts_->one_machine ? "127.0.0.1" : rank.host, rank.doorbell_port});
  }
  boost::mpi::broadcast(parts_->world, briefing, 0);
  parts_->addresses = std::move(briefing.addresses);
  return std::move(briefing.plan);
}

Seat World::seat(const Plan& plan) const {
  for (std::size_t cluster = 0;; ++cluster) {
    const auto& nodes = plan.layout.at(cluster).nodes;
    const auto own = std::ranges::find(nodes, parts_->world.rank(), &NodeLayout::rank);
    if (own != nodes.end()) return {cluster, static_cast<std::size_t>(own - nodes.begin())};
  }
}

std::unique_ptr<Link> World::split(const Plan& plan, Reactor& reactor) {
  const Seat own = is_root() ? Seat{} : seat(plan);
  const int colour = is_root() ? 0 : static_cast<int>(own.cluster) + 1;
  const auto cluster = parts_->world.split(colour, static_cast<int>(own.node));
  const auto leaders = parts_->world.split(own.node == 0 ? 0 : 1, colour);

  auto link = std::make_unique<Link>(reactor, std::move(parts_->doorbell));
  if (!is_root()) {
    std::vector<RankAddress> nodes;
    for (const auto& node : plan.layout[own.cluster].nodes)
      nodes.push_back(parts_->addresses[node.rank]);
    link->join(Circle::Cluster, cluster, std::move(nodes));
  }
  if (own.node == 0) {
    std::vector<RankAddress> heads{parts_->addresses.front()};
    for (const auto& each : plan.layout)
      heads.push_back(parts_->addresses[each.nodes.front().rank]);
    link->join(Circle::Leaders, leaders, std::move(heads));
  }
  return link;
}

}  // namespace braid
