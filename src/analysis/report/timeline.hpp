// Jobs as bars on their nodes. A page cannot hold a million, so it keeps the largest.
#pragma once

#include "analysis/report/rounding.hpp"
#include "analysis/usage/sources.hpp"

namespace braid {

class Timeline {
 public:
  /// A job takes 12 of the budget, and one more for each of its nodes.
  Timeline(Span span, std::size_t budget) : span_(span), budget_(budget) {}

  /// Reads /samples, for the nodes.
  void add(const Source& source);
  void add(const JobRow& job, double end);

  [[nodiscard]] Json json() const;

 private:
  using LaneName = std::pair<std::string, std::string>;  ///< A cluster, and its node.

  Span span_;
  std::size_t budget_;
  std::map<LaneName, std::int64_t> cores_;
  std::multimap<double, JobRow> kept_;  ///< By core-seconds.
  std::size_t weight_ = 0;
  double dropped_ = -1;  ///< The most core-seconds of any that it has let go.
  std::int64_t seen_ = 0;
};

}  // namespace braid
