#include "common/os/when.hpp"

#include <algorithm>
#include <array>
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

std::pair<Time, Time> parse_past(std::string_view text, Time now) {
  const std::string spelt = lower_case(trim(text));
  if (spelt.starts_with("now-")) {
    const Time then = now - (parse_moment("now+" + spelt.substr(4), now) - now);
    return {then, then};
  }
  const auto parts = split(spelt, '-');
  const auto is_number = [](const std::string& part) {
    return to_number<unsigned short>(part).has_value();
  };
  if (parts.size() > 3 || parts.front().size() != 4 || !std::ranges::all_of(parts, is_number)) {
    if (parts.size() < 3 && spelt != "now")
      fail("'{}' is not a date; write 2027-03, 2027-03-01, 2027-03-01T08:00 or now-7d", text);
    return {parse_moment(spelt, now), parse_moment(spelt, now)};
  }
  const Time first =
      parse_moment(spelt + std::string("-01-01").substr(3 * (parts.size() - 1)), now);
  const std::time_t seconds = std::chrono::system_clock::to_time_t(first);
  std::tm next{};
  ::localtime_r(&seconds, &next);
  ++(next.*std::array{&std::tm::tm_year, &std::tm::tm_mon, &std::tm::tm_mday}.at(parts.size() - 1));
  next.tm_hour = 0;
  next.tm_isdst = -1;
  return {first, Time(std::chrono::seconds{std::mktime(&next)})};
}

}  // namespace braid
