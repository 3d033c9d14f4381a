// Builds usage.h5: the store's attempts, joined with what the leaders measured.
#pragma once

#include "global/core/rights.hpp"
#include "global/store/store.hpp"
#include "global/usage/segments.hpp"

namespace braid {

/// The root's state at one moment, with the leaders' checkpoints that came just before it.
struct UsageSnapshot {
  Time as_of;
  std::string site;
  std::string currency;
  std::vector<PriceRow> prices;
  std::int64_t last_attempt_row = 0;
  std::vector<Attempt> running;
  std::vector<ProbeRun> probes;
  std::vector<ShareView> shares;
  std::vector<IdleRow> idle;
  std::vector<std::string> leader_segments;
  std::optional<gid_t> readers;  ///< A group that may read the file.
};

/// It reads only rows that never change, so it may run on a thread of its own.
class UsageFile {
 public:
  UsageFile(std::filesystem::path path, std::filesystem::path segments, Statements store);

  /// Stores the snapshot's segments.
  void checkpoint(const UsageSnapshot& snapshot);

  /// Replaces the file, by rename. Returns a line for each segment that could not be read.
  std::vector<std::string> rebuild(const UsageSnapshot& snapshot);

  /// The file as last rebuilt, in memory, with only those rows of /jobs that the caller may see.
  [[nodiscard]] std::string excerpt(const Caller& caller) const;

 private:
  void write_jobs(Hdf5File& file, const UsageSnapshot& snapshot);

  std::filesystem::path path_;
  Segments segments_;
  Statements store_;
  std::map<std::array<std::int64_t, 3>, Consumption> progress_;  ///< By job, task and attempt.
};

}  // namespace braid
