#include "common/job/job.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/task_set.hpp"

namespace braid {
namespace {

constexpr std::array<std::string_view, 9> state_names{"PENDING",       "RUNNING",   "COMPLETED",
                                                      "FAILED",        "CANCELLED", "TIMEOUT",
                                                      "OUT_OF_MEMORY", "NODE_FAIL", "REQUEUED"};

}  // namespace

std::string_view name_of(State state) { return state_names.at(static_cast<std::size_t>(state)); }

State state_named(std::string_view name) {
  const auto* found = std::ranges::find(state_names, name);
  if (found == state_names.end()) fail("'{}' is not a job state", name);
  return static_cast<State>(found - state_names.begin());
}

Resources need_on(const Resources& capacity, const Request& request) {
  Resources need = request.exclusive ? capacity : Resources{};
  need.cores = std::max(need.cores, request.cores());
  const auto part = [&](Bytes whole) {
    return need.cores >= capacity.cores ? whole : whole / capacity.cores * need.cores;
  };
  const Bytes memory =
      request.memory == 0 ? capacity.memory : request.memory.value_or(part(capacity.memory));
  need.memory = std::max(need.memory, memory);
  need.scratch = std::max(need.scratch, request.scratch.value_or(part(capacity.scratch)));
  need.gpus = std::max<std::int64_t>(need.gpus, request.gpus);
  return need;
}

JobRef parse_job_ref(std::string_view text) {
  const auto underscore = text.find('_');
  const auto id = to_number<std::int64_t>(text.substr(0, underscore));
  if (!id || *id < 1) fail("'{}' is not a job id; write 12, 12_3 or 12_[3-9]", text);
  if (underscore == std::string_view::npos) return {.job = JobId{*id}};
  std::string_view tasks = text.substr(underscore + 1);
  if (tasks.starts_with('[') && tasks.ends_with(']')) tasks = tasks.substr(1, tasks.size() - 2);
  return {JobId{*id}, at_place(text, [&] { return TaskSet::parse(tasks).text(); })};
}

std::string text_of(const JobRef& ref) {
  if (ref.tasks.empty()) return std::to_string(number(ref.job));
  if (to_number<int>(ref.tasks)) return fmt::format("{}_{}", number(ref.job), ref.tasks);
  return fmt::format("{}_[{}]", number(ref.job), ref.tasks);
}

}  // namespace braid
