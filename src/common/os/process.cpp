#include "common/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

using ProcessorMask = std::array<cpu_set_t, 8>;  // as many as Linux can have

bool defines(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Time wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Time steady_time() {
  return Time(std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()));
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path scratch_root() {
  return std::filesystem::absolute(variable("TMPDIR").value_or("/tmp"));
}

std::filesystem::path installed(std::string_view file) {
  static const auto prefix = [] {
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    const auto helpers = self.rfind("/libexec/braid/");
    return helpers == std::string::npos ? std::filesystem::path(self).parent_path().parent_path()
                                        : std::filesystem::path(self.substr(0, helpers + 1));
  }();
  return prefix / file;
}

std::string local_time(Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", ::localtime_r(&seconds, &local));
  return text.data();
}

void log_line(std::string_view text) {
  std::fputs(fmt::format("{} {}\n", local_time(wall_time()), printable(text)).c_str(), stderr);
}

Environment Environment::current() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry)
    environment.entries_.emplace_back(*entry);
  return environment;
}

Environment::Environment(std::string_view packed) : entries_(split(packed, '\0')) {
  entries_.pop_back();
}

std::string Environment::packed() const {
  std::string packed;
  for (const auto& entry : entries_) packed.append(entry).push_back('\0');
  return packed;
}

std::optional<std::string> Environment::get(std::string_view name) const {
  for (const auto& entry : entries_) {
    if (defines(entry, name)) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::string Environment::search_path() const {
  return get("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
}

void Environment::set(std::string_view name, std::string_view value) {
  erase(name);
  entries_.push_back(fmt::format("{}={}", name, value));
}

void Environment::set(std::string_view entry) {
  set(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
}

void Environment::set_default(std::string_view name, std::string_view value) {
  if (!get(name)) set(name, value);
}

void Environment::erase(std::string_view name) {
  std::erase_if(entries_, [&](const std::string& entry) { return defines(entry, name); });
}

void Environment::erase_prefixed(std::string_view prefix) {
  std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(prefix); });
}

/// posix_spawnp would search this process's PATH, not the child's.
std::string program_of(const Command& command) {
  const std::string& name = command.arguments.front();
  if (name.find('/') != std::string::npos) return name;
  for (const auto& folder : split(command.environment.search_path(), ':')) {
    std::string path = folder.starts_with('/') ? folder : command.directory + "/" + folder;
    path += "/" + name;
    if (may_access(path, X_OK) && !std::filesystem::is_directory(path)) return path;
  }
  fail("cannot run {}: not found on PATH", name);
}

pid_t spawn(const Command& command) {
  const std::string program = program_of(command);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> cleanup(
      &actions, ::posix_spawn_file_actions_destroy);
  const char* blank = command.terminal.empty() ? "/dev/null" : command.terminal.c_str();
  int target = 0;
  for (const int source : command.descriptors) {
    if (source < 0) ::posix_spawn_file_actions_addopen(&actions, target, blank, O_RDWR, 0);
    if (source >= 0) ::posix_spawn_file_actions_adddup2(&actions, source, target);
    ++target;
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, target);
  ::posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr short resets = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  ::posix_spawnattr_setflags(&attributes,
                             command.new_session ? resets | POSIX_SPAWN_SETSID : resets);

  pid_t child = 0;
  errno = ::posix_spawn(&child, program.c_str(), &actions, &attributes,
                        pointers_to(command.arguments).data(),
                        pointers_to(command.environment.entries()).data());
  if (errno != 0) fail_errno("cannot run " + program);
  return child;
}

Captured capture(Command command, Duration patience) {
  const Descriptor output = memory_file();
  command.descriptors = {-1, output.get(), output.get()};
  command.new_session = true;
  const pid_t child = spawn(command);
  const bool in_time = await_exit(child, patience);
  if (!in_time) ::kill(-child, SIGKILL);
  const int status = reap(child);
  const off_t size = ::lseek(output.get(), 0, SEEK_END);
  std::string tail(std::min<Bytes>(size, mebibyte), '\0');
  std::ignore = ::pread(output.get(), tail.data(), tail.size(), size - std::ssize(tail));
  return {in_time ? std::optional(status) : std::nullopt, std::move(tail)};
}

void replace_process(const std::filesystem::path& program,
                     const std::vector<std::string>& arguments, const Environment& environment) {
  ::execve(program.c_str(), pointers_to(arguments).data(),
           pointers_to(environment.entries()).data());
  fail_errno("cannot run " + program.string());
}

int reap(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

bool await_exit(pid_t process, Duration patience) {
  const Descriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)));
  pollfd exited{handle.get(), POLLIN, 0};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(patience).count();
  return !handle || ::poll(&exited, 1, static_cast<int>(milliseconds)) != 0;
}

bool is_ignored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  if (name == nullptr) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return fmt::format("was killed by SIG{}", name);
}

void run_on(const std::vector<int>& processors) {
  ProcessorMask mask{};
  for (const int processor : processors) CPU_SET_S(processor, sizeof mask, mask.data());
  if (::sched_setaffinity(0, sizeof mask, mask.data()) != 0)
    fail_errno("cannot set the affinity mask");
}

std::vector<int> processors_of(pid_t process) {
  ProcessorMask mask{};
  if (::sched_getaffinity(process, sizeof mask, mask.data()) != 0)
    fail_errno("cannot read the affinity mask");
  std::vector<int> processors;
  for (int processor = 0; processor < CPU_SETSIZE * std::ssize(mask); ++processor) {
    if (CPU_ISSET_S(processor, sizeof mask, mask.data())) processors.push_back(processor);
  }
  return processors;
}

}  // namespace braid
