// braid-probe N NB THRESHOLD MEMORY PROCESSOR...
//
// Solves HPL's problem on each of a node's cores at once, and sends the rank one `Measurement` on
// standard output. One problem for each core keeps its efficiency on a node of any size, where one
// shared problem would have to grow with the node.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/codec.hpp"
#include "local/node/processor.hpp"
#include "local/probe/linpack.hpp"

namespace braid {
namespace {

/// A disturbance only ever slows a solve, so the best of a few is the steadiest reading.
constexpr int solves = 3;

/// A NaN is the worst residual of all.
double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

/// On a processor that it does not know, OpenBLAS takes a kernel that is several times too slow.
/// It chooses as it loads, so the probe has to start again.
void choose_kernel(const std::vector<std::string>& arguments) {
  if (variable("OPENBLAS_CORETYPE") || lower_case(blas_kernel()) != "prescott") return;
  const auto kernel = blas_kernel_for(processor_flags());
  if (!kernel) return;
  ::setenv("OPENBLAS_CORETYPE", kernel->c_str(), 1);
  replace_process("/proc/self/exe", arguments);
}

[[noreturn]] void solve_on(int processor, int n, int nb, Solve& best) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  run_on({processor});
  for (int i = 0; i < solves; ++i) {
    const Solve solve = solve_linpack(n, nb);
    best = {std::max(best.gflops, solve.gflops), worse(best.residual, solve.residual)};
  }
  ::_exit(0);
}

HplResult measure(ProbeProblem problem, double memory, const std::vector<int>& processors) {
  // Ranks that share a host take turns. This file is on every host, and on no two.
  const Descriptor turn = open_file("/proc/cpuinfo", O_RDONLY);
  if (::flock(turn.get(), LOCK_EX) != 0) fail_errno("cannot take a turn to probe");

  const std::size_t cores = processors.size();
  const double fitting = std::sqrt(memory / 2 / static_cast<double>(cores * sizeof(double)));
  HplResult result{.n = std::clamp(static_cast<int>(fitting), 1, problem.n),
                   .nb = problem.nb,
                   .cores = static_cast<int>(cores),
                   .kernel = blas_kernel()};
  void* shared = ::mmap(nullptr, cores * sizeof(Solve), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail_errno("cannot map memory");
  const std::span best(static_cast<Solve*>(shared), cores);
  std::vector<pid_t> solvers;
  for (std::size_t i = 0; i < cores; ++i) {
    solvers.push_back(::fork());
    if (solvers.back() < 0) fail_errno("cannot start a solver");
    if (solvers.back() == 0) solve_on(processors[i], result.n, result.nb, best[i]);
  }
  for (std::size_t i = 0; i < cores; ++i) {
    if (const int status = reap(solvers[i]); status != 0) {
      fail("the solver on processor {} {}", processors[i], describe_end(status));
    }
    result.gflops += best[i].gflops;
    result.residual = worse(result.residual, best[i].residual);
  }
  result.passed = result.residual < problem.threshold;
  return result;
}

int probe(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (argc < 6) fail("braidd starts this program; run braid probe instead");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  choose_kernel(arguments);
  std::vector<int> processors;
  for (int i = 5; i < argc; ++i) processors.push_back(std::stoi(arguments[i]));
  Measurement measurement;
  try {
    measurement.result =
        measure({std::stoi(arguments[1]), std::stoi(arguments[2]), std::stod(arguments[3])},
                std::stod(arguments[4]), processors);
  } catch (const Failure& failure) {
    measurement.error = failure.what();
  }
  return send_frame(STDOUT_FILENO, encode(NodeReport{measurement})) ? 0 : 1;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-probe", braid::probe, argc, argv);
}
