#include "client/when.hpp"

#include <ctime>
#include <string>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {

Time parse_moment(std::string_view text, Time now) {
  const std::string spelt = lower_case(trim(text));
  if (spelt == "now") return now;
  if (spelt.starts_with("now+")) {
    // Slurm reads a bare number here as seconds, and in a time limit as minutes.
    const std::string span = spelt.substr(4);
    return now + parse_duration(to_number<int>(span) ? span + "s" : span).value_or(Duration{});
  }
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  for (const std::string_view form : {"%Ft%T", "%Ft%R", "%F %T", "%F %R", "%F", "%T", "%R"}) {
    std::tm parts{};
    ::localtime_r(&seconds, &parts);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    const char* end = ::strptime(spelt.c_str(), std::string(form).c_str(), &parts);
    if (end == nullptr || *end != '\0') continue;

    const auto on_day = [parts](int day) {
      std::tm chosen = parts;
      chosen.tm_mday = day;
      chosen.tm_isdst = -1;
      const Time moment(std::chrono::seconds{std::mktime(&chosen)});
      return std::pair(moment, chosen.tm_mday == day);
    };
    const auto [moment, exists] = on_day(parts.tm_mday);
    if (!exists) break;
    return form.starts_with("%F") || moment > now ? moment : on_day(parts.tm_mday + 1).first;
  }
  fail("'{}' is not a date or time; write now, now+2h, 08:00 or 2027-03-01T08:00", text);
}

}  // namespace braid
