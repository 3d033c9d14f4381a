// Whether a shared site's keeper may run what a rank has sent it, and as whom.
#pragma once

#include "common/base/failure.hpp"
#include "common/os/users.hpp"
#include "common/protocol/cluster.hpp"
#include "common/trust/credential.hpp"
#include "local/keeper/charter.hpp"

namespace braid {

/// A failure that is not the job's doing, so that it is to run again.
struct Mishap : Failure {
  Mishap(const std::string& what, bool node_is_broken) : Failure(what), drains(node_is_broken) {}

  bool drains;
};

/// Runs `action`, and blames the node for its failure.
template <class Action>
auto at_nodes_risk(Action action) {
  try {
    return action();
  } catch (const Failure& failure) {
    throw Mishap(failure.what(), true);
  }
}

class Warrants {
 public:
  explicit Warrants(Charter charter) : charter_(std::move(charter)) {}

  /// The user who signed the job. Fails if no one did, or if this host has run the attempt before.
  User check(const Run& run, const Submission& submission);

 private:
  const Credential& open(const std::string& signature);
  void check_hooks(const Run& run);
  [[nodiscard]] bool is_first_time(const Launch& launch) const;

  Charter charter_;
  std::string signature_;  ///< The last one, which an array's tasks share.
  Credential credential_;
  std::filesystem::file_time_type site_written_;
  std::map<std::string, Hooks> hooks_;
};

}  // namespace braid
