// braid: the command that people type.
#include <fcntl.h>
#include <unistd.h>

#include "client/commands/commands.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr std::array<CommandInfo, 29> all_commands{{
    {"up", "", "Start the scheduler, and return once jobs can run", "braid up -c braid.toml",
     commands::up},
    {"down", "", "Stop the scheduler; running jobs go back to the queue", "braid down",
     commands::down},
    {"reload", "", "Apply the site file as it now is, with no job disturbed", "braid reload",
     commands::reload},
    {"backup", "DIR", "Copy the running site's state into a new directory",
     "braid backup /backups/monday", commands::backup},
    {"submit", "SCRIPT [ARGS] | --wrap SHELL | --each-line FILE | -- COMMAND [ARGS]",
     "Queue a job, and print its id", "braid submit -n 4 -t 30m --wrap 'mpirun ./app'",
     commands::submit},
    {"run", "COMMAND [ARGS]", "Run a command as MPI ranks, and watch it; inside a job, as a step",
     "braid run -n 4 ./app", commands::run},
    {"queue", "", "List the jobs that wait or run", "braid queue --all", commands::queue},
    {"top", "", "Watch the clusters, shares and queue; q leaves", "braid top", commands::top},
    {"show", "ID", "Show one job", "braid show 12", commands::show},
    {"why", "ID", "Say why a job waits, and when it should start", "braid why 12", commands::why},
    {"logs", "ID", "Print a job's output", "braid logs -f 12", commands::logs},
    {"wait", "ID... | --all", "Wait for jobs; exit 0 only if all completed", "braid wait 12 13",
     commands::wait},
    {"cancel", "ID...", "Cancel jobs, or tasks of an array", "braid cancel 12 13_4",
     commands::cancel},
    {"hold", "ID...", "Keep waiting jobs from starting", "braid hold 12", commands::hold},
    {"release", "ID...", "Let held jobs start", "braid release 12", commands::release},
    {"requeue", "ID...", "Run jobs or tasks again, stopping them first if they run",
     "braid requeue 12 13_4", commands::requeue},
    {"update", "ID", "Change a waiting job's options, or a running one's time limit",
     "braid update 12 -t 4h", commands::update},
    {"clusters", "", "List the clusters and their ratings", "braid clusters", commands::clusters},
    {"nodes", "", "List the nodes", "braid nodes -M old", commands::nodes},
    {"shares", "", "Show each account's share and use", "braid shares", commands::shares},
    {"probe", "[FILE]", "Rate the idle nodes again, or run the real HPL",
     "braid probe -M new --hpl HPL.dat", commands::probe},
    {"drain", "NODE|CLUSTER...", "Start no more jobs on these nodes",
     "braid drain 'node[03-04]' --reason 'bad fan'", commands::drain},
    {"resume", "NODE|CLUSTER...", "Put drained nodes back in service", "braid resume node03",
     commands::resume},
    {"abandon", "NODE|CLUSTER...",
     "Vouch that nodes which are down run nothing, so that their jobs are rerun",
     "braid abandon node03", commands::abandon},
    {"reserve", "[NODE|CLUSTER...]",
     "Keep nodes free for a maintenance window, or list the windows",
     "braid reserve old --start 08:00 --duration 4h", commands::reserve},
    {"simulate", "TRACE", "Replay an SWF log or a usage.h5 on a virtual clock",
     "braid simulate log.swf.gz --policy easy", commands::simulate},
    {"usage", "[FILE...]", "Total the usage and its cost",
     "braid usage --by account,month --from 2027-01 --csv", commands::usage},
    {"report", "[FILE...]", "Write the usage up as one HTML page",
     "braid report --from 2027-01 -o january.html", commands::report},
    {"web", "", "Serve the report live, with the queue and /metrics", "braid web --port 8080",
     commands::web},
}};

void print_overview() {
  fmt::print(
      "Usage: braid [--dir DIR] COMMAND [options]\n\nSeveral unlike clusters, one queue.\n\n");
  for (const CommandInfo& command : all_commands)
    fmt::print("  {:<9} {}\n", command.name, command.summary);
  fmt::print("\nbraid COMMAND --help gives a command's options.\n");
}

/// A socket must not take the number of a standard descriptor that was closed. Using it still
/// fails.
void plug_closed_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_PATH);
  }
}

int braid(int argc, char** argv) {
  plug_closed_descriptors();
  std::string directory;
  bool help = false;
  const std::array options{text_option("dir", 0, "DIR", "", directory),
                           flag_option("help", 'h', "", help)};
  auto arguments = parse_options(options, {argv + 1, argv + argc}, Operands::EndOptions).operands;
  if (!arguments.empty() && arguments.front() == "help") {
    help = true;
    arguments.erase(arguments.begin());
  }
  if (arguments.empty()) {
    print_overview();
    return help ? 0 : 1;
  }
  const std::string name = arguments.front();
  arguments.erase(arguments.begin());
  if (help) arguments = {"--help"};

  std::vector<std::string> names;
  for (const CommandInfo& command : all_commands) {
    names.emplace_back(command.name);
    if (command.name != name) continue;
    Invocation call(command, std::move(arguments), std::move(directory));
    return command.run(call);
  }
  fail("unknown command '{}'; the nearest is '{}', and braid --help lists them all", name,
       nearest(name, names));
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::braid, argc, argv); }
