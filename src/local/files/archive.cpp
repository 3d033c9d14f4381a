#include "local/files/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <cstring>

#include "common/base/failure.hpp"
#include "common/os/socket.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr int block_size = 128 * kibibyte;

template <class Status>
Status check(Status status, const Archive& of, std::string_view what) {
  if (status >= ARCHIVE_OK || status == ARCHIVE_WARN) return status;
  const int number = ::archive_errno(of.get());
  const char* text = number > 0 && number != EILSEQ && number != EINVAL
                         ? std::strerror(number)
                         : ::archive_error_string(of.get());
  fail("cannot {}: {}", what, text != nullptr ? text : "the archive is damaged");
}

bool is_carried(archive_entry* entry) {
  const auto type = ::archive_entry_filetype(entry);
  return type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK;
}

/// The writer leaves holes out of the stream, but must be taken through them.
void add_contents(const Archive& tar, const Archive& disk, Bytes length,
                  const std::string& reading) {
  static const std::string zeros(block_size, '\0');
  Bytes written = 0;
  const auto write = [&](const void* bytes, Bytes size) {
    check(::archive_write_data(tar.get(), bytes, size), tar, "send the files");
    written += size;
  };
  const auto skip_to = [&](Bytes offset) {
    while (written < offset) write(zeros.data(), std::min(offset - written, std::ssize(zeros)));
  };
  const void* bytes = nullptr;
  std::size_t size = 0;
  for (la_int64_t offset = 0; check(::archive_read_data_block(disk.get(), &bytes, &size, &offset),
                                    disk, reading) != ARCHIVE_EOF;) {
    skip_to(offset);
    write(bytes, static_cast<Bytes>(size));
  }
  skip_to(length);
}

void add_parcel(const Archive& tar, const Parcel& parcel, bool follow, const Skip& skip) {
  const Archive disk(::archive_read_disk_new(), ::archive_free);
  follow ? ::archive_read_disk_set_symlink_hybrid(disk.get())
         : ::archive_read_disk_set_symlink_physical(disk.get());
  ::archive_read_disk_set_behavior(
      disk.get(), ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL | ARCHIVE_READDISK_NO_FFLAGS);
  std::string reading = "read " + parcel.source.string();
  check(::archive_read_disk_open(disk.get(), parcel.source.c_str()), disk, reading);

  for (archive_entry* entry = nullptr;
       check(::archive_read_next_header(disk.get(), &entry), disk, reading) != ARCHIVE_EOF;) {
    const fs::path found = ::archive_entry_pathname(entry);
    const fs::path below = found.lexically_relative(parcel.source);
    const fs::path name = below == "." ? parcel.name : (parcel.name / below).lexically_normal();
    reading = "read " + found.string();
    ::archive_read_disk_descend(disk.get());
    if (!is_carried(entry) || (skip && skip(name, *::archive_entry_stat(entry)))) continue;
    ::archive_entry_set_pathname(entry, name.c_str());
    check(::archive_write_header(tar.get(), entry), tar, "send " + name.string());
    if (::archive_entry_filetype(entry) != AE_IFREG) continue;
    add_contents(tar, disk, ::archive_entry_size(entry), reading);
  }
}

struct Inflow {
  int socket = -1;
  std::string frame;
  bool ended = false;

  static la_ssize_t read(archive* /*tar*/, void* own, const void** bytes) {
    Inflow& self = *static_cast<Inflow*>(own);
    self.frame = self.ended ? "" : receive_frame(self.socket).value_or("");
    self.ended = self.frame.empty();
    *bytes = self.frame.data();
    return std::ssize(self.frame);
  }

  /// Fails with the sender's own reason, if it has one.
  void finish() {
    for (const void* padding = nullptr; read(nullptr, this, &padding) > 0;) {
    }
    const std::string verdict = receive_frame(socket).value_or("the connection broke");
    if (!verdict.empty()) throw Failure(verdict);
  }
};

void extract(Inflow& inflow) {
  const Archive tar(::archive_read_new(), ::archive_free);
  ::archive_read_support_format_tar(tar.get());
  check(::archive_read_open(tar.get(), &inflow, nullptr, Inflow::read, nullptr), tar,
        "receive the files");
  const Archive disk(::archive_write_disk_new(), ::archive_free);
  ::archive_write_disk_set_options(
      disk.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                      ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS);

  for (archive_entry* entry = nullptr; check(::archive_read_next_header(tar.get(), &entry), tar,
                                             "receive the files") != ARCHIVE_EOF;) {
    const std::string writing = fmt::format("write {}", ::archive_entry_pathname(entry));
    if (!is_carried(entry) || ::archive_entry_hardlink(entry) != nullptr)
      fail("cannot {}: it is no file, folder or link", writing);
    const bool is_folder = ::archive_entry_filetype(entry) == AE_IFDIR;
    ::archive_entry_set_perm(
        entry, (::archive_entry_perm(entry) & ACCESSPERMS) | (is_folder ? S_IRWXU : 0));
    check(::archive_write_header(disk.get(), entry), disk, writing);
    const void* bytes = nullptr;
    std::size_t size = 0;
    for (la_int64_t offset = 0; check(::archive_read_data_block(tar.get(), &bytes, &size, &offset),
                                      tar, writing) != ARCHIVE_EOF;) {
      // A full disk is only a warning to the library.
      if (::archive_write_data_block(disk.get(), bytes, size, offset) < 0)
        check(ARCHIVE_FATAL, disk, writing);
    }
    check(::archive_write_finish_entry(disk.get()), disk, writing);
  }
  check(::archive_write_close(disk.get()), disk, "write the files");
}

}  // namespace

void send_archive(int socket, const std::function<std::vector<Parcel>()>& choose, bool follow,
                  const Skip& skip) {
  std::string verdict;
  int sink = socket;
  try {
    const Archive tar(::archive_write_new(), ::archive_free);
    ::archive_write_set_format_pax(tar.get());
    ::archive_write_set_options(tar.get(), "hdrcharset=BINARY");  // names are bytes
    ::archive_write_set_bytes_per_block(tar.get(), block_size);
    ::archive_write_set_bytes_in_last_block(tar.get(), 1);
    const auto write = [](archive* /*tar*/, void* own, const void* bytes,
                          std::size_t size) -> la_ssize_t {
      return send_frame(*static_cast<int*>(own), {static_cast<const char*>(bytes), size})
                 ? static_cast<la_ssize_t>(size)
                 : -1;
    };
    check(::archive_write_open(tar.get(), &sink, nullptr, write, nullptr), tar, "send the files");
    try {
      for (const Parcel& parcel : choose()) add_parcel(tar, parcel, follow, skip);
    } catch (const Failure&) {
      sink = -1;  // or the rest of the file would be sent as zeros
      throw;
    }
    check(::archive_write_close(tar.get()), tar, "send the files");
  } catch (const Failure& failure) {
    verdict = failure.what();
  }
  send_frame(socket, "");
  send_frame(socket, verdict);
}

void receive_archive(int socket, const fs::path& folder) {
  if (::chdir(folder.c_str()) != 0) fail_errno("cannot enter " + folder.string());
  Inflow inflow{socket};
  try {
    extract(inflow);
  } catch (const Failure&) {
    if (inflow.ended) inflow.finish();
    throw;
  }
  inflow.finish();
}

}  // namespace braid
