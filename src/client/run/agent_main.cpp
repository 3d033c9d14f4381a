// braid-agent HOST COMMAND...: what a job's own `mpirun` calls in place of ssh. It reaches the
// job's nodes, and no others.
#include "client/run/runner.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/site/hosts.hpp"

namespace braid {
namespace {

int agent(int argc, char** argv) {
  const auto line = JobLine::of_this_process();
  if (argc < 3 || !line) fail("a job's mpirun starts this program");
  const std::string listed = variable("BRAID_NODELIST").value_or("");
  const auto nodes = split(listed, ',');
  std::size_t place = 0;
  while (place < nodes.size() && !same_host(argv[1], host_alias(nodes[place], place))) ++place;
  if (place == nodes.size()) {
    fail("host {} is not one of this job's nodes ({}); ask for it with -N or --nodelist", argv[1],
         listed);
  }

  const StepEnd end =
      run_step(line->keeper, {.attempt = line->attempt, .berths = {{nodes[place], 1}}},
               {.kind = Step::Kind::Daemon,
                .command = {"/bin/sh", "-c", join({argv + 2, argv + argc}, " ")},
                .environment = Environment::current().packed()});
  if (!end.reason.empty() && end.exit_code < 128) throw Failure(end.reason);
  return end.exit_code;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::agent, argc, argv); }
