#include "common/os/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

void sync_file(const std::filesystem::path& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) fail_errno("cannot sync " + path.string());
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Descriptor open_file(const std::filesystem::path& path, int flags, unsigned mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  const bool reading = (flags & O_ACCMODE) == O_RDONLY;
  if (!file) fail_errno(fmt::format("cannot {} {}", reading ? "read" : "write", path.string()));
  return file;
}

std::string read_all(int fd, Bytes limit, std::string_view name) {
  std::string bytes;
  std::array<char, 16 * kibibyte> block{};
  while (const auto size = ::read(fd, block.data(), block.size())) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) fail_errno(fmt::format("cannot read {}", name));
    bytes.append(block.data(), size);
    if (std::ssize(bytes) > limit) {
      fail("{} is over the limit of {}; make it smaller", name, format_size(limit));
    }
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path, Bytes limit) {
  return read_all(open_file(path, O_RDONLY).get(), limit, path.string());
}

std::string read_text_file(const std::filesystem::path& path, Bytes limit) {
  std::string bytes = read_file(path, limit);
  return at_place(path.string(), [&] { return plain_text(std::move(bytes)); });
}

std::string read_kernel_file(const std::filesystem::path& path) {
  try {
    return read_file(path, 16 * mebibyte);
  } catch (const Failure&) {
    return {};
  }
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const auto size = ::write(fd, bytes.data(), bytes.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) fail_errno(fmt::format("cannot write {}", name));
    bytes.remove_prefix(size);
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path.string());
}

std::filesystem::path draft_of(const std::filesystem::path& path) {
  return path.string() + ".draft";
}

void publish(const std::filesystem::path& path) {
  sync_file(draft_of(path));
  std::filesystem::rename(draft_of(path), path);
  sync_file(path.parent_path());
}

}  // namespace braid
