#include "local/keeper/job_start.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/job/output_path.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {

// Open MPI 4 and 5 name the settings differently.
void confine_mpirun(Environment& environment, const Run& run) {
  prepare_for_mpirun(environment, run.one_machine);

  // Open MPI splits the agent's name at blanks, so it is found on PATH, where a blank does no harm.
  static const std::string agent_folder = ":" + installed("libexec/braid/agent").string();
  const std::string path = environment.search_path();
  if (!path.ends_with(agent_folder)) environment.set("PATH", path + agent_folder);
  for (const char* name : {"OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"})
    environment.set(name, "braid-agent");
  for (const char* name :
       {"OMPI_MCA_plm_rsh_no_tree_spawn", "PRTE_MCA_plm_ssh_no_tree_spawn",
        "OMPI_MCA_orte_leave_session_attached", "PRTE_MCA_prte_leave_session_attached",
        "OMPI_MCA_if_base_do_not_resolve"}) {
    environment.set(name, "1");
  }

  // Its own binding would override the job's affinity mask.
  environment.set("OMPI_MCA_hwloc_base_binding_policy", "none");
  environment.set("PRTE_MCA_hwloc_default_binding_policy", "none");
  if (run.cores.empty()) environment.set_default("OMPI_MCA_mpi_yield_when_idle", "1");
}

std::string host_list(const Launch& launch) {
  const auto names = split(launch.placement.nodes, ',');
  std::string text;
  std::size_t place = 0;
  for (const Part& part : launch.nodes) {
    for (int i = 0; i < part.count; ++i, ++place) {
      const bool is_here = std::cmp_equal(place, launch.place);
      text += fmt::format("{} slots={}\n",
                          is_here ? "localhost" : host_alias(names.at(place), place), part.tasks);
    }
  }
  return text;
}

void localize(Environment& environment, const Run& run, const Quarters& quarters) {
  environment.set("TMPDIR", quarters.scratch);
  environment.set("BRAID_NODENAME", run.node);
  environment.set(JobLine::variable_name, JobLine{quarters.job_socket, run.launch.attempt}.text());
  environment.set("OMPI_MCA_orte_default_hostfile", quarters.host_file);
  environment.set("PRTE_MCA_prte_default_hostfile", quarters.host_file);
  if (run.gpus) environment.set("CUDA_VISIBLE_DEVICES", join(*run.gpus, ","));
}

Environment job_environment(const Run& run, const Submission& submission,
                            const Quarters& quarters) {
  const AttemptId& attempt = run.launch.attempt;
  const JobSpec& spec = submission.spec;
  Environment environment(submission.environment);
  leave_mpi_world(environment);
  leave_slurm_job(environment);

  // A job that was submitted by a job must not take its parent's values for its user's choices.
  if (environment.get("BRAID_JOB_ID")) {
    for (const char* name :
         {"BRAID_ARRAY_TASK_ID", "BRAID_STEP_ID", "BRAID_TASK_ID", "BRAID_LOCAL_TASK_ID"})
      environment.erase(name);
    if (environment.get("OMP_NUM_THREADS") == environment.get("BRAID_CPUS_PER_TASK"))
      environment.erase("OMP_NUM_THREADS");
  }
  for (const std::string& entry : run.hooks.variables) environment.set(entry);

  const auto set = [&](std::string_view name, const auto& value) {
    environment.set(name, fmt::format("{}", value));
  };
  set("BRAID_JOB_ID", number(attempt.job));
  if (!spec.array.empty()) set("BRAID_ARRAY_TASK_ID", attempt.task);
  set("BRAID_ATTEMPT", attempt.number);
  set("BRAID_CLUSTER", run.cluster);
  set("BRAID_NODELIST", run.launch.placement.nodes);
  set("BRAID_NTASKS", spec.request.tasks);
  set("BRAID_CPUS_PER_TASK", spec.request.cores_per_task);
  set("PWD", quarters.directory);
  environment.set_default("OMP_NUM_THREADS", std::to_string(spec.request.cores_per_task));
  confine_mpirun(environment, run);
  localize(environment, run, quarters);
  return environment;
}

Environment hook_environment(const Run& run, const Submission& submission,
                             const Quarters& quarters) {
  Environment environment = Environment::current();
  environment.set("BRAID_JOB_ID", std::to_string(number(run.launch.attempt.job)));
  environment.set("BRAID_JOB_USER", submission.user);
  environment.set("BRAID_NODENAME", run.node);
  environment.set("BRAID_JOB_TMPDIR", quarters.scratch);
  environment.set(JobLine::variable_name, JobLine{quarters.job_socket, run.launch.attempt}.text());
  if (run.gpus) environment.set("CUDA_VISIBLE_DEVICES", join(*run.gpus, ","));
  return environment;
}

std::vector<std::string> after_set_up(const Hooks& hooks, std::vector<std::string> command) {
  if (hooks.environment_command.empty()) return command;
  // In a function it has arguments of its own, so it cannot lose the job's.
  const std::string script =
      fmt::format("braid_env() {{\n{}\n}}\nbraid_env && exec \"$@\"", hooks.environment_command);
  command.insert(command.begin(), {"/bin/sh", "-c", script, "env"});
  return command;
}

std::vector<std::string> script_arguments(const Submission& submission, const std::string& copy) {
  const std::string_view script = trim(submission.script);  // a blank before "#!" is a slip
  const std::string_view line =
      script.starts_with("#!") ? trim(script.substr(2, script.find('\n') - 2)) : "";
  const std::string_view interpreter = line.substr(0, line.find_first_of(" \t"));
  const std::string_view argument = trim(line.substr(interpreter.size()));

  std::vector<std::string> arguments{std::string(interpreter.empty() ? "/bin/sh" : interpreter)};
  if (!argument.empty()) arguments.emplace_back(argument);
  arguments.push_back(copy);
  arguments.insert(arguments.end(), submission.spec.command.begin() + 1,
                   submission.spec.command.end());
  return arguments;
}

OutputFiles outputs_of(const Launch& launch, const Submission& submission,
                       const std::function<Descriptor(const std::string& path, bool keep)>& open) {
  const auto paths_for = [&](int task) {
    return output_paths(submission.spec, submission.user, {launch.attempt.job, task},
                        launch.placement.nodes);
  };
  const OutputPaths own = paths_for(launch.attempt.task);
  const OutputPaths sibling =
      submission.spec.array.empty() ? OutputPaths{} : paths_for(launch.attempt.task + 1);
  const bool has_begun = launch.attempt.number > 1;
  OutputFiles files{open(own.output, has_begun || own.output == sibling.output)};
  files.error = own.error == own.output
                    ? Descriptor(::fcntl(files.output.get(), F_DUPFD_CLOEXEC, 0))
                    : open(own.error, has_begun || own.error == sibling.error);
  return files;
}

}  // namespace braid
