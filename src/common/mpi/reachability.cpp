#include "common/mpi/reachability.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr std::chrono::seconds connect_patience{5};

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

/// By address, without loopback.
std::map<std::uint32_t, std::string> own_interfaces() {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) fail_errno("cannot list the network interfaces");
  std::map<std::uint32_t, std::string> interfaces;
  for (const ifaddrs* each = list; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET ||
        (each->ifa_flags & IFF_LOOPBACK) != 0)
      continue;
    interfaces[reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr.s_addr] =
        each->ifa_name;
  }
  ::freeifaddrs(list);
  return interfaces;
}

}  // namespace

std::string launcher_interfaces() {
  std::set<std::string> sockets;
  std::error_code gone;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", ::getppid()), gone)) {
    sockets.insert(std::filesystem::read_symlink(entry, gone));
  }
  const auto interfaces = own_interfaces();
  std::set<std::string> used;
  for (const std::string& line : split(read_kernel_file("/proc/net/tcp"), '\n')) {
    const auto fields = words(line);  // number, own address, peer's, state, ..., inode
    if (fields.size() < 10 || fields[3] != "01" || !sockets.contains("socket:[" + fields[9] + "]"))
      continue;
    const auto address_in = [](const std::string& field) {
      return static_cast<std::uint32_t>(std::stoul(field, nullptr, 16));
    };
    const auto own = interfaces.find(address_in(fields[1]));
    if (own != interfaces.end() && !interfaces.contains(address_in(fields[2])))
      used.insert(own->second);
  }
  return used.size() == interfaces.size() ? "" : join({used.begin(), used.end()}, ",");
}

std::pair<Descriptor, Beacon> light_beacon(std::string_view interfaces) {
  Descriptor socket = tcp_socket();
  sockaddr_in bound{};
  socklen_t size = sizeof bound;
  if (::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    fail_errno("cannot open a TCP port");
  }
  const auto all = own_interfaces();
  const auto is_chosen = [names = split(interfaces, ',')](const auto& each) {
    return std::ranges::count(names, each.second) > 0;
  };
  Beacon beacon{.port = ntohs(bound.sin_port)};
  for (const auto& each : all) {
    if (is_chosen(each) || std::ranges::none_of(all, is_chosen))
      beacon.addresses.push_back(each.first);
  }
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

  const auto deadline = std::chrono::steady_clock::now() + connect_patience;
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
