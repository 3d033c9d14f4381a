#include "local/keeper/step_start.hpp"

#include <fmt/format.h>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {
namespace {

Environment environment_of(const Step& step, const Run& run, const Submission& submission,
                           const Quarters& quarters) {
  if (!step.environment) return job_environment(run, submission, quarters);
  Environment environment(*step.environment);
  if (step.kind != Step::Kind::Daemon) {
    leave_mpi_world(environment);
    confine_mpirun(environment, run);
  }
  localize(environment, run, quarters);
  return environment;
}

void describe_tasks(Environment& environment, const Step& step, const Run& run) {
  const std::string cores = std::to_string(std::ssize(step.berth.cores) / step.berth.tasks);
  if (environment.get("OMP_NUM_THREADS") == environment.get("BRAID_CPUS_PER_TASK"))
    environment.set("OMP_NUM_THREADS", cores);
  environment.set("BRAID_CPUS_PER_TASK", cores);
  environment.set("BRAID_STEP_ID", std::to_string(step.number));
  environment.set("BRAID_NTASKS", std::to_string(step.first_task(std::ssize(step.tasks))));
  // Otherwise Open MPI 4 takes each process for a world of its own.
  environment.set("OMPI_MCA_schizo", "^orte");
  if (run.one_machine) keep_on_loopback(environment);
}

}  // namespace

StepLaunch launch_of(Step step, const Run& run, const Submission& submission,
                     const Quarters& quarters) {
  if (step.command.empty() || step.berth.tasks < 1 ||
      step.berth.tasks > run.launch.placement.resources.cores)
    fail("the step does not fit in its job");
  Environment environment = environment_of(step, run, submission, quarters);
  if (!step.environment) step.command = after_set_up(run.hooks, std::move(step.command));
  if (step.directory.empty()) step.directory = quarters.directory;
  environment.set("PWD", step.directory);
  if (step.kind == Step::Kind::Tasks) describe_tasks(environment, step, run);
  // Nodes that one machine plays would give their shared-memory files the same names.
  if (run.one_machine && run.launch.place > 0)
    environment.set("OMPI_MCA_btl_vader_backing_directory", quarters.scratch);
  if (step.berth.gpus && run.gpus) {
    std::vector<std::string> gpus;
    for (const int gpu : *step.berth.gpus) gpus.push_back(run.gpus->at(gpu));
    environment.set("CUDA_VISIBLE_DEVICES", join(gpus, ","));
  }
  step.environment = environment.packed();

  const auto& [job, task, attempt, epoch] = run.launch.attempt;
  StepLaunch launch{
      .name = fmt::format("braid.{}.{}.{}.{}", number(job), task, attempt, step.number),
      .scratch = quarters.scratch,
      .topology_file = std::filesystem::path(quarters.scratch).replace_filename("topology.xml")};
  if (step.kind == Step::Kind::Tasks && !run.cores.empty()) {
    const auto& cores = step.berth.cores;
    launch.processors.resize(step.berth.tasks);
    for (std::size_t i = 0; i < cores.size(); ++i) {
      std::ranges::copy(run.cores.at(cores[i]),
                        std::back_inserter(launch.processors[i * step.berth.tasks / cores.size()]));
    }
  }
  launch.step = std::move(step);
  return launch;
}

}  // namespace braid
