#include "support/live_site.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {

const char* const two_clusters = R"(
[[cluster]]
name = "fast"
hosts = ["localhost", "localhost"]
cores = 2
memory = "2G"
scratch = "10G"
speed = 2

[[cluster]]
name = "slow"
aliases = ["batch"]
hosts = ["localhost"]
cores = 4
memory = "8G"
scratch = "10G"
gpus = 2
speed = 0.5
)";

const char* const one_core = R"(
[[cluster]]
name = "tiny"
hosts = ["localhost"]
cores = 1
speed = 1
)";

void LiveSite::TearDown() {
  write("go", "");
  shell("braid down");
  if (HasFailure()) fmt::print("braid.log:\n{}", read("run/braid.log"));
  EXPECT_TRUE(eventually([&] { return processes().empty(); })) << "the site left processes behind";
  for (const int process : processes()) ::kill(process, SIGKILL);
}

Ran LiveSite::shell(const std::string& command) {
  // Commands may be left running, so each has files of its own.
  static int count = 0;
  const std::string name = fmt::format(".command-{}", ++count);
  const Descriptor out = open_file(path() / (name + ".out"), O_WRONLY | O_CREAT);
  const Descriptor err = open_file(path() / (name + ".err"), O_WRONLY | O_CREAT);
  Command run{{"bash", "-c", command}, Environment::current(), path(), {-1, out.get(), err.get()}};
  run.environment.set("PATH",
                      BUILD_DIR "/bin:" BUILD_DIR "/runs/demo:" + variable("PATH").value_or(""));
  run.environment.set("BRAID_DIR", (path() / "run").string());
  run.environment.set("BRAID_TEST_FOLDER", path().string());
  std::filesystem::create_directory(path() / "tmp");
  run.environment.set("TMPDIR", (path() / "tmp").string());
  const int status = reap(spawn(run));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(name + ".out"), read(name + ".err")};
}

std::string LiveSite::ok(const std::string& command) {
  Ran ran = shell(command);
  if (ran.status != 0) fail("'{}' exited with {}: {}{}", command, ran.status, ran.out, ran.err);
  if (ran.out.ends_with('\n')) ran.out.pop_back();
  return ran.out;
}

std::string LiveSite::refusal(const std::string& command) {
  const Ran ran = shell(command);
  EXPECT_EQ(ran.status, 1) << command;
  EXPECT_EQ(ran.out, "") << command;
  EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1) << command << "\n" << ran.err;
  return ran.err;
}

void LiveSite::up(std::string_view site) {
  write("braid.toml", site);
  ok("braid up -c braid.toml");
}

nlohmann::json LiveSite::json(const std::string& arguments) {
  return nlohmann::json::parse(ok("braid " + arguments + " --json"));
}

std::string LiveSite::submit(const std::string& options, std::string_view command) {
  write(".wrap", command);
  return ok("braid submit " + options + " --wrap \"$(<.wrap)\"");
}

nlohmann::json LiveSite::ended(const std::string& id) {
  shell("braid wait " + id);
  return job(id);
}

std::string LiveSite::h5py(const std::string& program) {
  write(".check.py", "import h5py\nf = h5py.File('run/usage.h5')\n" + program);
  return ok("/usr/bin/python3 .check.py");
}

std::vector<int> LiveSite::processes() const {
  const std::string mark = fmt::format("BRAID_TEST_FOLDER={}{}", path().string(), '\0');
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = to_number<int>(entry.path().filename().string());
    if (pid && read_kernel_file(entry.path() / "environ").find(mark) != std::string::npos)
      found.push_back(*pid);
  }
  return found;
}

bool LiveSite::eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace braid
