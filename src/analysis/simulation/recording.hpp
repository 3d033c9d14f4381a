// Writes a replay down as a usage.h5, so that all that reads a site's own can read a what-if.
#pragma once

#include "analysis/simulation/replay.hpp"
#include "common/usage/row_sources.hpp"

namespace braid {

class Recording : public Witness {
 public:
  /// `file` appears, whole, only at `finish`.
  Recording(std::filesystem::path file, const Scenario& scenario,
            const std::optional<Prices>& prices);

  void note_attempt(const AttemptEnded& ended) override;
  void note_board(const Board& board, Time now) override;

  /// A policy that has told of no attempt gets its rows from the schedule.
  void finish(const Schedule& schedule);

 private:
  void write_samples(Time time);

  std::filesystem::path path_;
  const Scenario& scenario_;
  std::string currency_;
  std::vector<PriceRow> prices_;
  Duration shift_;  ///< From the virtual clock to the trace's own.
  Duration period_;
  Time next_look_;
  std::int64_t looks_taken_ = 0;
  Time last_end_;
  bool has_attempts_ = false;
  Hdf5File file_;
  TableWriter<JobRow> jobs_{file_};
  TableWriter<SampleRow> samples_{file_};
  TableWriter<ShareRow> shares_{file_};
  TableWriter<IdleRow> idle_{file_};
};

}  // namespace braid
