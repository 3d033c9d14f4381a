// A keeper's calls: each joins a socket on this host to a stream of packets.
#pragma once

#include <set>

#include "common/os/reactor.hpp"
#include "local/core/stream.hpp"

namespace braid {

class Switchboard {
 public:
  /// Gives a socket that leads to the callee, or fails with the reason.
  using Connect = std::function<Descriptor(const Callee&)>;

  Switchboard(Reactor& reactor, Connect connect)
      : reactor_(reactor), connect_(std::move(connect)) {}

  /// Takes a caller on this host, which is to send a `Dial`.
  void accept(Descriptor socket);

  void receive(const Packet& packet);

  /// A world has formed, in which this keeper has that name.
  void go_on_line(std::string station);
  void go_off_line();

  /// The packets for other stations. Call it at the end of each turn.
  std::vector<Packet> take_packets();

  [[nodiscard]] bool has_calls() const { return !calls_.empty(); }

 private:
  struct Call {
    std::optional<Pipe> socket;
    std::string dial;  ///< As far as it has come.
    std::optional<Stream> stream;
    bool ends_with_the_world = false;
  };

  Call& open(std::uint64_t id, Descriptor socket);
  void hear(std::uint64_t id, std::string_view bytes);
  void dial(std::uint64_t id, Call& call);
  void attend(std::uint64_t id);

  Reactor& reactor_;
  Connect connect_;
  std::string station_;
  bool on_line_ = false;
  std::map<std::uint64_t, Call> calls_;
  std::set<std::uint64_t> changed_;
  std::vector<Packet> outbox_;
};

}  // namespace braid
