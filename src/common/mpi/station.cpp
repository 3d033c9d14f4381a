#include "common/mpi/station.hpp"

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {
namespace {

bool takes_only_calls(const Post& post) { return !post.runs_jobs && !post.is_absent; }

/// The host's own service starts it, as root, and gives it this connection.
Descriptor start_shared_keeper(const std::string& name) {
  Descriptor keeper = connect_to(shared_socket("keepers"));
  if (!keeper || !send_frame(keeper.get(), name) || !receive_frame(keeper.get())) {
    fail(
        "host {} gave this shared site no keeper; run systemctl enable --now braid-keeper.socket "
        "there, and see its journal",
        host_name());
  }
  return keeper;
}

/// It is handed a socket that already listens.
Descriptor start_own_keeper(const std::string& name, const std::string& station) {
  Descriptor listener = listen_on(name);
  Descriptor connection = connect_to(name);
  spawn({.arguments = {installed("libexec/braid/braid-keeper"), station, name},
         .environment = helper_environment(),
         .descriptors = {-1, -1, -1, listener.get()},
         .new_session = true});
  listener = {};
  receive_frame(connection.get());
  return connection;
}

/// A keeper first says its dialect.
Descriptor reach_keeper(const Plan& plan, const std::string& station) {
  const bool is_shared = is_shared_socket(plan.door);
  std::string name = socket_name("braid-keeper-" + plan.site_id, station);
  if (is_shared) name = shared_socket(name);
  if (Descriptor kept = connect_to(name)) {
    const auto dialect = receive_frame(kept.get());
    if (dialect && dialects_agree(*dialect, keeper_dialect())) return kept;
    if (dialect)
      fail(
          "{} still has jobs of a version of Braid that this one cannot adopt; run that version "
          "until they end",
          station);
  }
  return is_shared ? start_shared_keeper(name) : start_own_keeper(name, station);
}

}  // namespace

Environment helper_environment() {
  Environment environment = Environment::current();
  leave_mpi_world(environment);
  leave_slurm_job(environment);
  environment.set("TMPDIR", scratch_root().string());
  return environment;
}

Station::Station(Reactor& reactor, Link& link, const Plan& plan, int rank,
                 std::function<void(const NodeReport&)> on_report)
    : link_(link),
      plan_(plan),
      rank_(rank),
      on_report_(std::move(on_report)),
      keeper_(
          reactor, reach_keeper(plan, plan.posts[rank].station), max_keeper_frame,
          [this](std::string_view frame) { hear(frame); },
          [this] {
            if (!stopping_) fail("the keeper of {} has gone", plan_.posts[rank_].station);
            stopped_ = true;
          }),
      absent_(std::ranges::count_if(plan.posts, takes_only_calls)) {
  for (int each = 0; each < std::ssize(plan.posts); ++each) {
    ranks_.try_emplace(plan.posts[each].station, each);
    ranks_.try_emplace(host_station(plan.posts[each].host), each);
  }
  link.on_message(Circle::World,
                  [this](int sender, std::string_view message) { receive(sender, message); });
  const Post& own = plan.posts[rank];
  tell(Welcome{own.station, ranks_.at(host_station(own.host)) == rank ? plan.door : "",
               own.runs_jobs, plan.epoch});
}

void Station::tell(const KeeperOrder& order) {
  stopping_ |= std::holds_alternative<Shutdown>(order);
  keeper_.send(encode(order));
}

std::vector<int> Station::call_roll() {
  std::vector<int> silent;
  ++rolls_;
  for (int rank = 1; rank < std::ssize(plan_.posts); ++rank) {
    if (!takes_only_calls(plan_.posts[rank])) continue;
    link_.send(Circle::World, rank, encode(StationMessage{Beat{rolls_}}));
    if (logins_.is_silent(rank, rolls_)) silent.push_back(rank);
  }
  return silent;
}

void Station::stop_all(Shutdown order) {
  tell(order);
  for (int rank = 1; rank < std::ssize(plan_.posts); ++rank) {
    if (takes_only_calls(plan_.posts[rank]))
      link_.send(Circle::World, rank, encode(StationMessage{order}));
  }
}

void Station::hear(std::string_view frame) {
  const auto report = decode<NodeReport>(frame);
  if (const auto* packet = std::get_if<Packet>(&report)) {
    route(*packet, frame);
  } else if (plan_.posts[rank_].runs_jobs) {
    on_report_(report);
  } else if (rank_ == 0) {
    --absent_;
  } else {
    link_.send(Circle::World, 0, encode(StationMessage{Present{}}));
  }
}

void Station::receive(int sender, std::string_view message) {
  if (is_packet(message)) {
    keeper_.send(message);
    return;
  }
  std::visit(Overloaded{[&](const Present&) { --absent_; },
                        [&](const Beat& beat) {
                          rank_ == 0 ? logins_.note(sender, beat.number)
                                     : link_.send(Circle::World, 0, message);
                        },
                        [&](const auto& order) { tell(order); }},
             decode<StationMessage>(message));
}

void Station::route(const Packet& packet, std::string_view encoded) {
  // Other ranks are leaving, and what is sent to one that has left is never done with.
  if (stopping_) return;
  const auto found = ranks_.find(packet.to);
  if (found == ranks_.end()) {
    if (packet.end != Packet::End::Gone) tell(rejection_of(packet, "it is not part of the site"));
  } else if (plan_.posts[found->second].is_absent) {
    // A call that has begun goes on when the host is back.
    if (packet.greeting) tell(rejection_of(packet, "its host is down"));
  } else if (found->second == rank_) {
    keeper_.send(encoded);
  } else {
    link_.send(Circle::World, found->second, encoded);
  }
}

}  // namespace braid
