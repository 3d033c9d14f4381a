// A real site, driven through a shell as a user would.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "support/scratch_folder.hpp"

namespace braid {

inline constexpr bool is_sanitized = SANITIZED;

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

/// Cluster "fast" has two nodes of 2 cores and 2G. Cluster "slow" has one of 4 cores and 8G.
extern const char* const two_clusters;

/// One node with one core.
extern const char* const one_core;

/// Shell that blocks until the test makes the file "go".
inline constexpr std::string_view until_go = "until [ -e go ]; do sleep 0.02; done";

class LiveSite : public testing::Test, public ScratchFolder {
 protected:
  void TearDown() override;

  /// The mpirun that a user would type, kept on loopback.
  const std::string mpirun =
      BUILD_DIR "/libexec/braid/loopback/mpirun --allow-run-as-root --oversubscribe";

  /// Runs in the test's folder, with the build's programs on PATH and BRAID_DIR set to "run".
  Ran shell(const std::string& command);

  /// The output of a command that must succeed, without its last line end.
  std::string ok(const std::string& command);

  /// The one line with which a command must fail.
  std::string refusal(const std::string& command);

  void up(std::string_view site);
  nlohmann::json json(const std::string& arguments);
  nlohmann::json job(const std::string& id) { return json("show " + id); }

  /// Submits a shell command, and returns the job's id.
  std::string submit(const std::string& options, std::string_view command);

  /// Waits for the job, and returns how it ended.
  nlohmann::json ended(const std::string& id);

  /// Runs Python with `f` as run/usage.h5, opened by h5py.
  std::string h5py(const std::string& program);

  /// The ranks, mpirun, the keepers and the jobs.
  [[nodiscard]] std::vector<int> processes() const;

  /// Polls until `condition` holds. False if it never does.
  static bool eventually(const std::function<bool()>& condition);
  bool appears(const std::string& name) {
    return eventually([&] { return has(name); });
  }
};

}  // namespace braid
