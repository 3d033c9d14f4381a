#include "client/run/runner.hpp"

#include <unistd.h>

#include <csignal>

#include "client/run/course.hpp"
#include "client/run/terminal.hpp"
#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/codec.hpp"

namespace braid {
namespace {

class Runner {
 public:
  Runner(const Grant& grant, Descriptor warnings)
      : course_(grant),
        nodes_(grant.berths.size()),
        killing_(reactor_, [this] { course_.tell_all(SendSignal{SIGKILL}); }) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      if (!is_ignored(signal)) reactor_.on_signals({signal}, [this, signal] { forward(signal); });
    }
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (!warnings) return;
    warnings_.emplace(
        reactor_, std::move(warnings), max_step_frame,
        [this](std::string_view frame) { course_.tell_all(decode<StepOrder>(frame)); },
        [this] { warnings_.reset(); });
  }

  void call(int place, Descriptor socket) {
    nodes_[place].emplace(
        reactor_, std::move(socket), max_step_frame,
        [this, place, answered = false](std::string_view frame) mutable {
          if (std::exchange(answered, true)) {
            hear(place, decode<StepReport>(frame));
          } else if (!frame.empty()) {
            course_.lose(place, std::string(frame));
          }
        },
        [this, place] {
          nodes_[place].reset();
          course_.lose(place, "its job ended there, or the site was stopped");
        });
  }

  void follow_terminal() {
    reactor_.on_signals({SIGWINCH}, [this] { course_.tell_all(terminal_size()); });
  }

  StepEnd run() {
    input_.emplace(
        reactor_, standard_input(),
        [this](std::string_view bytes) {
          tell(0, Input{std::string(bytes)});
          input_->pause(true);
        },
        [this] { tell(0, Input{}); });
    while (!course_.is_over()) {
      reactor_.turn();
      for (const auto& [place, order] : course_.take_orders()) tell(place, order);
      if (course_.is_stopping()) killing_.fire_within(Stop{}.grace);
    }
    return course_.end();
  }

 private:
  void tell(int place, const StepOrder& order) {
    if (nodes_.at(place)) nodes_[place]->send(encode(order));
  }

  void hear(int place, StepReport report) {
    if (std::holds_alternative<InputTaken>(report)) input_->pause(false);
    if (const auto* output = std::get_if<Output>(&report)) {
      try {
        write_all(output->is_error ? STDERR_FILENO : STDOUT_FILENO, output->bytes, "the output");
      } catch (const Failure& failure) {
        if (!output->is_error)
          course_.stop(errno == EPIPE ? StepEnd{128 + SIGPIPE} : StepEnd{1, failure.what()});
      }
    }
    course_.receive(place, std::move(report));
  }

  /// Tasks may catch an interrupt, so a second in short order kills them, and a third gives them
  /// up.
  void forward(int signal) {
    const auto now = std::chrono::steady_clock::now();
    if (signal == SIGINT)
      interrupts_ =
          now - std::exchange(interrupted_, now) < std::chrono::seconds{1} ? interrupts_ + 1 : 1;
    course_.tell_all(SendSignal{signal == SIGINT && interrupts_ > 1 ? SIGKILL : signal});
    for (int place = 0; interrupts_ > 2 && place < std::ssize(nodes_); ++place)
      course_.lose(place, "it was given up");
  }

  Reactor reactor_;
  Course course_;
  std::vector<std::optional<Channel>> nodes_;
  Timer killing_;
  std::optional<Channel> warnings_;
  std::optional<Pipe> input_;
  int interrupts_ = 0;
  std::chrono::steady_clock::time_point interrupted_;
};

}  // namespace

StepEnd run_step(const std::string& keeper, const Grant& grant, Step step, Descriptor warnings) {
  raise_descriptor_limit();
  Runner runner(grant, std::move(warnings));
  std::optional<RawTerminal> terminal;
  if (step.kind == Step::Kind::Terminal) {
    terminal.emplace();
    runner.follow_terminal();
    step.size = terminal_size();
  }

  step.number = grant.step;
  for (const Berth& berth : grant.berths) {
    step.nodes.push_back(berth.node);
    step.tasks.push_back(berth.tasks);
  }
  for (const Berth& berth : grant.berths) {
    step.berth = berth;
    runner.call(step.place,
                begin_call(keeper, {node_station(berth.node), ToJob{grant.attempt, step}}));
    ++step.place;
  }
  return runner.run();
}

}  // namespace braid
