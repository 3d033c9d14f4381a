#include "global/store/headroom.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/os/files.hpp"

namespace braid {

bool Headroom::has_room(Bytes size) {
  constexpr Bytes margin = 2 * mebibyte;
  std::error_code unknown;
  const auto free = static_cast<Bytes>(std::filesystem::space(directory_, unknown).available);
  if (unknown) return true;
  if (!has_ballast_ && free >= margin) {
    // A quota does not show in the free space, so the margin is really taken for a moment.
    const Descriptor file(::open(ballast_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    has_ballast_ = file && ::posix_fallocate(file.get(), 0, ballast_size + margin) == 0 &&
                   ::ftruncate(file.get(), ballast_size) == 0;
  }
  if (!has_ballast_ || free < margin) drop_ballast();
  // The bytes go to the log, and then to the database.
  return has_ballast_ && free >= margin + (2 * size);
}

void Headroom::drop_ballast() {
  ::unlink(ballast_.c_str());
  has_ballast_ = false;
}

}  // namespace braid
