#include "local/keeper/cgroup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/cleanup.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/users.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

/// A cgroup that gives controllers to its children may hold no process, so they all move here.
constexpr std::string_view scheduler_leaf = "braid-scheduler";

bool try_set(const fs::path& file, std::string_view value) {
  const Descriptor control(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return ::write(control.get(), value.data(), value.size()) >= 0;
}

void set(const fs::path& file, std::string_view value) {
  write_all(open_file(file, O_WRONLY).get(), value, file.string());
}

std::int64_t value_in(const std::vector<std::string>& fields, std::string_view key) {
  const auto found = std::ranges::find(fields, key);
  return fields.end() - found > 1 ? std::stoll(*std::next(found)) : 0;
}

bool is_delegated(const fs::path& group) {
  const auto is_ours = [](const fs::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid();
  };
  const auto is_marked = [&](const char* name) {
    char mark = 0;
    return ::getxattr(group.c_str(), name, &mark, 1) == 1 && mark == '1';
  };
  return is_ours(group / "cgroup.subtree_control") &&
         (is_marked("user.delegate") || is_marked("trusted.delegate") ||
          !is_ours(group.parent_path()));
}

}  // namespace

fs::path claim_delegated_cgroup() {
  const fs::path mount = "/sys/fs/cgroup";
  const std::string membership = read_kernel_file("/proc/self/cgroup");
  if (!membership.starts_with("0::/")) return {};
  fs::path below = trim(std::string_view(membership).substr(4));
  if (below.filename() == scheduler_leaf) below = below.parent_path();
  fs::path group = mount / below;
  const auto controllers = words(read_kernel_file(group / "cgroup.controllers"));
  // The top is the machine's or a container's, however it is marked.
  if (below.empty() || std::ranges::count(controllers, "memory") == 0 || !is_delegated(group))
    return {};

  ::mkdir((group / scheduler_leaf).c_str(), 0755);
  constexpr int most_rounds = 100;  // processes may be born while others move
  for (int round = 0; round < most_rounds; ++round) {
    for (const auto& process : words(read_kernel_file(group / "cgroup.procs")))
      try_set(group / scheduler_leaf / "cgroup.procs", process);
    if (!try_set(group / "cgroup.subtree_control", "+memory")) continue;
    try_set(group / "cgroup.subtree_control", "+cpuset");
    return group;
  }
  return {};
}

fs::path Cgroup::of_shepherd(const fs::path& subtree, pid_t shepherd) {
  return subtree / fmt::format("braid-job-{}", shepherd);
}

Cgroup::Cgroup(const fs::path& subtree, std::optional<Bytes> memory,
               const std::vector<int>& processors)
    : path_(of_shepherd(subtree, ::getpid())) {
  ::rmdir(path_.c_str());  // its counts would be an earlier job's
  if (::mkdir(path_.c_str(), 0755) != 0) fail_errno("cannot make the cgroup " + path_.string());
  ::chmod(path_.c_str(), 0755);  // a job of another user's may want to read its limits
  if (!processors.empty())
    try_set(path_ / "cpuset.cpus", fmt::format("{}", fmt::join(processors, ",")));
  if (!memory) return;
  set(path_ / "memory.max", std::to_string(*memory));
  try_set(path_ / "memory.swap.max", "0");
}

Cgroup::~Cgroup() {
  const Disguise root = Disguise::none();
  ::rmdir(path_.c_str());
}

pid_t Cgroup::start_inside(const std::function<pid_t()>& start) const {
  const Cleanup leave([&] { try_set(path_.parent_path() / scheduler_leaf / "cgroup.procs", "0"); });
  set(path_ / "cgroup.procs", "0");
  return start();
}

void Cgroup::kill() const { try_set(path_ / "cgroup.kill", "1"); }

Cgroup::Use Cgroup::use() const {
  const auto fields_of = [&](const char* file) { return words(read_kernel_file(path_ / file)); };
  const auto memory = fields_of("memory.stat");
  return {.cpu_seconds = static_cast<double>(value_in(fields_of("cpu.stat"), "usage_usec")) / 1e6,
          .anonymous = value_in(memory, "anon"),
          .shared = value_in(memory, "shmem"),
          .peak = to_number<Bytes>(trim(read_kernel_file(path_ / "memory.peak"))).value_or(0),
          .was_oom_killed = value_in(fields_of("memory.events"), "oom_kill") > 0};
}

}  // namespace braid
