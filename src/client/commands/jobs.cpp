#include <fmt/format.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"

namespace braid::commands {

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
  request.jobs = call.parse_jobs(
      {flag_option("all", 'a', "wait until the queue is empty", request.all)}, 0, SIZE_MAX);
  if (request.all != request.jobs.empty()) call.misuse("give either job ids or --all");
  const auto failures = call.connect().ask(request);
  for (const JobView& job : failures) fmt::print(stderr, "braid: {}\n", verdict_on(job));
  return failures.empty() ? 0 : 1;
}

int cancel(Invocation& call) {
  const CancelJobs request{call.parse_jobs({}, 1, SIZE_MAX)};
  call.connect().ask(request);
  return 0;
}

}  // namespace braid::commands
