// Messages between ranks, for a rank that sleeps while it waits.
//
// A blocking MPI receive spins, so a sender also rings the receiver's doorbell: an empty UDP
// datagram that wakes its event loop. A slow poll stands in for a doorbell that is lost. Messages
// travel in bounded frames that are sent without blocking, so neither a sleeping nor a dead peer
// can hold a rank up.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "common/mpi/seals.hpp"
#include "common/os/reactor.hpp"

namespace boost::mpi {
class communicator;
}

namespace braid {

struct Doorbell {
  Descriptor socket;
  int port = 0;

  /// On `one_machine` it listens on loopback alone.
  static Doorbell open(bool one_machine);
};

struct RankAddress {
  std::string host;
  int port = 0;
  int rank = 0;  ///< In the world.
};

/// The communicators that a rank may be in.
enum class Circle : std::uint8_t {
  Leaders,  ///< The root is its rank 0, and the clusters that have a leader follow in order.
  Cluster,  ///< The nodes that are present, in order. The leader is rank 0.
  World,    ///< Every rank, for calls.
};

class Link {
 public:
  using Handler = std::function<void(int rank, std::string_view message)>;

  /// MPI sends a frame of this size at once, without waiting for the receiver.
  static constexpr Bytes frame_size = 62 * kibibyte;

  Link(Reactor& reactor, Doorbell doorbell, Seals seals);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// `addresses` are those of the communicator's ranks.
  void join(Circle circle, const boost::mpi::communicator& communicator,
            std::vector<RankAddress> addresses);
  void on_message(Circle circle, Handler handler);

  /// Queues a message. Those to one rank arrive in order.
  void send(Circle circle, int rank, std::string_view message);

  /// Sends what is queued. Call it at the end of each turn.
  void flush();

  [[nodiscard]] bool all_sent() const;

 private:
  struct Ring;

  void poll();
  void poll_soon();

  int doorbell_;
  Seals seals_;
  Timer poll_timer_;
  Duration poll_delay_;
  std::array<std::unique_ptr<Ring>, 3> rings_;
};

}  // namespace braid
