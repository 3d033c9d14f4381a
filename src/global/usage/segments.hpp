// The folder of immutable HDF5 segments that usage.h5 is built from.
//
// A segment is named for the range of checkpoints that it holds, as in 33-64.h5. Merging writes the
// wider segment first, and a segment inside another's range is ignored, so a crash doubles no row.
#pragma once

#include <filesystem>

#include "common/usage/rows.hpp"

namespace braid {

class Segments {
 public:
  /// This many segments of one width become one, and the wider ones keep fewer samples.
  static constexpr std::size_t merge_count = 32;

  explicit Segments(std::filesystem::path folder);

  /// Stores a whole HDF5 file as the next segment, and returns that segment, open.
  Hdf5File add(std::string_view image);

  /// Writes /samples, /shares and /idle of all the segments to `file`. Returns a line for each
  /// segment that could not be read.
  std::vector<std::string> copy_into(Hdf5File& file) const;

 private:
  struct Range {
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  [[nodiscard]] std::filesystem::path path_of(Range range) const;
  std::vector<std::string> copy(std::span<const Range> ranges, Hdf5File& file,
                                double spacing) const;
  void merge_tail();

  std::filesystem::path folder_;
  std::vector<Range> ranges_;  ///< In order.
};

}  // namespace braid
