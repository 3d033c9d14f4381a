// Files and their descriptors.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

/// Like access(2), but for the user that this process acts as.
bool may_access(const std::filesystem::path& path, int mode);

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

/// Up to 512 KiB from this offset on; nothing at the file's end.
std::string read_piece(int fd, Bytes offset, std::string_view name);

/// Opens a job's output to append to it, after making any missing folders.
Descriptor open_output(const std::filesystem::path& path, bool keep);

/// What a path with wildcards matches from `directory`, with no slash at the end. A file that has
/// the very name comes before any wildcard.
std::vector<std::filesystem::path> matches_of(const std::string& pattern,
                                              const std::filesystem::path& directory);

/// The space that all below a folder takes. This and `remove_tree` follow no link.
Bytes tree_size(const std::filesystem::path& folder);
void remove_tree(const std::filesystem::path& folder);

void sync_file(const std::filesystem::path& path);

/// A file with no name that holds these bytes, to be read from its start.
Descriptor memory_file(std::string_view bytes = {});

/// Lets this process open as many descriptors as it may, up to 65,536. Returns how many.
std::size_t raise_descriptor_limit();

/// Where a file is written before `publish` makes it `path`.
std::filesystem::path draft_of(const std::filesystem::path& path);

/// Syncs the draft and renames it, so that a reader or a crash sees the old file or the new.
void publish(const std::filesystem::path& path);

}  // namespace braid
