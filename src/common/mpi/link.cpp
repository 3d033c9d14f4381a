#include "common/mpi/link.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <boost/mpi/communicator.hpp>
#include <deque>
#include <map>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_poll = 100us;
constexpr Duration idle_poll = 100ms;
constexpr std::size_t most_frames_in_flight = 16;

/// An address whose host does not resolve has no family. That rank relies on its poll.
sockaddr_in resolve(const RankAddress& rank) {
  const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  sockaddr_in address{};
  if (::getaddrinfo(rank.host.c_str(), std::to_string(rank.port).c_str(), &hints, &found) == 0) {
    address = *reinterpret_cast<const sockaddr_in*>(found->ai_addr);
    ::freeaddrinfo(found);
  }
  return address;
}

/// The bytes on their way to one rank.
struct Outgoing {
  struct Frame {
    std::string bytes;
    boost::mpi::request request;
  };

  std::string queued;
  std::size_t framed = 0;  ///< How much of `queued` has been handed to MPI.
  std::deque<Frame> in_flight;
};

}  // namespace

Doorbell Doorbell::open(bool one_machine) {
  Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_addr = {htonl(one_machine ? INADDR_LOOPBACK : INADDR_ANY)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    fail_errno("cannot open a UDP port");
  }
  return {std::move(socket), ntohs(address.sin_port)};
}

struct Link::Ring {
  Ring(boost::mpi::communicator ranks, std::vector<RankAddress> doorbells, Seals& own_seals,
       Circle circle)
      : communicator(std::move(ranks)),
        addresses(std::move(doorbells)),
        seals(own_seals),
        line(static_cast<int>(circle)) {
    listen();
  }
  ~Ring() {
    receiving.cancel();
    receiving.wait();
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  void listen() {
    receiving =
        communicator.irecv(boost::mpi::any_source, 0, frame.data(), static_cast<int>(frame.size()));
  }

  void receive() {
    while (const auto status = receiving.test()) {
      const auto bytes =
          seals.open(addresses.at(status->source()).rank, line,
                     {frame.data(), static_cast<std::size_t>(status->count<char>().value_or(0))});
      listen();
      if (!bytes) {
        if (!std::exchange(has_warned, true))
          log_line(fmt::format("{} is dropping frames that are not sealed with the site's key",
                               host_name()));
        continue;
      }
      std::string& stream = incoming[status->source()].append(*bytes);
      std::string_view rest = stream;
      while (const auto message = take_frame(rest, std::numeric_limits<FrameSize>::max())) {
        handler(status->source(), *message);
      }
      stream.erase(0, stream.size() - rest.size());
    }
  }

  /// Hands MPI what it has room for, and retires what it has sent. False if nothing moved.
  bool advance(int rank, Outgoing& out) const {
    for (bool moved = false;; moved = true) {
      if (!out.in_flight.empty() && out.in_flight.front().request.test()) {
        out.in_flight.pop_front();
      } else if (out.framed < out.queued.size() && out.in_flight.size() < most_frames_in_flight) {
        const auto plain = std::string_view(out.queued).substr(out.framed, frame_size - seal_size);
        auto& [bytes, request] =
            out.in_flight.emplace_back(seals.seal(addresses.at(rank).rank, line, plain));
        out.framed += plain.size();
        request = communicator.isend(rank, 0, bytes.data(), static_cast<int>(bytes.size()));
      } else {
        return moved;
      }
    }
  }

  bool transmit(int doorbell) {
    bool moved = false;
    for (auto entry = outgoing.begin(); entry != outgoing.end();) {
      auto& [rank, out] = *entry;
      if (advance(rank, out)) {
        moved = true;
        ring(doorbell, rank);
      }
      if (out.framed > out.queued.size() / 2) out.queued.erase(0, std::exchange(out.framed, 0));
      entry = out.in_flight.empty() ? outgoing.erase(entry) : std::next(entry);
    }
    return moved;
  }

  void ring(int doorbell, int rank) {
    auto known = resolved.find(rank);
    if (known == resolved.end()) known = resolved.emplace(rank, resolve(addresses.at(rank))).first;
    if (known->second.sin_family != AF_INET) return;
    ::sendto(doorbell, "", 0, 0, reinterpret_cast<const sockaddr*>(&known->second),
             sizeof(sockaddr_in));
  }

  boost::mpi::communicator communicator;
  std::vector<RankAddress> addresses;
  Seals& seals;
  int line;
  bool has_warned = false;
  std::map<int, sockaddr_in> resolved;
  Handler handler;
  std::array<char, frame_size> frame{};
  boost::mpi::request receiving;
  std::map<int, std::string> incoming;
  std::map<int, Outgoing> outgoing;
};

Link::Link(Reactor& reactor, Doorbell doorbell, Seals seals)
    : doorbell_(doorbell.socket.get()),
      seals_(std::move(seals)),
      poll_timer_(reactor,
                  [this] {
                    poll_delay_ = std::min(2 * poll_delay_, idle_poll);
                    poll();
                  }),
      poll_delay_(shortest_poll) {
  reactor.on_readable(std::move(doorbell.socket), [this] {
    while (::recv(doorbell_, nullptr, 0, 0) >= 0) {
    }
    // A datagram can outrun its message, even when an earlier message is there to be received.
    poll_delay_ = 10 * shortest_poll;
    poll();
  });
  poll_soon();
}

Link::~Link() = default;

void Link::join(Circle circle, const boost::mpi::communicator& communicator,
                std::vector<RankAddress> addresses) {
  rings_.at(static_cast<std::size_t>(circle)) =
      std::make_unique<Ring>(communicator, std::move(addresses), seals_, circle);
}

void Link::on_message(Circle circle, Handler handler) {
  rings_.at(static_cast<std::size_t>(circle))->handler = std::move(handler);
}

void Link::send(Circle circle, int rank, std::string_view message) {
  append_frame(rings_.at(static_cast<std::size_t>(circle))->outgoing[rank].queued, message);
}

void Link::flush() {
  bool moved = false;
  for (const auto& ring : rings_) moved |= ring && ring->transmit(doorbell_);
  if (moved && !all_sent()) poll_soon();
}

bool Link::all_sent() const {
  return std::ranges::all_of(rings_,
                             [](const auto& ring) { return !ring || ring->outgoing.empty(); });
}

void Link::poll() {
  for (const auto& ring : rings_) {
    if (ring) ring->receive();
  }
  poll_timer_.fire_within(poll_delay_);
}

void Link::poll_soon() {
  poll_delay_ = shortest_poll;
  poll_timer_.fire_within(poll_delay_);
}

}  // namespace braid
