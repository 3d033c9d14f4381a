// Files and folders as a tar stream on a socket.
//
// The stream is frames of data, an empty frame, and then one that is empty or says what went wrong.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>

namespace braid {

struct Parcel {
  std::filesystem::path source;
  std::filesystem::path name;  ///< Relative, as it is to arrive.
};

/// Whether to leave a file out, by its name on arrival.
using Skip = std::function<bool(const std::filesystem::path&, const struct stat&)>;

/// Sends the parcels that `choose` gives. A link inside one is sent as a link; with `follow`, one
/// that is itself a parcel is followed. Sockets, pipes and devices are left out.
void send_archive(int socket, const std::function<std::vector<Parcel>()>& choose, bool follow,
                  const Skip& skip = {});

/// Writes nothing outside `folder`, which becomes the working directory. Fails unless all arrived.
void receive_archive(int socket, const std::filesystem::path& folder);

}  // namespace braid
