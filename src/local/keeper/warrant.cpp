#include "local/keeper/warrant.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/text.hpp"
#include "common/job/limits.hpp"
#include "common/trust/digest.hpp"
#include "common/trust/signature.hpp"

namespace braid {
namespace {

/// No one signs these names, and they become parts of paths and of hooks' variables.
void check_node_names(const Run& run) {
  for (const std::string& name : split(run.node + "," + run.launch.placement.nodes, ',')) {
    if (name.empty() || name.starts_with('.') || name != printable(name))
      fail("'{}' is not a node's name", name);
  }
}

}  // namespace

User Warrants::check(const Run& run, const Submission& submission) {
  const Disguise root = Disguise::none();
  const Credential& credential =
      at_nodes_risk([&] { return std::cref(open(submission.signature)); });
  if (job_digest_from(submission, run.launch.attempt.task) !=
      credential.payload.substr(0, digest_size))
    fail("it is not what its owner signed, so it was not run");
  const auto user = user_with(credential.user);
  if (!user || user_name(user->id) != submission.user)
    fail("{} is not user {} here, as whom it was signed", submission.user, credential.user);
  check_limits(submission.spec);
  check_node_names(run);
  at_nodes_risk([&] { check_hooks(run); });
  if (!at_nodes_risk([&] { return is_first_time(run.launch); }))
    throw Mishap("this attempt has been launched before", false);
  return *user;
}

/// A job waits for days and has many tasks, so its credential need not be fresh.
const Credential& Warrants::open(const std::string& signature) {
  if (signature.empty() || signature != signature_) {
    auto opened = open_credential(signature);
    // The root's host has opened it, so either this host's key differs or a rank lies.
    if (!opened) fail("munged here does not know the job's signature; give all hosts one key");
    std::tie(signature_, credential_) = std::pair(signature, std::move(*opened));
  }
  return credential_;
}

void Warrants::check_hooks(const Run& run) {
  if (run.hooks == Hooks{}) return;
  std::error_code missing;
  const auto written = std::filesystem::last_write_time(charter_.site_file, missing);
  if (missing || written != site_written_) {
    hooks_.clear();
    for (const ClusterConfig& cluster : read_site_file(charter_.site_file).clusters)
      hooks_[cluster.name] = cluster.hooks;
    site_written_ = written;
  }
  if (!hooks_.contains(run.cluster) || hooks_.at(run.cluster) != run.hooks) {
    fail("its env, prolog or epilog is not as in this host's {}; copy the site file there",
         charter_.site_file.string());
  }
}

/// Each launch leaves a mark in one of 4,096 files, so that a look costs little and no memory.
bool Warrants::is_first_time(const Launch& launch) const {
  constexpr std::size_t mark_size = 14;
  const AttemptId& id = launch.attempt;
  const std::string digest =
      digest_of({credential_.payload, fmt::format("{} {} {} {} {}", credential_.user, id.task,
                                                  id.number, id.epoch, launch.place)});
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(digest[at]); };
  const auto path = charter_.state / fmt::format("launched-{:02x}{:x}", byte(0), byte(1) % 16);
  const std::string_view mark = std::string_view(digest).substr(2, mark_size);
  const Descriptor file = open_file(path, O_RDWR | O_CREAT | O_APPEND);
  ::flock(file.get(), LOCK_EX);
  if (read_all(file.get(), gibibyte, path.string()).find(mark) != std::string::npos) return false;
  write_all(file.get(), mark, path.string());
  return true;
}

}  // namespace braid
