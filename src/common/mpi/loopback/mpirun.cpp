// Runs the real mpirun or mpiexec with Open MPI's ports on loopback, for a site on one machine.
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {
namespace {

int wrap(int argc, char** argv) {
  Environment environment = Environment::current();
  keep_on_loopback(environment);
  const auto name = std::filesystem::read_symlink("/proc/self/exe").filename();
  for (const std::filesystem::path folder : split(environment.search_path(), ':')) {
    const bool is_a_wrapper = ::access((folder / "loopback-bind.so").c_str(), F_OK) == 0;
    if (is_a_wrapper || ::access((folder / name).c_str(), X_OK) != 0) continue;
    std::vector<std::string> arguments(argv, argv + argc);
    arguments.front() = folder / name;
    replace_process(folder / name, arguments, environment);
  }
  fail("{} is not on PATH; install Open MPI (openmpi-bin on Debian)", name.string());
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::wrap, argc, argv); }
