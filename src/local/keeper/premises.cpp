#include "local/keeper/premises.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/cleanup.hpp"
#include "local/keeper/hooks.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/user_process.hpp"

namespace braid {

void Premises::open(Submission& submission, Meter& meter) {
  ::umask(077);
  if (shepherd_.warrants) take_owners_part(submission);
  try {
    furnish(submission);
  } catch (const Failure& failure) {
    if (!shepherd_.warrants) throw Mishap(failure.what(), true);
    // A user who spoils their own folder or quota must not be able to drain the node.
    shepherd_.workspace.clear();
    const Disguise root = Disguise::none();
    at_nodes_risk([&] { Workspace().open(run_.launch.attempt); });
    throw;
  }
  at_nodes_risk([&] {
    const Disguise root = Disguise::none();
    std::vector<int> processors;
    for (const Core& core : run_.cores)
      processors.insert(processors.end(), core.begin(), core.end());
    run_on(processors.empty() ? shepherd_.all_processors : processors);
    meter.set_limits(submission.spec.request);
    if (!shepherd_.cgroups.empty())
      meter.rely_on(cgroup_.emplace(shepherd_.cgroups, meter.memory_limit(), processors));
    if (!run_.hooks.prolog.empty())
      run_hook("prolog", run_.hooks.prolog, hook_environment(run_, submission, quarters_));
  });
  is_open_ = true;
}

void Premises::take_owners_part(const Submission& submission) {
  const User owner = shepherd_.warrants->check(run_, submission);
  if (owner.id != ::geteuid()) shepherd_.workspace.clear();
  shepherd_.disguise.reset();
  shepherd_.disguise.emplace(owner);
}

void Premises::furnish(Submission& submission) {
  Workspace& workspace = shepherd_.workspace;
  quarters_ = {workspace.open(run_.launch.attempt), workspace.host_file(host_list(run_.launch)),
               shepherd_.job_socket, submission.spec.directory};
  if (submission.spec.staging) quarters_.directory = stage_.emplace(run_, submission).directory();
  if (run_.launch.place == 0 && !submission.script.empty())
    submission.spec.command =
        script_arguments(submission, workspace.write_script(submission.script));
}

void Premises::run_epilog(const Submission& submission) {
  if (!is_open_ || run_.hooks.epilog.empty()) return;
  const Disguise root = Disguise::none();
  const Cleanup sweep([] {
    for (; !descendants_of(::getpid()).empty(); ::wait(nullptr)) signal_descendants(SIGKILL);
  });
  run_hook("epilog", run_.hooks.epilog, hook_environment(run_, submission, quarters_));
}

void Premises::close(Meter& meter) {
  const Bytes scratch = shepherd_.workspace.close() + (stage_ ? stage_->size() : 0);
  const Disguise root = Disguise::none();
  meter.finish(scratch);
}

pid_t Premises::start(const Command& command) const {
  const uid_t owner = ::geteuid();
  if (shepherd_.warrants) program_of(command);  // here, its failure can still be the job's reason
  const auto begin = [&] { return shepherd_.warrants ? spawn_as(owner, command) : spawn(command); };
  const Disguise root = Disguise::none();
  return cgroup_ ? cgroup_->start_inside(begin) : begin();
}

void Premises::kill_all() const {
  const Disguise root = Disguise::none();
  if (cgroup_) cgroup_->kill();
  signal_descendants(SIGKILL);
}

Bytes Premises::scratch_size() const {
  return shepherd_.workspace.scratch_size() + (stage_ ? stage_->size() : 0);
}

}  // namespace braid
