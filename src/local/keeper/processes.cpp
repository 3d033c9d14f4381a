#include "local/keeper/processes.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/files.hpp"
#include "common/os/users.hpp"

namespace braid {

void become_subreaper() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) fail_errno("cannot become a subreaper");
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", parent), gone), end;
       thread != end; thread.increment(gone)) {
    for (const auto& child : words(read_kernel_file(thread->path() / "children")))
      children.push_back(std::stoi(child));
  }
  return children;
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::vector<pid_t> found = children_of(ancestor);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto children = children_of(found[i]);
    found.insert(found.end(), children.begin(), children.end());
  }
  return found;
}

void signal_descendants(int signal) {
  const Disguise root = Disguise::none();
  for (const pid_t process : descendants_of(::getpid())) ::kill(process, signal);
}

void kill_marked(std::string_view entry) {
  const std::string mark = '\0' + std::string(entry);
  for (bool any = true; std::exchange(any, false);) {
    std::error_code changed;
    for (const auto& folder : std::filesystem::directory_iterator("/proc", changed)) {
      const auto process = to_number<pid_t>(folder.path().filename().string());
      if (!process ||
          ('\0' + read_kernel_file(folder.path() / "environ")).find(mark) == std::string::npos)
        continue;
      for (const pid_t below : descendants_of(*process)) ::kill(below, SIGKILL);
      any |= ::kill(*process, SIGKILL) == 0;
    }
  }
}

ProcessUse use_of(const std::vector<pid_t>& processes) {
  // Positions in /proc/PID/stat, counted from the field after the name.
  constexpr std::size_t first_time = 11;
  constexpr std::size_t resident_pages = 21;
  ProcessUse use;
  for (const pid_t process : processes) {
    const std::string stat = read_kernel_file(fmt::format("/proc/{}/stat", process));
    const auto fields = words(stat.substr(stat.rfind(')') + 1));
    if (fields.size() <= resident_pages) continue;
    for (std::size_t i = first_time; i < first_time + 4; ++i) {
      use.cpu_seconds += std::stod(fields[i]) / static_cast<double>(::sysconf(_SC_CLK_TCK));
    }
    use.resident += std::stoll(fields[resident_pages]) * ::sysconf(_SC_PAGESIZE);
  }
  return use;
}

std::optional<Bytes> own_memory_of(const std::vector<pid_t>& processes) {
  std::optional<Bytes> total;
  for (const pid_t process : processes) {
    const auto fields = words(read_kernel_file(fmt::format("/proc/{}/smaps_rollup", process)));
    for (std::size_t i = 0; i + 1 < fields.size(); ++i) {
      if (fields[i] != "Pss_Anon:" && fields[i] != "Pss_Shmem:") continue;
      total = total.value_or(0) + (std::stoll(fields[i + 1]) * kibibyte);
    }
  }
  return total;
}

}  // namespace braid
