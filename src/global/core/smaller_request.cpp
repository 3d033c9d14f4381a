#include "global/core/smaller_request.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "common/base/text.hpp"

namespace braid {
namespace {

using std::chrono::minutes;

/// One way in which a request can be cut down, in whole steps.
struct Dimension {
  std::int64_t asked = 0;
  std::function<void(Request&, std::int64_t)> set;
  std::function<std::string(std::int64_t)> option;
};

Dimension count_of(const Request& asked, int Request::* field, std::string_view name) {
  return {
      asked.*field,
      [field](Request& request, std::int64_t count) { request.*field = static_cast<int>(count); },
      [name](std::int64_t count) { return fmt::format("--{}={}", name, count); }};
}

Dimension size_of(const Request& asked, std::optional<Bytes> Request::* field,
                  std::string_view name) {
  return {((asked.*field).value_or(0) + mebibyte - 1) / mebibyte,
          [field, whole = (asked.*field).value_or(0)](Request& request, std::int64_t mebibytes) {
            request.*field = std::min(whole, mebibytes * mebibyte);
          },
          [name](std::int64_t mebibytes) {
            return fmt::format("--{}={}", name, format_size(mebibytes * mebibyte));
          }};
}

Dimension time_of(const Request& asked) {
  // Past a year, no limit is taken to fit.
  constexpr std::int64_t unlimited = 365L * 24 * 60;
  const auto limit = asked.time_limit;
  const std::int64_t steps = limit ? std::chrono::ceil<minutes>(*limit).count() : unlimited;
  return {steps,
          [limit, steps](Request& request, std::int64_t count) {
            request.time_limit = count == steps ? limit : minutes{count};
          },
          [](std::int64_t count) { return "--time=" + format_duration(minutes{count}); }};
}

}  // namespace

std::optional<std::string> smaller_request(const Offer& offer, const Demand& demand, Time now) {
  const Request& asked = demand.request;
  std::vector dimensions{count_of(asked, &Request::cores_per_task, "cpus-per-task"),
                         count_of(asked, &Request::tasks, "ntasks"),
                         count_of(asked, &Request::gpus, "gpus"),
                         size_of(asked, &Request::memory, "mem"),
                         size_of(asked, &Request::memory_per_core, "mem-per-cpu"),
                         size_of(asked, &Request::scratch, "tmp"),
                         time_of(asked)};
  std::erase_if(dimensions, [](const Dimension& each) { return each.asked == 0; });

  Demand trial = demand;
  const auto fits = [&] { return offer.fit(trial, now).has_value(); };
  for (const Dimension& each : dimensions) each.set(trial.request, 1);
  if (!fits()) return std::nullopt;

  std::vector<std::string> options;
  for (const Dimension& each : dimensions) {
    std::int64_t most = 1;
    for (std::int64_t too_many = each.asked + 1; too_many - most > 1;) {
      const std::int64_t middle = std::midpoint(most, too_many);
      each.set(trial.request, middle);
      (fits() ? most : too_many) = middle;
    }
    each.set(trial.request, most);
    if (most < each.asked) options.push_back(each.option(most));
  }
  return options.empty() ? std::nullopt : std::optional(join(options, " "));
}

}  // namespace braid
