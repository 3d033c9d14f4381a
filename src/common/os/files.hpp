// Files and their descriptors.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "common/base/units.hpp"

namespace braid {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Opens with close-on-exec. A failure names the path.
Descriptor open_file(const std::filesystem::path& path, int flags, unsigned mode = 0600);

/// Reads to the end, and fails as soon as there are more than `limit` bytes.
std::string read_all(int fd, Bytes limit, std::string_view name);
std::string read_file(const std::filesystem::path& path, Bytes limit);

/// Reads a file that a person wrote; see `plain_text`.
std::string read_text_file(const std::filesystem::path& path, Bytes limit);

/// Reads a file of /proc or /sys. One that is not there is empty.
std::string read_kernel_file(const std::filesystem::path& path);

void write_all(int fd, std::string_view bytes, std::string_view name);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Where a file is written before `publish` makes it `path`.
std::filesystem::path draft_of(const std::filesystem::path& path);

/// Syncs the draft and renames it, so that a reader or a crash sees the old file or the new.
void publish(const std::filesystem::path& path);

}  // namespace braid
