#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "common/base/failure.hpp"

namespace braid::commands {
namespace {

/// Prints what the file holds beyond `offset`, and moves `offset` on.
void print_from(const std::string& path, off_t& offset) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  std::vector<char> block(64 * kibibyte);
  while (const auto size = ::pread(file.get(), block.data(), block.size(), offset)) {
    if (size < 0) fail_errno("cannot read " + path);
    write_all(STDOUT_FILENO, {block.data(), static_cast<std::size_t>(size)}, "the output");
    offset += size;
  }
}

}  // namespace

int logs(Invocation& call) {
  bool follow = false;
  ListOutputs request;
  request.job =
      call.parse_jobs(
              {flag_option("follow", 'f', "keep printing until the job ends", follow),
               flag_option("error", 'e', "print the job's error file instead", request.errors)},
              1, 1)
          .front();
  Connection root = call.connect();
  std::map<std::string, off_t> printed;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{100})) {
    const JobView job = root.ask(ShowJob{request.job}).view;
    const auto files = root.ask(request);
    for (const auto& file : files) {
      // A job that has only just been placed has yet to make its file.
      if (std::filesystem::exists(file)) print_from(file, printed[file]);
    }
    if (follow && !has_ended(job.state)) continue;
    if (!printed.empty() || job.state == State::Running) return 0;
    if (!files.empty())
      fail("there is no file {} on this host; {}", files.front(), verdict_on(job));
    fail("there is no output, since {}{}", verdict_on(job),
         has_ended(job.state) ? "" : "; -f waits for it");
  }
}

}  // namespace braid::commands
