#include "common/mpi/world.hpp"

#include <unistd.h>

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <future>
#include <set>
#include <thread>

#include "common/base/text.hpp"
#include "common/mpi/reachability.hpp"
#include "common/os/process.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/serialization.hpp"
#include "common/site/mpi_environment.hpp"
#include "common/trust/digest.hpp"

namespace braid {

/// What the root broadcasts.
struct Briefing {
  std::optional<Plan> plan;
  std::vector<RankAddress> addresses;
};

struct Beacons {
  std::vector<Beacon> by_rank;
};

struct Unreached {
  std::vector<std::size_t> ranks;
};

namespace {

constexpr const char* tcp_interfaces = "OMPI_MCA_btl_tcp_if_include";

bool all_ranks_are_here() {
  return variable("OMPI_COMM_WORLD_LOCAL_SIZE") == variable("OMPI_COMM_WORLD_SIZE");
}

/// In the environment, or in one of Open MPI's files. It refuses to have both kinds of list.
bool site_chooses_interfaces() {
  const std::string settings =
      capture({{"/bin/sh", "-c", "ompi_info --parsable --param btl tcp"}, Environment::current()},
              std::chrono::seconds{10})
          .output;
  return std::ranges::any_of(split(settings, '\n'), [](const std::string& line) {
    return line.find("clude:source:") != std::string::npos && !line.ends_with("default");
  });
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
  const std::string proven = all_ranks_are_here() ? "" : launcher_interfaces();
  if (!proven.empty() && !site_chooses_interfaces()) prefer(tcp_interfaces, proven);
  return all_ranks_are_here();
}

/// The launcher hands it to every rank: `braid up`'s, or the secret that Open MPI 4 makes for each
/// world. Ranks on one machine speak through memory that only their user can reach, and need none.
std::string world_key(bool one_machine) {
  const auto given = variable(world_key_variable);
  const auto launchers = variable("OMPI_MCA_orte_precondition_transports");
  ::unsetenv(world_key_variable);
  if (one_machine) return {};
  if (!given && !launchers)
    fail("the ranks need a secret; add -x {}=$(uuidgen) to mpirun, or use braid up",
         world_key_variable);
  return digest_of(
      {given.value_or(""), launchers.value_or(""), variable("PMIX_NAMESPACE").value_or("")});
}

/// The messages that form the world. Until every pair of hosts is known to connect, a rank speaks
/// to the root alone, and speaks first. A collective would pass messages between any two, and could
/// hang.
struct Assembly {
  static constexpr int line = -1;

  void send(int rank, std::string_view bytes) const {
    world.send(rank, 0, bytes.data(), static_cast<int>(bytes.size()));
  }

  [[nodiscard]] std::string receive(int rank) const {
    std::string bytes(world.probe(rank, 0).count<char>().value_or(0), '\0');
    world.recv(rank, 0, bytes.data(), static_cast<int>(bytes.size()));
    return bytes;
  }

  template <class Value>
  Value open(int rank) {
    const auto bytes = seals.open(rank, line, receive(rank));
    if (!bytes) {
      fail("rank {} does not have this world's secret; if {} is set, pass it on with mpirun -x",
           rank, world_key_variable);
    }
    return decode<Value>(*bytes);
  }

  template <class Value>
  std::vector<Value> to_root(const Value& own) {
    if (world.rank() != 0) {
      send(0, seals.seal(0, line, encode(own)));
      return {};
    }
    std::vector<Value> all{own};
    for (int rank = 1; rank < world.size(); ++rank) all.push_back(open<Value>(rank));
    return all;
  }

  template <class Value>
  void from_root(Value& value) {
    if (world.rank() != 0) {
      value = open<Value>(0);
      return;
    }
    const std::string bytes = encode(value);
    for (int rank = 1; rank < world.size(); ++rank) send(rank, seals.seal(rank, line, bytes));
  }

  /// This is plain text, which every version reads alike.
  void compare_versions() const {
    const std::string own = rank_dialect() + " ";
    if (world.rank() != 0) send(0, own + host_name());
    for (int rank = 1; world.rank() == 0 && rank < world.size(); ++rank) {
      if (const std::string theirs = receive(rank); !theirs.starts_with(own)) {
        fail("host {} has another version of Braid; install the same one on every host",
             split(theirs, ' ').back());
      }
    }
  }

  boost::mpi::communicator world;
  Seals seals;
};

/// Each rank tries those that follow it: on most sites, all the others.
std::vector<Unreached> try_connections(Assembly& assembly) {
  const boost::mpi::communicator& world = assembly.world;
  constexpr int most_tried = 512;
  const auto [listener, own] = light_beacon(variable(tcp_interfaces).value_or(""));
  Beacons all{assembly.to_root(own)};
  assembly.from_root(all);

  auto& beacons = all.by_rank;
  std::ranges::rotate(beacons, beacons.begin() + world.rank());
  beacons.resize(std::min(world.size(), most_tried + 1));
  Unreached unreached{unreachable(beacons, own)};
  for (std::size_t& rank : unreached.ranks) rank = (rank + world.rank()) % world.size();

  auto everyone = assembly.to_root(unreached);
  assembly.from_root(unreached);  // only now may the beacons go out
  return everyone;
}

/// Ends the root, and with it the world, unless it is destroyed in time. Open MPI waits for ever on
/// a connection that it cannot make.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::seconds patience)
      : thread_([patience, called_off = call_off_.get_future()] {
          if (called_off.wait_for(patience) == std::future_status::ready) return;
          fmt::print(stderr,
                     "braidd: Open MPI did not connect the hosts in {} s, and its messages in the "
                     "log name those that it tried; give it a network that they all share, as in "
                     "export {}=eth0\n",
                     patience.count(), tcp_interfaces);
          std::_Exit(1);
        }) {}
  ~Watchdog() { call_off_.set_value(); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  std::promise<void> call_off_;
  std::jthread thread_;
};

std::optional<Watchdog> watchdog_for(const boost::mpi::communicator& world, bool one_machine) {
  if (one_machine || world.rank() != 0) return std::nullopt;
  return std::optional<Watchdog>(std::in_place, std::chrono::seconds{30 + (world.size() / 10)});
}

std::vector<Post> posts_of(const Layout& layout, const std::vector<RankReport>& ranks) {
  std::vector<Post> posts;
  std::map<std::string, int> seen;
  posts.reserve(ranks.size());
  for (const RankReport& rank : ranks)
    posts.push_back({.host = rank.host, .is_absent = rank.absence.has_value()});
  for (const ClusterLayout& cluster : layout) {
    for (const NodeLayout& node : cluster.nodes)
      posts[node.rank] = {node_station(node.name), node.host, true, node.absence.has_value()};
  }
  posts.front().station = root_station;
  for (Post& post : posts) {
    if (post.station.empty())
      post.station = fmt::format("login {} on {}", ++seen[post.host], post.host);
  }
  return posts;
}

}  // namespace

struct World::Parts {
  bool one_machine = choose_transport();
  std::string key = world_key(one_machine);
  boost::mpi::environment environment{boost::mpi::threading::funneled, false};
  boost::mpi::communicator world;
  Assembly assembly{world, Seals(key, world.rank())};
  Doorbell doorbell = Doorbell::open(one_machine);
  std::vector<RankAddress> addresses;
  std::vector<Unreached> unreached;
};

World::World() : parts_(std::make_unique<Parts>()) {}

World::~World() {
  // Finalizing waits for every rank. After a failure they are not coming: just exit, and mpirun
  // ends them.
  if (std::uncaught_exceptions() > 0) std::ignore = parts_.release();
}

int World::rank() const { return parts_->world.rank(); }

std::vector<RankReport> World::gather(const Hardware& hardware) {
  const RankReport own{host_name(), ::getpid(), parts_->doorbell.port, hardware};
  const auto watchdog = watchdog_for(parts_->world, parts_->one_machine);
  parts_->assembly.compare_versions();
  if (!parts_->one_machine) parts_->unreached = try_connections(parts_->assembly);
  return parts_->assembly.to_root(own);
}

std::vector<std::pair<int, std::string>> World::unreachable_ranks(
    const std::vector<RankReport>& ranks) const {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t from = 0; from < parts_->unreached.size(); ++from) {
    for (const std::size_t to : parts_->unreached[from].ranks) pairs.emplace_back(from, to);
  }
  std::vector<std::pair<int, std::string>> outcasts;
  while (!pairs.empty()) {
    std::map<std::size_t, int> failures;
    for (const auto& [from, to] : pairs) {
      for (const std::size_t rank : {from, to})
        failures[rank] += ranks[rank].host == ranks.front().host ? 0 : 1;
    }
    const std::size_t worst = std::ranges::max_element(failures, {}, [](const auto& each) {
                                return std::pair(each.second, each.first);
                              })->first;
    const auto involves_it = [&](const auto& pair) {
      return ranks[pair.first].host == ranks[worst].host ||
             ranks[pair.second].host == ranks[worst].host;
    };
    const auto [from, to] = *std::ranges::find_if(pairs, involves_it);
    const bool mutual = std::ranges::count(pairs, std::pair(to, from)) > 0;
    outcasts.emplace_back(
        worst, fmt::format("host {} cannot reach host {}{}; all hosts of a site must be able to "
                           "open TCP connections to each other",
                           ranks[from].host, ranks[to].host, mutual ? ", nor the other way" : ""));
    std::erase_if(pairs, involves_it);
  }
  return outcasts;
}

std::optional<Plan> World::share(std::optional<Plan> plan, const std::vector<RankReport>& ranks) {
  Briefing briefing{std::move(plan)};
  if (briefing.plan) {
    briefing.plan->posts = posts_of(briefing.plan->layout, ranks);
    briefing.plan->one_machine = parts_->one_machine;
  }
  for (const auto& rank : ranks) {
    briefing.addresses.push_back({parts_->one_machine ? "127.0.0.1" : rank.host, rank.doorbell_port,
                                  static_cast<int>(briefing.addresses.size())});
  }
  parts_->assembly.from_root(briefing);
  parts_->addresses = std::move(briefing.addresses);
  return std::move(briefing.plan);
}

std::optional<Seat> World::seat(const Plan& plan) const {
  for (std::size_t cluster = 0; cluster < plan.layout.size(); ++cluster) {
    const auto& nodes = plan.layout[cluster].nodes;
    const auto own = std::ranges::find(nodes, rank(), &NodeLayout::rank);
    if (own != nodes.end()) return Seat{cluster, static_cast<std::size_t>(own - nodes.begin())};
  }
  return std::nullopt;
}

std::unique_ptr<Link> World::split(const Plan& plan, Reactor& reactor) {
  const std::optional<Seat> own = seat(plan);
  const auto watchdog = watchdog_for(parts_->world, parts_->one_machine);
  const bool leads = own ? own->node == plan.layout[own->cluster].present().front() : is_root();
  const int colour = own ? static_cast<int>(own->cluster) + 1 : 0;
  const auto cluster = parts_->world.split(colour, own ? static_cast<int>(own->node) : 0);
  const auto leaders = parts_->world.split(leads ? 0 : 1, colour);

  auto link = std::make_unique<Link>(reactor, std::move(parts_->doorbell), parts_->assembly.seals);
  link->join(Circle::World, parts_->world, parts_->addresses);
  if (own) {
    std::vector<RankAddress> nodes;
    const ClusterLayout& home = plan.layout[own->cluster];
    for (const std::size_t node : home.present())
      nodes.push_back(parts_->addresses[home.nodes[node].rank]);
    link->join(Circle::Cluster, cluster, std::move(nodes));
  }
  if (leads) {
    std::vector<RankAddress> heads{parts_->addresses.front()};
    for (const auto& each : plan.layout) {
      if (const auto nodes = each.present(); !nodes.empty())
        heads.push_back(parts_->addresses[each.nodes[nodes.front()].rank]);
    }
    link->join(Circle::Leaders, leaders, std::move(heads));
  }
  return link;
}

}  // namespace braid
