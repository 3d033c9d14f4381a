// braid-files, with a call on standard input. It makes the calls that can hang on a file system, so
// that no keeper does.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/cleanup.hpp"
#include "common/os/process.hpp"
#include "local/files/parcels.hpp"
#include "local/files/porter.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

constexpr int caller = STDIN_FILENO;

FileReply answer(const Look& request) {
  const auto can_enter = [](const std::string& path) { return ::access(path.c_str(), F_OK) == 0; };
  if (!can_enter(request.directory + "/.")) return Sight::Missing;
  return can_enter(request.directory + "/" + request.marker) ? Sight::Same : Sight::Namesake;
}

FileReply answer(const ReadFile& request) { return piece_of(request); }

FileReply answer(const AppendOutput& request) {
  ::umask(request.umask);
  at_place("on host " + host_name(), [&] {
    write_all(open_output(request.path, !request.empty_first).get(), request.bytes, request.path);
  });
  return Done{};
}

FileReply answer(const SendInputs& request) {
  send_archive(caller, [&] { return inputs_in(request.directory, request.paths); }, true);
  return Done{};
}

/// They take their places only once they have all arrived.
FileReply answer(const TakeResults& request) {
  const Time job_start = wall_time() - request.elapsed;
  ::umask(request.umask);
  std::string arrivals = request.directory + "/.braid-arriving-XXXXXX";
  if (::mkdtemp(arrivals.data()) == nullptr)
    fail_errno(fmt::format("cannot write in {} on host {}", request.directory, host_name()));
  const Cleanup removal([&] { remove_tree(arrivals); });
  receive_archive(caller, arrivals);
  merge_results(arrivals, request, job_start);
  return Done{};
}

FileReply answer(const BeginStaging& request) { escort(caller, request); }

template <class Request>
FileReply answer(const Request& /*request*/) {
  fail("no staging has begun");
}

int serve(int argc, char** /*argv*/) {
  if (argc != 2) fail("a keeper starts this program");
  while (const auto frame = receive_frame(caller)) {
    const auto work = [&] {
      return std::visit([](const auto& request) { return answer(request); },
                        decode<FileRequest>(*frame));
    };
    if (!answer_with(caller, work)) break;
  }
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-files", braid::serve, argc, argv);
}
