// Usage, totalled by any of its keys.
#pragma once

#include "analysis/usage/sources.hpp"
#include "analysis/usage/sums.hpp"

namespace braid {

struct UsageQuery {
  std::vector<std::string> by;  ///< Of user, account, cluster, state, day, week and month.
  std::string from;
  std::string to;
  std::vector<PriceRow> prices;  ///< If there are any, in place of the files' own.
};

/// Reads "account,month". Fails on a word that is no key.
std::vector<std::string> parse_keys(std::string_view text);

struct Totals {
  std::vector<std::pair<std::vector<std::string>, Sums>> groups;  ///< In the order of their keys.
  Sums all;
};

/// An attempt that crosses the edge of a period, or of the query's time, is divided there.
Totals total_usage(const std::vector<Source>& sources, const UsageQuery& query);

}  // namespace braid
