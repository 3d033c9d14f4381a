// This process, and starting others.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/os/files.hpp"

namespace braid {

Time wall_time();

/// A time that no step of the clock changes. It means the same to every process on one host.
Time steady_time();

/// "2027-01-31 22:00:00", in this host's time zone.
std::string local_time(Time time);

std::string host_name();
std::optional<std::string> variable(const char* name);

/// Where this host keeps scratch files: $TMPDIR, else /tmp.
std::filesystem::path scratch_root();

/// A file of this installation, such as "libexec/braid/braid-keeper". The build tree has the same
/// shape.
std::filesystem::path installed(std::string_view file);

/// Writes a line with the time to stderr, which `braid up` sends to the run directory's log.
void log_line(std::string_view text);

class Environment {
 public:
  static Environment current();

  /// Reads NAME=value entries, each ended by a NUL, as `packed` writes them.
  explicit Environment(std::string_view packed = {});
  [[nodiscard]] std::string packed() const;

  [[nodiscard]] std::optional<std::string> get(std::string_view name) const;
  /// Its PATH, or the usual one.
  [[nodiscard]] std::string search_path() const;
  void set(std::string_view name, std::string_view value);
  void set(std::string_view entry);  ///< NAME=value.
  void set_default(std::string_view name, std::string_view value);
  void erase(std::string_view name);
  void erase_prefixed(std::string_view prefix);

  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

 private:
  std::vector<std::string> entries_;
};

struct Command {
  std::vector<std::string> arguments;  ///< The first is looked up on the environment's PATH.
  Environment environment;
  std::string directory = "/";

  /// The child's descriptors from 0 up, as ours; -1 is /dev/null. It inherits no other.
  std::vector<int> descriptors{-1, -1, -1};
  bool new_session = false;
  std::string terminal;  ///< Controls the new session, and stands in for /dev/null.
};

/// The path of the command's program. Fails if it is not on the command's PATH.
std::string program_of(const Command& command);

/// Starts a child with default signal handling. A failure names the program.
pid_t spawn(const Command& command);

struct Captured {
  std::optional<int> status;  ///< Nothing if it ran out of time.
  std::string output;         ///< With its errors; the last MiB at most.
};

/// Runs a command to its end, or kills its session when `patience` is over.
Captured capture(Command command, Duration patience);

/// Replaces this process. `program` is a path.
[[noreturn]] void replace_process(const std::filesystem::path& program,
                                  const std::vector<std::string>& arguments,
                                  const Environment& environment = Environment::current());

/// Waits for a child, and returns its wait status.
int reap(pid_t child);

/// Waits for any process to exit, and does not reap it. False if it has not by then.
bool await_exit(pid_t process, Duration patience);

/// Whether this process was told to ignore the signal, as by nohup.
bool is_ignored(int signal);

/// As a shell gives it, from a wait status.
int exit_code_of(int status);

/// "exited with 3" or "was killed by SIGSEGV", from a wait status.
std::string describe_end(int status);

/// Keeps this process, and the children that it starts from now on, on these processors.
void run_on(const std::vector<int>& processors);
std::vector<int> processors_of(pid_t process);

}  // namespace braid
