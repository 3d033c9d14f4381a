#include "local/step/tasks.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/protocol/codec.hpp"
#include "local/core/lines.hpp"
#include "local/keeper/processes.hpp"
#include "local/step/pmix_server.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// How long half a line waits for the rest.
constexpr Duration prompt_delay = 200ms;

/// With so much output on its way, the tasks are made to wait.
constexpr Bytes most_unsent = 256 * kibibyte;

/// The end that reads, and the end that writes.
std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

class Tasks {
 public:
  Tasks(const StepLaunch& launch, Descriptor runner)
      : launch_(launch), step_(launch.step), prompts_(reactor_, [this] { flush_prompts(); }) {
    // The shepherd signals the tasks too. This stays to tell the runner how they end.
    reactor_.on_signals({SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}, [] {});
    reactor_.on_signals({SIGCHLD}, [this] { reap_all(); });
    runner_.emplace(
        reactor_, std::move(runner), max_step_frame,
        [this](std::string_view frame) { obey(decode<StepOrder>(frame)); },
        [this] {
          runner_.reset();
          throttle();
          reap_all();
        });
    runner_->on_written([this] { throttle(); });
  }

  void run() {
    try {
      if (::access((step_.directory + "/.").c_str(), X_OK) != 0)
        fail_errno("cannot enter " + step_.directory);
      if (step_.kind == Step::Kind::Tasks)
        pmix_.emplace(reactor_, launch_, [this](const StepReport& news) { report(news); });
      for (int i = 0; i < step_.berth.tasks; ++i) start(i);
    } catch (const Failure& failure) {
      report(Aborted{{127, fmt::format("{} (on node {})", failure.what(), step_.berth.node)}});
    }
    reap_all();
    while (any_left_ || !outputs_.empty()) reactor_.turn();
    pmix_.reset();
    report(Vacated{});
    while (runner_ && runner_->unwritten() > 0) reactor_.turn();
  }

 private:
  struct Source {
    Lines lines;
    bool is_error = false;
    bool spoke = false;  ///< Since prompts were last looked for.
    std::optional<Pipe> pipe;
  };

  void report(const StepReport& news) {
    if (runner_) runner_->send(encode(news));
  }

  void start(int local) {
    const int task = step_.first_task(step_.place) + local;
    Command command{.arguments = step_.command,
                    .environment = Environment(*step_.environment),
                    .directory = step_.directory,
                    .new_session = true};
    if (pmix_) {
      command.environment.set("BRAID_TASK_ID", std::to_string(task));
      command.environment.set("BRAID_LOCAL_TASK_ID", std::to_string(local));
      pmix_->admit(task, command.environment);
    }
    std::vector<Descriptor> theirs;
    if (step_.kind == Step::Kind::Terminal) {
      command.terminal = open_terminal();
      theirs.push_back(open_file(command.terminal, O_RDWR | O_NOCTTY));
    } else {
      theirs = open_pipes(task);
      command.descriptors = {theirs[0].get(), theirs[1].get(), theirs[2].get()};
    }
    if (!launch_.processors.empty()) run_on(launch_.processors.at(local));
    tasks_[spawn(command)] = task;
  }

  /// The task's ends of its standard input, output and error.
  std::vector<Descriptor> open_pipes(int task) {
    std::vector<Descriptor> theirs(1);
    if (task == 0) {
      auto [from, to] = make_pipe();
      theirs[0] = std::move(from);
      feed(std::move(to));
    }
    for (const bool is_error : {false, true}) {
      auto [from, to] = make_pipe();
      follow(std::move(from), step_.labelled ? fmt::format("{}: ", task) : "", is_error);
      theirs.push_back(std::move(to));
    }
    return theirs;
  }

  std::string open_terminal() {
    terminal_ = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!terminal_ || ::unlockpt(terminal_.get()) != 0) fail_errno("cannot open a terminal");
    resize(step_.size);
    const auto copy = [&] { return Descriptor(::fcntl(terminal_.get(), F_DUPFD_CLOEXEC, 0)); };
    follow(copy(), "", false);
    feed(copy());
    return ::ptsname(terminal_.get());
  }

  void resize(TerminalSize size) const {
    const winsize window{size.rows, size.columns};
    ::ioctl(terminal_.get(), TIOCSWINSZ, &window);
  }

  void feed(Descriptor descriptor) {
    input_.emplace(reactor_, std::move(descriptor));
    input_->on_written([this] { report(InputTaken{}); });
  }

  void follow(Descriptor descriptor, std::string label, bool is_error) {
    const bool alone = step_.first_task(std::ssize(step_.tasks)) == 1;
    const auto source = outputs_.emplace(outputs_.end(), Lines(std::move(label)), is_error);
    source->pipe.emplace(
        reactor_, std::move(descriptor),
        [this, source, alone](std::string_view bytes) {
          send(*source, source->lines.add(bytes));
          if (alone) send(*source, source->lines.flush());
          if (source->lines.is_holding()) prompts_.fire_within(prompt_delay);
          source->pipe->pause(is_congested());
        },
        [this, source] {
          send(*source, source->lines.flush());
          outputs_.erase(source);
        });
  }

  void send(Source& source, std::string bytes) {
    if (bytes.empty()) return;
    source.spoke = true;
    report(Output{source.is_error, std::move(bytes)});
  }

  /// Half a line from a task that is still writing, or being held up, is not a prompt.
  void flush_prompts() {
    for (Source& source : outputs_) {
      if (!std::exchange(source.spoke, false) && !is_congested())
        send(source, source.lines.flush());
      if (source.lines.is_holding()) prompts_.fire_within(prompt_delay);
    }
  }

  [[nodiscard]] bool is_congested() const { return runner_ && runner_->unwritten() > most_unsent; }

  void throttle() {
    for (Source& source : outputs_) source.pipe->pause(is_congested());
  }

  void obey(const StepOrder& order) {
    std::visit(Overloaded{[&](const Input& input) { take(input); },
                          [&](SendSignal each) {
                            for (const auto& [process, task] : tasks_)
                              ::kill(-process, each.signal);
                          },
                          [&](TerminalSize size) { resize(size); },
                          [&](const auto& each) {
                            if (pmix_) pmix_->obey(each);
                          }},
               order);
  }

  void take(const Input& input) {
    if (!input_) return;
    if (!input.bytes.empty()) {
      input_->write(input.bytes);
    } else if (terminal_) {
      input_->write("\x04");
    } else {
      input_.reset();
    }
  }

  /// What the tasks leave behind goes with the last of them, and all goes with the runner.
  void reap_all() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (const auto task = tasks_.extract(child))
        report(TaskEnded{task.mapped(), status, pmix_ && pmix_->has_finalized(task.mapped())});
    }
    any_left_ = child == 0;
    if (any_left_ && (tasks_.empty() || !runner_)) signal_descendants(SIGKILL);
  }

  const StepLaunch& launch_;
  const Step& step_;
  Reactor reactor_;
  Timer prompts_;
  std::optional<Channel> runner_;
  std::optional<PmixServer> pmix_;
  std::map<pid_t, int> tasks_;
  bool any_left_ = false;
  Descriptor terminal_;
  std::optional<Pipe> input_;
  std::list<Source> outputs_;
};

}  // namespace

void run_tasks(const StepLaunch& launch, Descriptor runner) {
  become_subreaper();
  Tasks(launch, std::move(runner)).run();
}

}  // namespace braid
