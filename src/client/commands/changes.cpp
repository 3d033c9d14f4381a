#include <algorithm>

#include "client/commands/commands.hpp"
#include "client/submit/job_options.hpp"

namespace braid::commands {
namespace {

int set_held(Invocation& call, bool held) {
  const HoldJobs request{call.parse_jobs({}, 1, SIZE_MAX), held};
  call.connect().ask(request);
  return 0;
}

}  // namespace

int hold(Invocation& call) { return set_held(call, true); }

int release(Invocation& call) { return set_held(call, false); }

int requeue(Invocation& call) {
  const RequeueJobs request{call.parse_jobs({}, 1, SIZE_MAX)};
  call.connect().ask(request);
  return 0;
}

int update(Invocation& call) {
  JobDraft draft;
  bool changed = false;
  const auto apply_options = [&] {
    auto options = job_options(draft);
    // These were settled at submission, or would lose the job's earlier output.
    std::erase_if(options, [](const Option& option) {
      return std::ranges::count(
                 std::array<std::string_view, 7>{"export", "chdir", "output", "error", "stage",
                                                 "stage-in", "stage-out"},
                 option.name) > 0;
    });
    for (Option& option : options) {
      option.apply = [&changed, apply = option.apply](const std::string& text) {
        apply(text);
        changed = true;
      };
    }
    return call.parse_jobs(std::move(options), 1, 1).front();
  };
  const JobRef job = apply_options();
  if (!changed) call.misuse("give an option to change");

  Connection root = call.connect();
  const JobSpec old = root.ask(GetSpec{job});
  draft = {.spec = old};
  apply_options();
  draft.keep_size_of(old);
  root.ask(UpdateJob{job, std::move(draft).finish()});
  return 0;
}

}  // namespace braid::commands
