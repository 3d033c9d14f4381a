#include "local/files/porter.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <future>

#include "common/base/text.hpp"
#include "local/files/parcels.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto follow_period = 250ms;

/// After so long with nothing to carry, the call is given up, and with it a process at the origin.
constexpr auto idle_patience = 10s;

/// What tells a file from a changed one.
auto stamp_of(const struct stat& status) {
  return std::tuple(status.st_ino, status.st_mode, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
}

class Porter {
 public:
  explicit Porter(BeginStaging request) : job_(std::move(request)), shipped_(job_.spools.size()) {}

  void begin() {
    with_origin([&](FileCall& origin) {
      for (Spool& spool : job_.spools) {
        origin.ask(spool.destination);
        spool.destination.empty_first = false;
      }
      if (job_.inputs.paths.empty()) return;
      origin.send(job_.inputs);
      at_place("cannot stage in", [&] { receive_archive(origin.socket(), job_.folder); });
      origin.receive<Done>();
    });
    for (const auto& entry : fs::recursive_directory_iterator(job_.folder)) {
      struct stat status{};
      if (::lstat(entry.path().c_str(), &status) == 0)
        inputs_[entry.path().lexically_relative(job_.folder)] = stamp_of(status);
    }
  }

  /// Output that cannot go home now stays in its spool.
  void follow() {
    const auto now = std::chrono::steady_clock::now();
    if (now < resume_at_) return;
    try {
      if (ship_output()) idle_since_ = now;
      if (now - idle_since_ > idle_patience) origin_.reset();
    } catch (const Failure&) {
      resume_at_ = now + idle_patience;
    }
  }

  void finish(const FinishStaging& request) {
    std::vector<std::string> unmatched;
    ship_output();
    auto parcels = results_in(job_.folder, request.paths, unmatched);
    // An input that is unchanged stays here, so that it cannot undo a later edit at home.
    const auto is_input = [&](const fs::path& name, const struct stat& status) {
      const auto found = inputs_.find(name);
      return found != inputs_.end() && found->second == stamp_of(status);
    };
    if (!parcels.empty()) {
      with_origin([&](FileCall& origin) {
        origin.send(request.destination);
        send_archive(origin.socket(), [&] { return std::move(parcels); }, false, is_input);
        origin.receive<Done>();
      });
    }
    if (request.all_required && !unmatched.empty())
      fail("the job made no {}", join(unmatched, " and no "));
  }

 private:
  /// The other side hangs up after a failure.
  void with_origin(const std::function<void(FileCall&)>& action) {
    try {
      if (!origin_) origin_.emplace(job_.keeper, job_.origin);
      action(*origin_);
    } catch (const Failure&) {
      origin_.reset();
      throw;
    }
  }

  /// False if there was none.
  bool ship_output() {
    bool any = false;
    for (std::size_t i = 0; i < shipped_.size(); ++i) {
      AppendOutput piece = job_.spools[i].destination;
      const Descriptor file = open_file(job_.spools[i].file, O_RDONLY);
      for (; !(piece.bytes = read_piece(file.get(), shipped_[i], "the output")).empty();
           any = true) {
        with_origin([&](FileCall& origin) { origin.ask(piece); });
        shipped_[i] += std::ssize(piece.bytes);
      }
    }
    return any;
  }

  BeginStaging job_;
  std::optional<FileCall> origin_;
  std::vector<Bytes> shipped_;
  std::map<fs::path, decltype(stamp_of({}))> inputs_;
  std::chrono::steady_clock::time_point idle_since_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point resume_at_;
};

}  // namespace

bool answer_with(int socket, const std::function<FileReply()>& work) {
  FileReply reply;
  try {
    reply = work();
  } catch (const std::exception& error) {
    reply = Refusal{error.what()};
  }
  return send_frame(socket, encode(reply)) && !std::holds_alternative<Refusal>(reply);
}

void escort(int shepherd, BeginStaging request) {
  std::promise<FinishStaging> told;
  auto finish = told.get_future();
  std::thread listener([&] {
    if (const auto frame = receive_frame(shepherd)) {
      if (const auto order = decode<FileRequest>(*frame);
          std::holds_alternative<FinishStaging>(order)) {
        told.set_value(std::get<FinishStaging>(order));
        receive_frame(shepherd);
      }
    }
    ::_exit(0);
  });

  Porter porter(std::move(request));
  answer_with(shepherd, [&] { return porter.begin(), Done{}; });
  while (finish.wait_for(follow_period) != std::future_status::ready) porter.follow();
  answer_with(shepherd, [&] { return porter.finish(finish.get()), Done{}; });
  ::_exit(0);
}

}  // namespace braid
