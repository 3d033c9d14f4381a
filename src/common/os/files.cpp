#include "common/os/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <span>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

/// Calls `visit` on all that is below `folder`, before entering it. It follows no link.
template <class Visit>
void walk(const fs::path& folder, Visit visit) {
  std::error_code changed;
  if (!fs::is_directory(fs::symlink_status(folder, changed))) return;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, changed),
       end;
       entry != end; entry.increment(changed)) {
    visit(entry->path());
  }
}

}  // namespace

void remove_tree(const fs::path& folder) {
  std::error_code ignored;
  const auto unlock = [&](const fs::path& path) {
    if (fs::is_directory(fs::symlink_status(path, ignored))) ::chmod(path.c_str(), S_IRWXU);
  };
  unlock(folder);
  walk(folder, unlock);
  fs::remove_all(folder, ignored);
}

Bytes tree_size(const fs::path& folder) {
  Bytes size = 0;
  walk(folder, [&](const fs::path& path) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) == 0) size += status.st_blocks * 512;
  });
  return size;
}

std::vector<fs::path> matches_of(const std::string& pattern, const fs::path& directory) {
  const std::string bare =
      pattern.substr(0, std::max<std::size_t>(1, pattern.find_last_not_of('/') + 1));
  std::error_code missing;
  if (fs::exists(fs::symlink_status(directory / bare, missing))) return {bare};

  const std::string prefix = bare.starts_with('/') ? "" : directory.string() + "/";
  std::string escaped;
  for (const char c : prefix) escaped += c == '/' ? "/" : std::string{'\\', c};
  glob_t found{};
  ::glob((escaped + bare).c_str(), 0, nullptr, &found);
  std::vector<fs::path> matches;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc))
    matches.emplace_back(path + prefix.size());
  ::globfree(&found);
  return matches;
}

std::string read_piece(int fd, Bytes offset, std::string_view name) {
  static std::vector<char> block(512 * kibibyte);
  const auto size = ::pread(fd, block.data(), block.size(), offset);
  if (size < 0) fail_errno(fmt::format("cannot read {}", name));
  return {block.data(), static_cast<std::size_t>(size)};
}

Descriptor open_output(const std::filesystem::path& path, bool keep) {
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (keep ? 0 : O_TRUNC);
  if (Descriptor file{::open(path.c_str(), flags | O_CLOEXEC, 0666)}) return file;
  std::error_code shown_by_open;
  std::filesystem::create_directories(path.parent_path(), shown_by_open);
  return open_file(path, flags, 0666);
}

void sync_file(const std::filesystem::path& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) fail_errno("cannot sync " + path.string());
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(::memfd_create("braid", MFD_CLOEXEC));
  if (!file) fail_errno("cannot make a file in memory");
  write_all(file.get(), bytes, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  // Jobs inherit it, and some programs close every descriptor that they could have.
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

bool may_access(const std::filesystem::path& path, int mode) {
  return ::faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0;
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
