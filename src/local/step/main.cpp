// braid-step, with a `StepLaunch` on standard input and the step's runner as descriptor 3.
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/protocol/codec.hpp"
#include "local/step/tasks.hpp"

namespace braid {
namespace {

int step(int argc, char** /*argv*/) {
  if (argc != 2) fail("a job's shepherd starts this program; use braid run");
  run_tasks(decode<StepLaunch>(read_all(STDIN_FILENO, max_step_frame, "the step")), Descriptor(3));
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-step", braid::step, argc, argv);
}
