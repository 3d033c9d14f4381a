#include "client/submit/survey.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/cleanup.hpp"
#include "common/protocol/files.hpp"

namespace braid {
namespace {

constexpr std::chrono::seconds patience{10};

std::optional<Sight> await_sight(FileCall& call, std::chrono::steady_clock::time_point deadline) {
  const auto left = std::max(
      Duration{1000}, std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now()));
  const timeval timeout{left.count() / 1'000'000, left.count() % 1'000'000};
  ::setsockopt(call.descriptor(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  try {
    return call.receive<Sight>();
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace

Visibility survey(const Connection& root, const std::string& directory, const Unsurveyed& plan) {
  const bool is_here = ::access((directory + "/.").c_str(), F_OK) == 0;
  Look look{directory, unguessable_name(".braid-survey")};
  const std::string marker = directory + "/" + look.marker;
  if (!Descriptor(::open(marker.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    look.marker.clear();
  const Cleanup removal([&] { ::unlink(marker.c_str()); });

  std::vector<std::optional<FileCall>> calls;
  for (const auto& [cluster, node] : plan.lookouts) {
    auto& call = calls.emplace_back();
    try {
      if (!node.empty()) call.emplace(root.door(), node_station(node)).send(look);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): it counts as unanswered
    }
  }

  const auto deadline = std::chrono::steady_clock::now() + patience;
  const Sight own = is_here ? Sight::Same : Sight::Missing;
  Visibility visibility;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::optional<Sight> sight = calls[i] ? await_sight(*calls[i], deadline) : std::nullopt;
    if (plan.lookouts[i].node.empty()) sight = own;
    if (!sight) visibility.unanswered.push_back(plan.lookouts[i].cluster);
    if (sight == Sight::Missing) visibility.missing.push_back(plan.lookouts[i].cluster);
    if (sight == Sight::Namesake) visibility.namesakes.push_back(plan.lookouts[i].cluster);
  }
  if (is_here || visibility.missing.size() < calls.size()) return visibility;
  // A directory that is nowhere yet may be made by a job that this one waits for.
  return survey(root, std::filesystem::path(directory).parent_path(), plan);
}

}  // namespace braid
