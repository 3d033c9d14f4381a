// A keeper's calls: each joins a socket on this host to a stream of packets.
#pragma once

#include <set>

#include "common/base/holdings.hpp"
#include "common/os/reactor.hpp"
#include "local/core/stream.hpp"

namespace braid {

class Switchboard {
 public:
  /// Gives a socket that leads to the callee, for this caller, or fails with the reason.
  using Connect = std::function<Descriptor(Callee, uid_t)>;

  /// On a shared site, it believes a packet only on the word of the keeper that sent it.
  Switchboard(Reactor& reactor, bool is_shared, Connect connect);

  /// Takes a caller on this host, which is to send a `Dial`.
  void accept(Descriptor socket);

  /// From the rank.
  void receive(const Packet& packet);

  /// A world has formed, in which this keeper has that name.
  void go_on_line(std::string station);
  void go_off_line();

  /// The packets for other stations. Call it at the end of each turn.
  std::vector<Packet> take_packets();

  [[nodiscard]] bool has_calls() const { return !calls_.empty(); }

 private:
  struct Call {
    uid_t user = 0;
    std::optional<Pipe> socket;
    std::string dial;  ///< As far as it has come.
    std::optional<Stream> stream;
    bool is_local = false;  ///< Both its ends are here.
    std::string key;        ///< Of one that is not, on a shared site.
    bool ends_with_the_world = false;
  };

  Call& open(std::uint64_t id, Descriptor socket, uid_t user);
  void close(std::uint64_t id);
  void hear(std::uint64_t id, std::string_view bytes);
  void dial(std::uint64_t id, Call& call);
  void answer(const Packet& packet, bool is_local);
  void deliver(const Packet& packet, bool is_local);
  void attend(std::uint64_t id);
  void post(Packet packet, bool is_local);

  Reactor& reactor_;
  bool is_shared_;
  Connect connect_;
  Holdings holdings_;
  std::string station_;
  bool on_line_ = false;
  std::map<std::uint64_t, Call> calls_;
  std::set<std::uint64_t> changed_;
  std::vector<Packet> local_;
  std::vector<Packet> outgoing_;
};

}  // namespace braid
