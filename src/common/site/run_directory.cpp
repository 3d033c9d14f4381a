#include "common/site/run_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> default_directory() {
  if (const auto state = variable("XDG_STATE_HOME")) return fs::path(*state) / "braid";
  if (const auto home = variable("HOME")) return fs::path(*home) / ".local/state/braid";
  return std::nullopt;
}

fs::path chosen_directory(const std::string& given) {
  if (!given.empty()) return given;
  if (const auto named = variable("BRAID_DIR")) return *named;
  if (const auto usual = default_directory()) return *usual;
  fail("HOME is not set, so there is no default run directory; give --dir DIR or set BRAID_DIR");
}

}  // namespace

RunDirectory::RunDirectory(const std::string& given)
    : path_(fs::absolute(chosen_directory(given))) {
  if (!path_.has_filename()) path_ = path_.parent_path();
}

void RunDirectory::create() const {
  std::error_code error;
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all);
  if (error) {
    fail("cannot make the run directory {}: {}; choose another with --dir", path_.string(),
         error.message());
  }
}

Descriptor RunDirectory::lock(Holder holder) const {
  Descriptor file = open_file(lock_file(holder), O_RDWR | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    const std::string process = fmt::format("{:>10}", ::getpid());
    std::ignore = ::write(file.get(), process.data(), process.size());  // the disk may be full
    return file;
  }
  if (errno != EWOULDBLOCK) fail_errno("cannot lock " + path_.string());
  fail("a scheduler is already running in {}; stop it with braid down, or choose another --dir",
       path_.string());
}

std::optional<pid_t> RunDirectory::supervisor() const {
  const auto process = to_number<pid_t>(trim(read_kernel_file(lock_file(Holder::Supervisor))));
  std::error_code gone;
  if (!process) return std::nullopt;
  const auto arguments = split(read_kernel_file(fmt::format("/proc/{}/cmdline", *process)), '\0');
  const bool is_it = arguments.size() > 1 && arguments[0].ends_with("/braid-supervisor") &&
                     fs::equivalent(arguments[1], path_, gone);
  return is_it ? process : std::nullopt;
}

std::optional<fs::path> RunDirectory::site_file(const std::string& given) const {
  if (!given.empty()) return given;
  if (!fs::exists(fs::symlink_status(own_site_file()))) return std::nullopt;
  if (!fs::exists(own_site_file())) {
    fail(
        "the last site file, {}, is gone; give one with -c, or remove {} to use this machine alone",
        fs::read_symlink(own_site_file()).string(), own_site_file().string());
  }
  return fs::canonical(own_site_file());
}

void RunDirectory::remember_site_file(const fs::path& file) const {
  if (fs::is_regular_file(fs::symlink_status(own_site_file()))) return;
  const fs::path target = fs::canonical(file);
  fs::remove(own_site_file());
  fs::create_symlink(target, own_site_file());
}

std::string RunDirectory::door(bool is_shared) const {
  if (is_shared) return shared_socket(socket_name("braid-door", path_.lexically_normal().string()));
  return socket_name(fmt::format("braid-door-{}", ::geteuid()),
                     path_ == default_directory() ? "default" : path_.lexically_normal().string());
}

std::optional<Endpoint> RunDirectory::endpoint() const {
  const Descriptor file(::open(endpoint_file().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == EACCES) {
    fail("{} belongs to another user, and its site is not shared; choose your own --dir",
         path_.string());
  }
  if (!file) return std::nullopt;
  const auto fields = words(read_all(file.get(), kibibyte, endpoint_file().string()));
  if (fields.size() != 3) return std::nullopt;
  struct stat status{};
  ::fstat(file.get(), &status);
  return Endpoint{fields[0], fields[1], fields[2], status.st_uid};
}

void RunDirectory::announce(const Endpoint& endpoint) const {
  write_file(draft_of(endpoint_file()),
             fmt::format("{} {} {}\n", endpoint.host, endpoint.socket, endpoint.door));
  if (is_shared_socket(endpoint.door)) {
    fs::permissions(draft_of(endpoint_file()), fs::perms::group_read | fs::perms::others_read,
                    fs::perm_options::add);
    fs::permissions(path_, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  }
  publish(endpoint_file());
}

void RunDirectory::withdraw_endpoint() const { fs::remove(endpoint_file()); }

}  // namespace braid
