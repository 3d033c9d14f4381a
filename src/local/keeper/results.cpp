#include "local/keeper/results.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Results::Results(std::filesystem::path file) : path_(std::move(file)) {
  open();
  try {
    const std::string bytes = read_all(file_.get(), max_keeper_frame, path_.string());
    std::string_view rest = bytes;
    while (const auto frame = take_frame(rest, max_keeper_frame)) {
      const auto ended = std::get<Ended>(decode<NodeReport>(*frame));
      all_[ended.attempt] = ended;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the root reruns what is lost
  }
  written_ = SIZE_MAX;  // it may end in half a frame
}

Results::~Results() {
  if (file_ && all_.empty()) ::unlink(path_.c_str());
}

/// Others can write in its folder, so it must prove to be this user's own.
void Results::open() {
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
                            S_IRUSR | S_IWUSR));
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0 || status.st_uid != ::geteuid() || status.st_nlink != 1)
    file_ = {};
}

/// A node whose disk is full or missing still has them in memory.
void Results::keep(const Ended& ended) {
  constexpr std::size_t most_stale = 1000;
  all_[ended.attempt] = ended;
  std::string frames;
  if (written_ < (2 * all_.size()) + most_stale) {
    append_frame(frames, encode(NodeReport{ended}));
    ++written_;
  } else {
    open();  // a cleaner of old files may have taken it
    for (const auto& [id, each] : all_) append_frame(frames, encode(NodeReport{each}));
    std::ignore = ::ftruncate(file_.get(), 0);
    written_ = all_.size();
  }
  if (::write(file_.get(), frames.data(), frames.size()) != std::ssize(frames) && file_)
    written_ = SIZE_MAX;
}

}  // namespace braid
