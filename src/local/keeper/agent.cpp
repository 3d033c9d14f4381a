#include "local/keeper/agent.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/codec.hpp"
#include "common/site/hosts.hpp"

namespace braid {

std::string keeper_address(std::string_view socket, const AttemptId& attempt) {
  return fmt::format("{},{},{},{},{}", socket, number(attempt.job), attempt.task, attempt.number,
                     attempt.epoch);
}

std::string host_alias(const std::string& node, std::size_t place) {
  return is_plain_name(node) ? node : fmt::format("braid-node-{}", place);
}

int run_agent(const std::string& host, const std::vector<std::string>& command) {
  const auto address = split(variable(keeper_variable).value_or(""), ',');
  if (address.size() != 5) fail("this runs only inside a job");
  const std::string listed = variable("BRAID_NODELIST").value_or("");
  const auto nodes = split(listed, ',');
  std::size_t place = 0;
  while (place < nodes.size() && !same_host(host, host_alias(nodes[place], place))) ++place;
  if (place == nodes.size()) {
    fail("host {} is not one of this job's nodes ({}); ask for it with -N or --nodelist", host,
         listed);
  }

  const Spawn request{.attempt = {JobId{std::stoll(address[1])}, std::stoi(address[2]),
                                  std::stoi(address[3]), std::stoi(address[4])},
                      .place = static_cast<int>(place),
                      .command = join(command, " "),
                      .environment = Environment::current().packed()};
  const Descriptor keeper = connect_to(address.front());
  const auto answer = keeper && send_frame(keeper.get(), encode(NodeReport{request}))
                          ? receive_frame(keeper.get())
                          : std::nullopt;
  if (!answer) fail("cannot reach {}: this node's keeper is gone", host);
  const auto ended = std::get<SpawnEnded>(decode<KeeperOrder>(*answer));
  if (!ended.error.empty()) fail("cannot start a process on {}: {}", host, ended.error);
  return ended.exit_code;
}

}  // namespace braid
