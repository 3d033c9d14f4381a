// The directory in which one scheduler lives.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/os/files.hpp"
#include "common/site/site.hpp"

namespace braid {

/// Where the root listens.
struct Endpoint {
  std::string host;
  std::string socket;
  std::string door;  ///< As `RunDirectory::door` is on that host.
  uid_t owner = 0;   ///< Of the file that says so.
};

class RunDirectory {
 public:
  /// `given` if it is not empty, else $BRAID_DIR, else $XDG_STATE_HOME/braid.
  explicit RunDirectory(const std::string& given);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path database() const { return path_ / "state.db"; }
  [[nodiscard]] std::filesystem::path usage() const { return path_ / "usage.h5"; }
  [[nodiscard]] std::filesystem::path segments() const { return path_ / "segments"; }
  [[nodiscard]] std::filesystem::path hpl_runs() const { return path_ / "hpl"; }
  [[nodiscard]] std::filesystem::path log() const { return path_ / "braid.log"; }
  [[nodiscard]] std::filesystem::path host_file() const { return path_ / "ranks.hosts"; }

  /// Makes the directory, for its owner alone, if it is not there.
  void create() const;

  enum class Holder : std::uint8_t { Root, Supervisor };

  /// Keeps others of its kind out while the descriptor is open. Fails if one is in.
  [[nodiscard]] Descriptor lock(Holder holder) const;

  /// The supervisor's process, if it runs on this host.
  [[nodiscard]] std::optional<pid_t> supervisor() const;

  /// The site file: `given` if it is not empty, else this directory's braid.toml if there is one.
  [[nodiscard]] std::optional<std::filesystem::path> site_file(const std::string& given) const;

  /// Links braid.toml to `file` for later starts, unless that name is a file of the user's.
  void remember_site_file(const std::filesystem::path& file) const;

  /// The socket by which a command reaches the site from any of its hosts, even one that cannot see
  /// this directory. The default directory has the same door wherever a host keeps its homes.
  [[nodiscard]] std::string door(bool is_shared) const;

  [[nodiscard]] std::optional<Endpoint> endpoint() const;

  /// On a shared site, all users may read it, and pass through the directory to do so.
  void announce(const Endpoint& endpoint) const;
  void withdraw_endpoint() const;

 private:
  [[nodiscard]] std::filesystem::path own_site_file() const { return path_ / "braid.toml"; }
  [[nodiscard]] std::filesystem::path lock_file(Holder holder) const {
    return path_ / (holder == Holder::Root ? "lock" : "supervisor.lock");
  }
  [[nodiscard]] std::filesystem::path endpoint_file() const { return path_ / "endpoint"; }

  std::filesystem::path path_;
};

}  // namespace braid
