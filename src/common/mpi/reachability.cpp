#include "common/mpi/reachability.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <set>

#include "common/base/failure.hpp"

namespace braid {
namespace {

constexpr std::chrono::seconds patience{5};

Descriptor tcp_socket() {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) fail_errno("cannot open a TCP socket");
  return socket;
}

/// Nothing if it fails at once.
Descriptor begin_connecting(std::uint32_t address, int port) {
  Descriptor socket = tcp_socket();
  const sockaddr_in peer{.sin_family = AF_INET,
                         .sin_port = htons(static_cast<std::uint16_t>(port)),
                         .sin_addr = {address}};
  const bool begun =
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0 ||
      errno == EINPROGRESS;
  return begun ? std::move(socket) : Descriptor();
}

}  // namespace

std::pair<Descriptor, Beacon> light_beacon() {
  Descriptor socket = tcp_socket();
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  ifaddrs* interfaces = nullptr;
  if (::listen(socket.get(), SOMAXCONN) != 0 || ::getsockname(socket.get(), generic, &size) != 0 ||
      ::getifaddrs(&interfaces) != 0) {
    fail_errno("cannot open a TCP port");
  }
  Beacon beacon{.port = ntohs(address.sin_port)};
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET ||
        (each->ifa_flags & IFF_LOOPBACK) != 0)
      continue;
    beacon.addresses.push_back(
        reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr.s_addr);
  }
  ::freeifaddrs(interfaces);
  return {std::move(socket), std::move(beacon)};
}

std::vector<std::size_t> unreachable(const std::vector<Beacon>& beacons, const Beacon& own) {
  raise_descriptor_limit();
  std::set<std::size_t> silent;
  std::vector<std::pair<std::size_t, Descriptor>> attempts;
  for (std::size_t i = 0; i < beacons.size(); ++i) {
    if (beacons[i].addresses == own.addresses) continue;  // this host, under another name
    silent.insert(i);
    for (const std::uint32_t address : beacons[i].addresses) {
      if (Descriptor socket = begin_connecting(address, beacons[i].port))
        attempts.emplace_back(i, std::move(socket));
    }
  }

  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!attempts.empty() && std::chrono::steady_clock::now() < deadline) {
    std::vector<pollfd> events;
    events.reserve(attempts.size());
    for (const auto& [beacon, socket] : attempts) events.push_back({socket.get(), POLLOUT, 0});
    ::poll(events.data(), events.size(), 100);
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (events[i].revents == POLLOUT) silent.erase(attempts[i].first);
      if (events[i].revents != 0) attempts[i].second = {};
    }
    std::erase_if(attempts,
                  [&](const auto& each) { return !each.second || !silent.contains(each.first); });
  }
  return {silent.begin(), silent.end()};
}

}  // namespace braid
