#include "common/os/socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <boost/crc.hpp>
#include <cstring>
#include <random>

#include "common/base/failure.hpp"

namespace braid {
namespace {

/// Calls `bind` or `connect`.
int call_with_name(int (*call)(int, const sockaddr*, socklen_t), int socket,
                   std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const auto size =
      name.copy(&address.sun_path[is_shared_socket(name) ? 0 : 1], sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size));
}

ucred peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    fail_errno("cannot identify a socket's peer");
  }
  return peer;
}

Descriptor connect_with(int flags, std::string_view name, std::optional<uid_t> server) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (call_with_name(::connect, socket.get(), name) != 0) {
    if (errno == ECONNREFUSED || errno == ENOENT) return {};
    fail_errno(fmt::format("cannot connect to socket {}", name));
  }
  if (const uid_t user = peer_user(socket.get());
      user != 0 && user != server.value_or(::geteuid())) {
    fail("this site is run by user {}, and serves no one else; run the command as that user", user);
  }
  return socket;
}

bool send_exactly(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool receive_exactly(int socket, char* bytes, std::size_t size) {
  while (size > 0) {
    const auto received = ::recv(socket, bytes, size, 0);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    bytes += received;
    size -= received;
  }
  return true;
}

}  // namespace

std::string unguessable_name(std::string_view prefix) {
  std::random_device random;
  return fmt::format("{}-{:08x}{:08x}", prefix, random(), random());
}

std::string socket_name(std::string_view prefix, std::string_view key) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> checksum;
  checksum.process_bytes(key.data(), key.size());
  return fmt::format("{}-{:016x}", prefix, checksum());
}

Descriptor listen_on(std::string_view name, Callers callers) {
  const std::string path(is_shared_socket(name) ? name : "");
  if (!path.empty() && !connect_at_once(path)) forget_socket(path);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (call_with_name(::bind, socket.get(), name) != 0 ||
      (!path.empty() && ::chmod(path.c_str(), callers == Callers::Own ? 0600 : 0666) != 0) ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    fail_errno(fmt::format("cannot listen on socket {}", name));
  }
  return socket;
}

void forget_socket(const std::string& name) {
  if (is_shared_socket(name)) ::unlink(name.c_str());
}

Descriptor accept_on(int listener, Callers callers) {
  for (;;) {
    Descriptor socket(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket || callers == Callers::Anyone || peer_user(socket.get()) == ::getuid())
      return socket;
  }
}

Descriptor connect_to(std::string_view name, std::optional<uid_t> server) {
  return connect_with(0, name, server);
}

Descriptor connect_at_once(std::string_view name, std::optional<uid_t> server) {
  return connect_with(SOCK_NONBLOCK, name, server);
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_errno("cannot make a socket pair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

pid_t peer_process(int socket) { return peer_of(socket).pid; }

uid_t peer_user(int socket) { return peer_of(socket).uid; }

std::string frame_header(std::string_view frame) {
  const auto size = static_cast<FrameSize>(frame.size());
  invariant(size == frame.size(), "a frame's size fits its header");
  return {reinterpret_cast<const char*>(&size), sizeof size};
}

void append_frame(std::string& stream, std::string_view frame) {
  stream.append(frame_header(frame)).append(frame);
}

std::optional<std::string_view> take_frame(std::string_view& stream, Bytes limit) {
  FrameSize size = 0;
  if (stream.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, stream.data(), sizeof size);
  if (size > limit) fail("a message is over the limit of {}", format_size(limit));
  if (stream.size() - sizeof size < size) return std::nullopt;
  const std::string_view frame = stream.substr(sizeof size, size);
  stream.remove_prefix(sizeof size + size);
  return frame;
}

bool send_frame(int socket, std::string_view frame) {
  // A small frame is worth a copy to save a call.
  if (std::ssize(frame) > 16 * kibibyte)
    return send_exactly(socket, frame_header(frame)) && send_exactly(socket, frame);
  return send_exactly(socket, frame_header(frame).append(frame));
}

std::optional<std::string> receive_frame(int socket) {
  FrameSize size = 0;
  if (!receive_exactly(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string frame(size, '\0');
  if (!receive_exactly(socket, frame.data(), size)) return std::nullopt;
  return frame;
}

}  // namespace braid
