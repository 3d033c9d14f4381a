// braid-agent HOST COMMAND...
#include "common/base/failure.hpp"
#include "local/keeper/agent.hpp"

namespace braid {
namespace {

int agent(int argc, char** argv) {
  if (argc < 3) fail("a job's mpirun starts this program");
  return run_agent(argv[1], {argv + 2, argv + argc});
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::agent, argc, argv); }
