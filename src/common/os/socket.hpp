// Unix sockets that carry frames: a four-byte length, then that many bytes.
//
// Their names are in the abstract namespace, so they are local to the node whatever file system
// holds the run directory, a long path is no obstacle, and a crash leaves nothing behind. Such a
// name has no permissions, so both ends check the other's user.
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

Descriptor listen_on(std::string_view name);

/// The next caller, or nothing if none is waiting. Other users are turned away.
Descriptor accept_on(int listener);

/// Nothing if no one listens. Fails if another user does.
Descriptor connect_to(std::string_view name);

std::pair<Descriptor, Descriptor> socket_pair();

pid_t peer_process(int socket);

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
