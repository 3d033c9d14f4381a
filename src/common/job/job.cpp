#include "common/job/job.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/task_set.hpp"

namespace braid {
namespace {

constexpr std::array<std::string_view, 10> state_names{
    "PENDING", "RUNNING",       "COMPLETED", "FAILED",   "CANCELLED",
    "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "REQUEUED", "PREEMPTED"};

}  // namespace

std::string_view name_of(State state) { return state_names.at(static_cast<std::size_t>(state)); }

State state_named(std::string_view name) {
  const auto* found = std::ranges::find(state_names, name);
  if (found == state_names.end()) fail("'{}' is not a job state", name);
  return static_cast<State>(found - state_names.begin());
}

Resources need_on(const Resources& capacity, const Request& request, int tasks, bool diskless) {
  Resources need = request.exclusive ? capacity : Resources{};
  need.cores = std::max(need.cores, std::int64_t{tasks} * request.cores_per_task);
  const auto part = [&](Bytes whole) {
    return need.cores >= capacity.cores ? whole : whole / capacity.cores * need.cores;
  };
  const Bytes by_cores = request.memory_per_core
                             ? *request.memory_per_core * tasks * request.cores_per_task
                             : part(capacity.memory);
  const Bytes memory = request.memory == 0 ? capacity.memory : request.memory.value_or(by_cores);
  need.memory = std::max(need.memory, memory);
  if (diskless)
    need.memory +=
        std::min(request.scratch.value_or(0), std::max<Bytes>(0, capacity.memory - need.memory));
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

std::string jobs_text(const std::vector<JobId>& jobs) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < std::min(jobs.size(), most_named); ++i) {
    numbers.push_back(std::to_string(number(jobs[i])));
  }
  const std::size_t more = jobs.size() - numbers.size();
  return fmt::format("job{} {}{}", jobs.size() == 1 ? "" : "s", join(numbers, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace braid
