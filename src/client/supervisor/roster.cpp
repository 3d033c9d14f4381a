#include "client/supervisor/roster.hpp"

namespace braid {

Roster::Record& Roster::record_of(const std::string& host, Time now) {
  Record& record = records_[host];
  if (now - std::max(record.last, record.due) > memory) record = {};
  record.last = now;
  return record;
}

void Roster::leave_out(const std::string& host, std::string reason, Duration first_wait, Time now) {
  Record& record = record_of(host, now);
  record.due = now + std::min(longest_wait, first_wait * (1 << std::min(record.failures++, 16)));
  absent_[host] = std::move(reason);
}

void Roster::blame(const std::string& host, Duration first_wait, Time now) {
  if (++record_of(host, now).deaths >= most_deaths)
    leave_out(host, "its rank keeps dying", first_wait, now);
}

std::set<std::string> Roster::due(Time now) const {
  std::set<std::string> hosts;
  for (const auto& [host, reason] : absent_) {
    if (records_.at(host).due <= now) hosts.insert(host);
  }
  return hosts;
}

}  // namespace braid
