#include <fmt/format.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "common/os/progress.hpp"

namespace braid::commands {

namespace {

std::vector<JobView> wait_with_progress(const Invocation& call, const WaitForJobs& request) {
  const ProgressBar bar;
  if (!bar.is_shown()) return call.connect().ask(request);
  Connection counter = call.connect();
  std::int64_t most_left = 1;
  const auto draw = [&] {
    const auto [waiting, running] = counter.ask(CountTasks{request.jobs});
    most_left = std::max(most_left, waiting + running);
    bar.draw(1 - (static_cast<double>(waiting + running) / static_cast<double>(most_left)),
             fmt::format("{} running, {} waiting", running, waiting));
  };
  draw();
  return call.connect().ask(request, draw);
}

}  // namespace

int queue(Invocation& call) {
  ListJobs request;
  call.parse_only(
      {flag_option("all", 'a', "list the ended jobs too", request.ended_too), call.json_option()});
  fmt::print("{}", render(call.connect().ask(request), call.wants_json()));
  return 0;
}

int show(Invocation& call) {
  const JobRef job = call.parse_jobs({call.json_option()}, 1, 1).front();
  fmt::print("{}", render(call.connect().ask(ShowJob{job}), call.wants_json()));
  return 0;
}

int why(Invocation& call) {
  const JobRef job = call.parse_jobs({call.json_option()}, 1, 1).front();
  fmt::print("{}", render(call.connect().ask(ExplainJob{job}), call.wants_json()));
  return 0;
}

int wait(Invocation& call) {
  WaitForJobs request;
  request.jobs = call.parse_jobs({flag_option("all", 'a', "wait for all your jobs", request.all)},
                                 0, SIZE_MAX);
  if (request.all != request.jobs.empty()) call.misuse("give either job ids or --all");
  const auto failures = wait_with_progress(call, request);
  for (const JobView& job : failures) fmt::print(stderr, "braid: {}\n", verdict_on(job));
  return failures.empty() ? 0 : 1;
}

int cancel(Invocation& call) {
  const CancelJobs request{call.parse_jobs({}, 1, SIZE_MAX)};
  call.connect().ask(request);
  return 0;
}

}  // namespace braid::commands
