// Which hosts are left out of the world, and when each may be tried again. It is pure.
//
// A host that keeps failing is kept out for twice as long each time, so it cannot keep the site
// restarting.
#pragma once

#include <set>

#include "common/site/layout.hpp"

namespace braid {

class Roster {
 public:
  /// After so long without a failure, a host has a clean record.
  static constexpr Duration memory = std::chrono::hours{1};
  static constexpr Duration longest_wait = std::chrono::minutes{30};

  /// A host whose rank dies this often is left out, though it answers.
  static constexpr int most_deaths = 3;

  /// `first_wait` is how long a host stays out after its first failure.
  void leave_out(const std::string& host, std::string reason, Duration first_wait, Time now);

  /// A rank there has died.
  void blame(const std::string& host, Duration first_wait, Time now);

  /// Those whose wait is over.
  [[nodiscard]] std::set<std::string> due(Time now) const;

  void take_back(const std::string& host) { absent_.erase(host); }

  /// Forgets all, as when an operator has changed the site.
  void clear() { *this = {}; }

  [[nodiscard]] const Absences& absent() const { return absent_; }

 private:
  struct Record {
    int failures = 0;
    int deaths = 0;
    Time last;
    Time due;
  };

  Record& record_of(const std::string& host, Time now);

  Absences absent_;
  std::map<std::string, Record> records_;
};

}  // namespace braid
