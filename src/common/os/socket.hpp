// Unix sockets that carry frames: a four-byte length, then that many bytes.
//
// Their names are in the abstract namespace, so they are local to the node whatever file system
// holds the run directory, a long path is no obstacle, and a crash leaves nothing behind. Such a
// name has no permissions, so both ends check the other's user. Anyone could take one first, so a
// shared site's keepers use paths in a folder of root's instead.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/os/files.hpp"

namespace braid {

using FrameSize = std::uint32_t;

/// A name that cannot be guessed cannot be taken first by another user.
std::string unguessable_name(std::string_view prefix);

/// A name of bounded length that every build derives alike from `key`.
std::string socket_name(std::string_view prefix, std::string_view key);

inline constexpr std::string_view shared_sockets = "/run/braid/";
inline bool is_shared_socket(std::string_view name) { return name.starts_with(shared_sockets); }
inline std::string shared_socket(std::string_view name) {
  return std::string(shared_sockets).append(name);
}

/// Whether it is such a path, with this start and no further folder.
inline bool is_shared_socket_for(std::string_view start, std::string_view name) {
  return name.starts_with(shared_socket(start)) && name.rfind('/') < shared_sockets.size();
}

enum class Callers : std::uint8_t { Own, Anyone };

/// A socket with a path gets permissions that suit its `callers`.
Descriptor listen_on(std::string_view name, Callers callers = Callers::Own);

/// Removes what a socket with a path leaves behind.
void forget_socket(const std::string& name);

/// The next caller, or nothing if none is waiting. Those who are not `callers` are turned away.
Descriptor accept_on(int listener, Callers callers = Callers::Own);

/// Nothing if no one listens. Fails if it is neither root nor `server`, by default this user.
Descriptor connect_to(std::string_view name, std::optional<uid_t> server = {});

/// The same, for a process that must never wait. It fails if the listener is far behind.
Descriptor connect_at_once(std::string_view name, std::optional<uid_t> server = {});

std::pair<Descriptor, Descriptor> socket_pair();

pid_t peer_process(int socket);
uid_t peer_user(int socket);

/// What goes before the frame on a stream.
std::string frame_header(std::string_view frame);

void append_frame(std::string& stream, std::string_view frame);

/// Takes the first frame off `stream` if all of it is there. Fails if it is over `limit`.
std::optional<std::string_view> take_frame(std::string_view& stream, Bytes limit);

/// Blocks until the frame is sent. False if the peer has gone.
bool send_frame(int socket, std::string_view frame);

/// Blocks until a frame is there. Nothing if the peer has gone.
std::optional<std::string> receive_frame(int socket);

}  // namespace braid
