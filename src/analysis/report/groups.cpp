#include "analysis/report/groups.hpp"

#include <bit>
#include <ranges>

namespace braid {
namespace {

constexpr std::size_t most_listed = 10;
constexpr std::size_t most_charted = 12;
constexpr std::size_t most_billed = 2000;

}  // namespace

void Groups::Group::add(const JobRow& job, double end, Span span) {
  constexpr double shortest_counted_run = 10;
  const double length = end - job.start;
  sums.add_time(job, std::min(end, span.to) - std::max(job.start, span.from), length);
  if (!span.holds(job.start)) return;
  sums.add_start(job);
  if (job.attempt == 1)
    slowdowns += std::max(1.0, (end - job.submit) / std::max(length, shortest_counted_run));
  if (std::isnan(job.time_limit) || std::isnan(job.end)) return;
  limit_seconds += job.time_limit;
  limited_seconds += length;
}

/// Where use was not measured, it is what the time limits left over.
double Groups::Group::unused_core_seconds() const {
  if (!std::isnan(sums.cpu_seconds)) return sums.core_seconds - sums.cpu_seconds;
  return limited_seconds > 0 ? sums.core_seconds * ((limit_seconds / limited_seconds) - 1) : 0;
}

Json Groups::Group::json(const std::string& name) const {
  return {{"name", name},
          {"attempts", sums.attempts},
          {"core_seconds", sums.core_seconds},
          {"standard_core_seconds", sums.standard_core_seconds},
          {"lost_core_seconds", sums.lost_core_seconds},
          {"memory_byte_seconds", sums.memory_byte_seconds},
          {"gpu_seconds", sums.gpu_seconds},
          {"cost", sums.cost},
          {"mean_wait", sums.mean_wait()},
          {"max_wait", sums.max_wait},
          {"slowdown", Sums::ratio(slowdowns, sums.waits)},
          {"cpu_used", sums.cpu_efficiency()},
          {"memory_used", sums.memory_efficiency()},
          {"limit_used", Sums::ratio(limited_seconds, limit_seconds)},
          {"unused_core_seconds", unused_core_seconds()}};
}

void Groups::add(const Source& source) {
  double last = NAN;
  source.each<ShareRow>(
      [&](const ShareRow& row) {
        entitlements_[row.account][row.user].add(span_, row.time, row.entitlement);
        if (std::exchange(last, row.time) != row.time)
          fairness_.add(span_, row.time, row.site_fairness);
      },
      {"time", "account", "user", "entitlement", "site_fairness"});
}

void Groups::add(const JobRow& job, double end) {
  if (!span_.holds(job.start) && (end <= span_.from || job.start >= span_.to)) return;
  Account& account = accounts_[job.account];
  account.cores.add(span_, job.start, end, static_cast<double>(job.cores));
  const auto size =
      static_cast<int>(std::bit_width(static_cast<std::uint32_t>(job.cores) | 1U) - 1) / 2;
  Group own;
  for (Group* group : {&own, &all_, &account.group, &users_[job.user], &sizes_[size]})
    group->add(job, end, span_);

  const double unused = own.unused_core_seconds();
  if (unused <= 0 ||
      (wasteful_jobs_.size() == most_listed && unused <= wasteful_jobs_.begin()->first))
    return;
  Json& entry = wasteful_jobs_.emplace(unused, own.json(job.name))->second;
  entry["id"] =
      text_of(JobRef{JobId{job.id}, job.array_task < 0 ? "" : std::to_string(job.array_task)});
  entry["user"] = job.user;
  if (wasteful_jobs_.size() > most_listed) wasteful_jobs_.erase(wasteful_jobs_.begin());
}

/// The largest first.
Json Groups::accounts(const std::vector<double>& cores) const {
  std::multimap<double, const std::pair<const std::string, Account>*, std::greater<>> ranked;
  for (const auto& each : accounts_) ranked.emplace(each.second.group.sums.core_seconds, &each);
  Json list = Json::array();
  for (const auto* each : ranked | std::views::values | std::views::take(most_billed)) {
    const auto& [name, account] = *each;
    list.push_back(account.group.json(name));
    if (list.size() > most_charted) continue;
    list.back()["use"] = fractions(account.cores.means(), cores);
    const auto rows = entitlements_.find(name);
    if (rows == entitlements_.end()) continue;
    // An account that only divides its users' own parts has a row for each of them, and none of its
    // own.
    std::vector<double> entitled(bin_count, NAN);
    for (const auto& [user, readings] : rows->second) {
      std::ranges::transform(
          entitled, readings.means(), entitled.begin(), [](double sum, double more) {
            return std::isnan(sum) || std::isnan(more) ? std::fmax(sum, more) : sum + more;
          });
      if (user.empty()) break;
    }
    list.back()["entitlement"] = fractions(entitled);
  }
  return list;
}

Json Groups::wasteful_users() const {
  std::multimap<double, Json, std::greater<>> ranked;
  for (const auto& [name, group] : users_) {
    if (group.unused_core_seconds() > 0)
      ranked.emplace(group.unused_core_seconds(), group.json(name));
  }
  Json list = Json::array();
  for (const Json& user : ranked | std::views::values | std::views::take(most_listed))
    list.push_back(user);
  return list;
}

void Groups::describe(Json& summary, const std::vector<double>& cores) const {
  summary["all"] = all_.json("");
  summary["account_count"] = accounts_.size();
  summary["accounts"] = accounts(cores);
  summary["fairness"] = fractions(fairness_.means());
  summary["sizes"] = Json::array();
  for (const auto& [power, group] : sizes_) {
    const std::int64_t least = std::int64_t{1} << (2 * power);
    summary["sizes"].push_back(group.json(fmt::format("{} to {}", least, (4 * least) - 1)));
  }
  summary["wasteful_users"] = wasteful_users();
  summary["wasteful_jobs"] = Json::array();
  for (const Json& job : wasteful_jobs_ | std::views::values | std::views::reverse)
    summary["wasteful_jobs"].push_back(job);
}

}  // namespace braid
