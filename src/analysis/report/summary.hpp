// All that the report's page shows of one run. Its size does not grow with the number of jobs.
#pragma once

#include "analysis/usage/sources.hpp"
#include "common/protocol/json.hpp"

namespace braid {

/// `from` and `to` are as the user wrote them, or empty. The budget is the timeline's.
Json summary_of(const std::vector<Source>& sources, const std::string& from, const std::string& to,
                std::size_t budget);

}  // namespace braid
