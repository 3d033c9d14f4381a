// A record of past jobs, to be replayed.
#pragma once

#include <filesystem>
#include <map>

#include "common/job/job.hpp"
#include "common/site/layout.hpp"

namespace braid {

struct TraceJob {
  std::string number;           ///< As the trace has it.
  double submit = 0;            ///< Seconds, on the trace's own clock.
  double work = 0;              ///< Standard seconds: how long it runs at speed 1.
  std::optional<double> limit;  ///< Standard seconds too.
  Request request;              ///< Without a time limit.
  std::int64_t widest = 0;      ///< The most cores that it is known to have asked for or held.
  std::string user;
  std::string account;
  std::string name;
};

/// Where a trace lies in real time.
struct TraceCalendar {
  double origin = 0;  ///< The Unix time of its zero.
  std::string time_zone = "UTC";
};

struct Trace {
  std::vector<TraceJob> jobs;
  std::map<std::string, std::int64_t> skipped;  ///< By cause.
  std::int64_t cores = 0;                       ///< Of the site where it was recorded.
  double speed = 1;                             ///< Their mean.
  Layout clusters;                              ///< That site, if the trace tells of it.
  TraceCalendar calendar;
};

inline constexpr Bytes max_swf_size = gibibyte;

/// Reads a log in the Standard Workload Format. A failure names the line.
Trace parse_swf(std::string_view text);

Trace read_usage_trace(const std::filesystem::path& file);

/// Reads an SWF log, plain or gzip, or a usage.h5. A failure names the file.
Trace read_trace(const std::filesystem::path& file);

}  // namespace braid
