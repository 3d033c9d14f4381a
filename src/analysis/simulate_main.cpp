// braid-simulate table|json POLICY CORES SITE_FILE SCHEDULE TRACE: the work of `braid simulate`.
// What was not given is an empty argument.
#include <fcntl.h>
#include <unistd.h>

#include "analysis/simulation/figures.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/files.hpp"
#include "common/os/progress.hpp"
#include "common/protocol/json.hpp"

namespace braid {
namespace {

Scenario read_scenario(const std::string& file, const std::string& site_file,
                       const std::string& cores) {
  const Site site = site_file.empty() ? Site{} : read_site_file(site_file);
  if (!site.clusters.empty() && !cores.empty()) {
    fail("{} has clusters, and --cores makes one pool; give only one of them", site_file);
  }
  Trace trace = read_trace(file);
  if (trace.jobs.empty() && trace.skipped.empty())
    fail("{} has no jobs; give an SWF log or a usage.h5", file);
  Layout layout = site.clusters.empty()
                      ? as_one_pool(trace, cores.empty() ? trace.cores : std::stoll(cores))
                      : simulated_clusters(site, trace);
  Scenario scenario = scenario_of(std::move(trace), std::move(layout), site.policy);
  if (scenario.arrivals.empty())
    fail("every job of {} is skipped ({})", file, skips_text(scenario));
  return scenario;
}

int simulate(int argc, char** argv) {
  if (argc != 7) fail("braid simulate starts this program; run that instead");
  const std::string_view form = argv[1];
  const auto baseline = baseline_named(argv[2]);
  const std::string schedule_file = argv[5];
  for (const char* input : {argv[4], argv[6]}) {
    std::error_code missing;
    if (std::filesystem::equivalent(schedule_file, input, missing)) {
      fail("the schedule would overwrite {}; name another file", input);
    }
  }
  const Scenario scenario = read_scenario(argv[6], argv[4], argv[3]);
  const Descriptor output = schedule_file.empty()
                                ? Descriptor()
                                : open_file(schedule_file, O_WRONLY | O_CREAT | O_TRUNC, 0666);

  const Schedule schedule = [&] {
    const ProgressBar bar;
    return replay(scenario, baseline, [&](double part) { bar.draw(part); });
  }();
  if (output) write_all(output.get(), schedule_csv(scenario, schedule), schedule_file);
  const Figures figures = figures_of(scenario, schedule);
  fmt::print("{}",
             form == "json" ? json_text(json_of(figures)) + "\n" : figures_text(scenario, figures));
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::simulate, argc, argv); }
