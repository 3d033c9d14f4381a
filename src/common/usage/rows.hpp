// The tables of usage.h5 and of the segments that it is built from. Each column is described once,
// in rows.cpp.
#pragma once

#include "common/usage/table.hpp"

namespace braid {

inline constexpr std::int64_t usage_format_version = 1;

/// One attempt of one job or array task.
struct JobRow {
  static constexpr const char* table = "jobs";
  static const std::vector<Column<JobRow>>& columns();

  std::int64_t id = 0;
  std::int64_t array_task = -1;
  std::int64_t attempt = 0;
  std::string name;
  std::string user;
  std::string account;
  std::string cluster;
  std::string nodes;
  std::string state;
  std::int64_t exit_code = -1;
  double submit = 0;
  double start = 0;
  double end = 0;
  double time_limit = 0;
  std::int64_t cores = 0;
  std::int64_t memory = 0;
  std::int64_t scratch = 0;
  std::int64_t gpus = 0;
  double speed = 0;
  double core_seconds = 0;
  double standard_core_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t max_rss = 0;
  std::int64_t max_scratch = 0;
};

/// One node at one time.
struct SampleRow {
  static constexpr const char* table = "samples";
  static const std::vector<Column<SampleRow>>& columns();

  double time = 0;
  std::string node;
  std::string cluster;
  std::int64_t cores = 0;
  std::int64_t allocated_cores = 0;
  double used_cores = 0;
  std::int64_t memory = 0;
  std::int64_t allocated_memory = 0;
  std::int64_t used_memory = 0;
  std::int64_t scratch = 0;
  std::int64_t allocated_scratch = 0;
  std::int64_t used_scratch = 0;
  std::int64_t gpus = 0;
  std::int64_t allocated_gpus = 0;
};

/// One account at one time.
struct ShareRow {
  static constexpr const char* table = "shares";
  static const std::vector<Column<ShareRow>>& columns();

  double time = 0;
  std::string account;
  std::string user;
  double entitlement = 0;
  double usage = 0;
  double dominant_share = 0;
};

/// One HPL run.
struct ProbeRow {
  static constexpr const char* table = "probes";
  static const std::vector<Column<ProbeRow>>& columns();

  double time = 0;
  std::string cluster;
  std::string node;
  std::string kind;
  std::string kernel;
  std::int64_t n = 0;
  std::int64_t nb = 0;
  std::int64_t p = 0;
  std::int64_t q = 0;
  std::int64_t cores = 0;
  double gflops = 0;
  double residual = 0;
  std::int64_t passed = 0;
};

/// What a running attempt had consumed at a checkpoint. Only segments have this table.
struct ProgressRow {
  static constexpr const char* table = "progress";
  static const std::vector<Column<ProgressRow>>& columns();

  std::int64_t id = 0;
  std::int64_t task = 0;
  std::int64_t attempt = 0;
  double cpu_seconds = 0;
  std::int64_t max_rss = 0;
  std::int64_t max_scratch = 0;
};

/// Marks a new file with this format's version.
void stamp_format(Hdf5File& file);

/// Refuses a usage.h5 or a segment of a newer format.
Hdf5File of_known_format(Hdf5File file);

inline Hdf5File open_usage_file(const std::filesystem::path& path) {
  return of_known_format(Hdf5File::open(path));
}

}  // namespace braid
