#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "client/run/runner.hpp"
#include "client/submit/job_options.hpp"
#include "client/submit/submission.hpp"
#include "client/submit/survey.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid::commands {
namespace {

using Names = std::vector<std::string_view>;

void say(std::string_view text) {
  std::fputs(("braid: " + printable(text) + "\n").c_str(), stderr);
}

Grant receive_grant(int holding) {
  const auto frame = receive_frame(holding);
  if (!frame) fail("the job is ending, so no step can start in it");
  auto answer = decode<StepAnswer>(*frame);
  if (const auto* refusal = std::get_if<Refusal>(&answer)) throw Failure(refusal->message);
  return std::get<Grant>(std::move(answer));
}

int run_in_job(const JobLine& line, const JobDraft& draft, const Names& given, Step step,
               bool overlap) {
  const auto has = [&](std::string_view name) { return std::ranges::count(given, name) > 0; };
  const Request& asked = draft.spec.request;
  const bool is_shell = step.kind == Step::Kind::Terminal;
  // A step that another has started would otherwise wait for its own parent.
  StepRequest request{.tasks = is_shell ? 1 : draft.tasks,
                      .tasks_per_node = asked.tasks_per_node,
                      .nodelist = draft.spec.nodelist,
                      .exclude = draft.spec.exclude,
                      .overlap = overlap || is_shell || variable("BRAID_STEP_ID")};
  if (has("cpus-per-task")) request.cores_per_task = asked.cores_per_task;
  if (draft.nodes) request.nodes = draft.nodes->first;
  if (has("gpus-per-node") || has("gres")) request.gpus = asked.gpus;
  if (draft.gpus) {
    request.nodes = request.nodes.value_or(1);
    request.gpus = gpus_on_each(*draft.gpus, *request.nodes);
  }
  const Submission here = submission_from_here(draft.spec, "", draft.exported);
  step.directory = here.spec.directory;
  step.environment = here.environment;

  const std::string first =
      node_station(split(variable("BRAID_NODELIST").value_or(""), ',').front());
  const Descriptor holding = begin_call(line.keeper, {first, ToJob{line.attempt, request}});
  await_answer(holding.get(), first);
  const StepEnd end = run_step(line.keeper, receive_grant(holding.get()), std::move(step));
  if (!end.reason.empty()) say(end.reason);
  return end.exit_code;
}

/// From here on these wait in the descriptor, so that no job is left behind in the queue.
Descriptor hold_interrupts() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (!is_ignored(signal)) ::sigaddset(&signals, signal);
  }
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC));
}

/// The call from the job's shepherd. Fails if the job ends first, and cancels it on an interrupt.
Descriptor await_start(const Invocation& call, Connection& root, JobId id, int listener,
                       int interrupts) {
  for (int patience_ms = 1000;; patience_ms = -1) {
    std::array<pollfd, 3> events{
        {{listener, POLLIN, 0}, {interrupts, POLLIN, 0}, {root.descriptor(), POLLIN, 0}}};
    if (::poll(events.data(), events.size(), patience_ms) == 0) {
      const WhyView why = call.connect().ask(ExplainJob{{id}});
      if (why.state == State::Pending)
        say(fmt::format("job {} waits: {}", number(id), why.explanation));
    }
    if (signalfd_siginfo signal{};
        events[1].revents != 0 && ::read(interrupts, &signal, sizeof signal) > 0) {
      call.connect().ask(CancelJobs{{{id}}});
      say(fmt::format("job {} is cancelled", number(id)));
      std::exit(128 + static_cast<int>(signal.ssi_signo));
    }
    if (Descriptor holding = accept_on(listener)) return holding;
    if (events[2].revents != 0 && root.await_reply())
      throw Failure(verdict_on(std::get<WaitForJobs::Reply>(root.receive()).at(0)));
  }
}

/// Nothing if it completed, or if the scheduler has been restarted meanwhile and does not answer.
std::optional<JobView> await_failure(const Invocation& call, Connection& root, JobId id) {
  WaitForJobs::Reply failures;
  try {
    failures = std::get<WaitForJobs::Reply>(root.receive());
  } catch (const Failure&) {
    if (auto again = Connection::try_open(call.directory()))
      failures = again->ask(WaitForJobs{{{id}}});
  }
  return failures.empty() ? std::nullopt : std::optional(failures.front());
}

int run_as_job(const Invocation& call, JobDraft draft, Step step) {
  const std::string exported = draft.exported;
  JobSpec spec = std::move(draft).finish();
  if (spec.name.empty()) spec.name = std::filesystem::path(step.command.front()).filename();
  spec.command = step.command;
  spec.requeue = false;
  spec.terminal = step.kind == Step::Kind::Terminal;
  spec.caller = unguessable_name(ToRunner::prefix);
  const Descriptor listener = listen_on(spec.caller);

  Connection root = call.connect();
  const Descriptor interrupts = hold_interrupts();
  const JobId id = submit_job(root, submission_from_here(std::move(spec), "", exported));
  root.send(WaitForJobs{{{id}}});
  const Descriptor holding = await_start(call, root, id, listener.get(), interrupts.get());
  const Grant grant = receive_grant(holding.get());
  const StepEnd end = run_step(root.door(), grant, std::move(step),
                               Descriptor(::fcntl(holding.get(), F_DUPFD_CLOEXEC, 0)));
  send_frame(holding.get(), encode(end));

  // The job may have a better reason, such as its time limit, and its results may be on their way.
  const auto failure = await_failure(call, root, id);
  if (failure && (failure->state != State::Failed || failure->reason.value_or("") != end.reason)) {
    say(verdict_on(*failure));
  } else if (!end.reason.empty()) {
    say(end.reason);
  }
  return std::max(end.exit_code, failure ? 1 : 0);
}

}  // namespace

int run(Invocation& call) {
  JobDraft draft;
  Step step;
  bool overlap = false;
  Names given;
  const auto line = JobLine::of_this_process();
  const Names batch_only{"array", "output", "error", "requeue", "no-requeue"};
  const Names for_steps{"ntasks",        "cpus-per-task", "nodes",    "ntasks-per-node", "gpus",
                        "gpus-per-node", "gres",          "nodelist", "exclude",         "chdir",
                        "export",        "exclusive",     "job-name"};

  auto options = job_options(draft);
  std::erase_if(options, [&](const Option& option) {
    return std::ranges::count(batch_only, option.name) > 0;
  });
  for (Option& option : options) {
    option.apply = [&, name = option.name, apply = option.apply](const std::string& text) {
      if (line && std::ranges::count(for_steps, name) == 0)
        fail("inside a job, a step takes this from the job; leave it out");
      given.emplace_back(name);
      apply(text);
    };
  }
  options.push_back({"pty", 0, "", "run one task on a terminal, as for a shell",
                     [&](const std::string&) { step.kind = Step::Kind::Terminal; }});
  options.push_back(
      flag_option("label", 'l', "start each line of output with its task's number", step.labelled));
  options.push_back(flag_option(
      "overlap", 0, "inside a job, share cores with other steps and do not wait", overlap));
  step.command = call.parse(std::move(options), Operands::EndOptions).operands;
  if (step.command.empty() && step.kind == Step::Kind::Terminal)
    step.command = {variable("SHELL").value_or("/bin/sh")};
  if (step.command.empty()) call.misuse("there is nothing to run");

  return line ? run_in_job(*line, draft, given, std::move(step), overlap)
              : run_as_job(call, std::move(draft), std::move(step));
}

}  // namespace braid::commands
