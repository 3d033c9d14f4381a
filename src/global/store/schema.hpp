// The tables of state.db, and the forms in which values are kept there.
#pragma once

#include "global/core/records.hpp"
#include "global/store/sqlite.hpp"

namespace braid {

/// Sets the database up for durable use, and makes its tables if it is new. Fails on a newer
/// format.
void open_schema(Database& database);

/// The columns that `running` and `attempts` share, in the order of `bind_attempt`.
inline constexpr std::string_view attempt_columns =
    "job, task, number, epoch, cluster, nodes, cores, memory, scratch, gpus, speed, time_limit, "
    "start";
void bind_attempt(Query& query, const Attempt& attempt);
Attempt read_attempt(Query& query);

/// The columns that `attempts` adds, in the order of `bind_end`.
inline constexpr std::string_view end_columns =
    "outcome, exit_code, reason, end, cpu_seconds, max_rss, max_scratch, ends_task";
void bind_end(Query& query, const AttemptEnded& ended);

/// Reads `attempt_columns`, then `end_columns`.
AttemptEnded read_ended(Query& query);

}  // namespace braid
