// Reads the Standard Workload Format of the Parallel Workloads Archive.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/simulation/trace.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr std::size_t field_count = 18;

/// No count, size or time in a log comes near this.
constexpr double largest_value = 1e11;

/// The fields that are used, by their place from zero.
enum Field : std::uint8_t {
  Number = 0,
  Submit = 1,
  Run = 3,
  HeldCores = 4,
  UsedKibibytes = 6,
  AskedCores = 7,
  AskedTime = 8,
  AskedKibibytes = 9,
  User = 11,
};

using Fields = std::array<double, field_count>;

Fields fields_of(std::string_view line) {
  Fields fields{};
  std::size_t count = 0;
  for (; !line.empty() && line.front() != ';'; ++count) {
    const auto* end = std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; });
    const std::string_view word(line.begin(), end);
    const auto value = to_number<double>(word);
    if (!value || std::isnan(*value) || std::abs(*value) > largest_value) {
      fail(
          "field {} is '{}', which is not a number in range; a job is {} numbers with blanks "
          "between",
          count + 1, word.substr(0, 40), field_count);
    }
    if (count < field_count) fields.at(count) = *value;
    line = trim(line.substr(word.size()));
  }
  if (count != field_count) {
    fail("it has {}, and a job has {}; mend it, or start it with ;",
         counted(static_cast<std::int64_t>(count), "field"), field_count);
  }
  return fields;
}

std::optional<std::string_view> cause_to_skip(const Fields& fields, double cores) {
  if (fields[Submit] < 0) return "no submit time";
  if (fields[Run] <= 0) return "no run time";
  if (fields[AskedTime] <= 0) return "no requested time";
  if (cores < 1) return "no size";
  return std::nullopt;
}

void add_job(Trace& trace, const Fields& fields) {
  const double cores = fields[AskedCores] > 0 ? fields[AskedCores] : fields[HeldCores];
  if (const auto cause = cause_to_skip(fields, cores)) {
    ++trace.skipped[std::string(*cause)];
    return;
  }
  constexpr double most_tasks = std::numeric_limits<int>::max();
  const int tasks = static_cast<int>(std::min(cores, most_tasks));
  const double kibibytes =
      fields[AskedKibibytes] > 0 ? fields[AskedKibibytes] : fields[UsedKibibytes];
  TraceJob job{.number = std::to_string(std::llround(fields[Number])),
               .submit = fields[Submit],
               .work = std::min(fields[Run], fields[AskedTime]),
               .limit = fields[AskedTime],
               .request = {.tasks = tasks, .most_nodes = tasks},
               .widest = std::llround(std::max(cores, fields[HeldCores])),
               .user = fmt::format("u{}", std::llround(fields[User]))};
  if (kibibytes > 0) job.request.memory_per_core = std::llround(kibibytes * kibibyte);
  trace.jobs.push_back(std::move(job));
}

/// The number in a header line such as "; MaxProcs: 338 (batch partition)", or zero.
std::int64_t header_number(std::string_view line, std::string_view key) {
  const auto pieces = split(line.substr(1), ':');
  if (pieces.size() < 2 || lower_case(trim(pieces[0])) != key) return 0;
  const auto value = words(pieces[1]);
  return value.empty() ? 0 : to_number<std::uint32_t>(value.front()).value_or(0);
}

}  // namespace

Trace parse_swf(std::string_view text) {
  Trace trace;
  std::int64_t nodes = 0;
  std::int64_t number = 0;
  try {
    while (!text.empty()) {
      ++number;
      const std::size_t length = std::min(text.find('\n'), text.size());
      const std::string_view line = trim(text.substr(0, length));
      text.remove_prefix(std::min(text.size(), length + 1));
      if (line.starts_with(';')) {
        trace.cores = std::max(trace.cores, header_number(line, "maxprocs"));
        nodes = std::max(nodes, header_number(line, "maxnodes"));
        trace.calendar.origin = std::max(trace.calendar.origin,
                                         static_cast<double>(header_number(line, "unixstarttime")));
      } else if (!line.empty()) {
        add_job(trace, fields_of(line));
      }
    }
  } catch (const Failure& failure) {
    fail("line {}: {}", number, failure.what());
  }
  if (trace.cores <= 0) trace.cores = nodes;
  return trace;
}

}  // namespace braid
