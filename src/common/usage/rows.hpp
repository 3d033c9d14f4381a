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
  double cost = 0;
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
  double usage_share = 0;
  double fair_share = 0;
  std::int64_t pending = 0;
  double site_fairness = 1;
};

/// One cluster's idle cores at one time, by cause.
struct IdleRow {
  static constexpr const char* table = "idle";
  static const std::vector<Column<IdleRow>>& columns();

  double time = 0;
  std::string cluster;
  std::int64_t no_demand = 0;
  std::int64_t memory = 0;
  std::int64_t scratch = 0;
  std::int64_t gpus = 0;
  std::int64_t reserved = 0;
  std::int64_t other = 0;
  std::int64_t down = 0;
};

/// The site's prices from one time on.
struct PriceRow {
  static constexpr const char* table = "prices";
  static const std::vector<Column<PriceRow>>& columns();

  double since = 0;
  double standard_core_hour = 0;
  double memory_gib_hour = 0;
  double scratch_gib_hour = 0;
  double gpu_hour = 0;

  bool operator==(const PriceRow&) const = default;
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

/// The attributes of a whole usage.h5.
struct UsageHeader {
  std::string site;
  double as_of = 0;
  std::string time_zone;
  std::string currency;
  std::string only_user;  ///< Set in an excerpt whose /jobs has only that user's rows.

  /// How the `site` of a what-if begins.
  static constexpr const char* simulation = "simulation";
  [[nodiscard]] bool is_simulated() const { return site.starts_with(simulation); }
};

void write_header(Hdf5File& file, const UsageHeader& header);
UsageHeader read_header(const Hdf5File& file);

/// Marks a new file with this format's version.
void stamp_format(Hdf5File& file);

/// Refuses a usage.h5 or a segment of a newer format.
Hdf5File of_known_format(Hdf5File file);

inline Hdf5File open_usage_file(const std::filesystem::path& path) {
  return of_known_format(Hdf5File::open(path));
}

}  // namespace braid
