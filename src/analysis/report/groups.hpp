// Who got what: accounts against their entitlements, waits by size, and requests against use.
#pragma once

#include "analysis/report/rounding.hpp"
#include "analysis/report/series.hpp"

namespace braid {

class Groups {
 public:
  explicit Groups(Span span) : span_(span) {}

  /// Reads /shares.
  void add(const Source& source);
  void add(const JobRow& job, double end);

  /// Adds its parts to a report's summary. `cores` is what the site had.
  void describe(Json& summary, const std::vector<double>& cores) const;

 private:
  struct Group {
    Sums sums;
    double slowdowns = 0;  ///< Bounded, summed over the waits.
    double limit_seconds = 0;
    double limited_seconds = 0;  ///< Run by the ended attempts that had those limits.

    void add(const JobRow& job, double end, Span span);
    [[nodiscard]] Json json(const std::string& name) const;
    [[nodiscard]] double unused_core_seconds() const;
  };

  struct Account {
    Group group;
    Series cores;
  };

  [[nodiscard]] Json accounts(const std::vector<double>& cores) const;
  [[nodiscard]] Json wasteful_users() const;

  Span span_;
  Group all_;
  std::map<std::string, Account> accounts_;
  std::map<std::string, Group> users_;
  std::map<int, Group> sizes_;  ///< By the power of four that the cores reach.
  std::map<std::string, std::map<std::string, Readings>> entitlements_;  ///< By account and user.
  Readings fairness_;
  std::multimap<double, Json> wasteful_jobs_;
};

}  // namespace braid
