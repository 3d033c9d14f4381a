// Totals as a table for people, as CSV for a spreadsheet, and as JSON.
#pragma once

#include "analysis/usage/totals.hpp"

namespace braid {

/// It leaves out the columns that say nothing, such as GPU-hours where no job had a GPU.
std::string totals_table(const std::vector<std::string>& by, const Totals& totals,
                         const std::string& currency);
std::string totals_csv(const std::vector<std::string>& by, const Totals& totals);
std::string totals_json(const std::vector<std::string>& by, const Totals& totals);

}  // namespace braid
