// braid-simulate table|json POLICY CORES SITE_FILE SCHEDULE USAGE TRACE: the work of `braid
// simulate`. What was not given is an empty argument.
#include <fcntl.h>
#include <unistd.h>

#include "analysis/simulation/figures.hpp"
#include "analysis/simulation/recording.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/files.hpp"
#include "common/os/progress.hpp"
#include "common/protocol/json.hpp"

namespace braid {
namespace {

Scenario read_scenario(const std::string& file, const Site& site, const std::string& cores) {
  if (!site.clusters.empty() && !cores.empty()) {
    fail("{} has clusters, and --cores makes one pool; give only one of them", site.file.string());
  }
  Trace trace = read_trace(file);
  if (trace.jobs.empty() && trace.skipped.empty())
    fail("{} has no jobs; give an SWF log or a usage.h5", file);
  Layout layout = site.clusters.empty()
                      ? as_one_pool(trace, cores.empty() ? trace.cores : std::stoll(cores))
                      : simulated_clusters(site, trace);
  const TraceCalendar calendar = trace.calendar;
  Scenario scenario = scenario_of(std::move(trace), std::move(layout), site.policy);
  scenario.calendar = calendar;
  if (scenario.arrivals.empty())
    fail("every job of {} is skipped ({})", file, skips_text(scenario));
  return scenario;
}

/// A slip of the hand must not replace a site's real usage, or any other file, with a what-if.
void check_is_replaceable(const std::string& file, const std::string& trace) {
  if (!std::filesystem::exists(file)) return;
  bool is_what_if = false;
  try {
    is_what_if = read_header(open_usage_file(file)).is_simulated();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): it is some other file
  }
  if (std::error_code missing; !is_what_if || std::filesystem::equivalent(file, trace, missing))
    fail("--usage would overwrite {}; name another file", file);
}

int simulate(int argc, char** argv) {
  if (argc != 8) fail("braid simulate starts this program; run that instead");
  const std::string_view form = argv[1];
  const auto baseline = baseline_named(argv[2]);
  const std::string schedule_file = argv[5];
  const std::string usage_file = argv[6];
  for (const char* input : {argv[4], argv[7]}) {
    std::error_code missing;
    if (std::filesystem::equivalent(schedule_file, input, missing))
      fail("the schedule would overwrite {}; name another file", input);
  }
  if (!usage_file.empty()) check_is_replaceable(usage_file, argv[7]);
  const Site site = *argv[4] == '\0' ? Site{} : read_site_file(argv[4]);
  const Scenario scenario = read_scenario(argv[7], site, argv[3]);
  std::optional<Recording> recording;
  if (!usage_file.empty())
    recording.emplace(std::filesystem::absolute(usage_file), scenario, site.prices);
  const Descriptor output = schedule_file.empty()
                                ? Descriptor()
                                : open_file(schedule_file, O_WRONLY | O_CREAT | O_TRUNC, 0666);

  const Schedule schedule = [&] {
    const ProgressBar bar;
    return replay(
        scenario, baseline, [&](double part) { bar.draw(part); },
        recording ? &*recording : nullptr);
  }();
  if (recording) recording->finish(schedule);
  if (output) write_all(output.get(), schedule_csv(scenario, schedule), schedule_file);
  const Figures figures = figures_of(scenario, schedule);
  fmt::print("{}",
             form == "json" ? json_text(json_of(figures)) + "\n" : figures_text(scenario, figures));
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::simulate, argc, argv); }
