#include <unistd.h>

#include <map>
#include <thread>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "common/os/process.hpp"
#include "common/protocol/files.hpp"

namespace braid::commands {
namespace {

/// Prints files as they grow, from whichever hosts they are on.
class Follower {
 public:
  explicit Follower(std::string door) : door_(std::move(door)) {}

  void print_news(const OutputFile& file) {
    for (Bytes& offset = printed_[file.path];;) {
      const FilePiece piece = read(file.host, {file.path, offset});
      // A job that has only just been placed has yet to make its file.
      any_exists_ |= piece.exists;
      if (piece.bytes.empty()) return;
      write_all(STDOUT_FILENO, piece.bytes, "the output");
      offset += std::ssize(piece.bytes);
    }
  }

  [[nodiscard]] bool any_exists() const { return any_exists_; }

 private:
  FilePiece read(const std::string& host, const ReadFile& request) {
    if (host == host_name()) return piece_of(request);
    constexpr std::size_t most_calls = 64;
    if (calls_.size() == most_calls && !calls_.contains(host)) calls_.erase(calls_.begin());
    return calls_.try_emplace(host, door_, host_station(host)).first->second.ask(request);
  }

  std::string door_;
  std::map<std::string, FileCall> calls_;
  std::map<std::string, Bytes> printed_;
  bool any_exists_ = false;
};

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
  Follower follower(root.door());
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{100})) {
    const JobView job = root.ask(ShowJob{request.job}).view;
    const auto files = root.ask(request);
    for (const OutputFile& file : files) follower.print_news(file);
    if (follow && !has_ended(job.state)) continue;
    if (follower.any_exists() || job.state == State::Running) return 0;
    if (!files.empty())
      fail("there is no file {} on host {}; {}", files.front().path, files.front().host,
           verdict_on(job));
    fail("there is no output, since {}{}", verdict_on(job),
         has_ended(job.state) ? "" : "; -f waits for it");
  }
}

}  // namespace braid::commands
