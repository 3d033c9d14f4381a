// HPL.dat, the input file of netlib's HPL and of HPC Challenge.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/job/resources.hpp"

namespace braid {

struct Grid {
  int p = 1;
  int q = 1;

  bool operator==(const Grid&) const = default;
};

struct HplInput {
  std::vector<int> sizes;        ///< N
  std::vector<int> block_sizes;  ///< NB
  int process_mapping = 0;
  std::vector<Grid> grids;
  double threshold = 16;
  std::vector<std::vector<int>> tuning;  ///< The values of each algorithm setting, in file order.

  [[nodiscard]] int ranks() const;

  /// What the largest problem needs, with room for HPL's work space.
  [[nodiscard]] Bytes memory() const;

  bool operator==(const HplInput&) const = default;
};

/// A failure names the line.
HplInput parse_hpl_input(std::string_view text);

HplInput read_hpl_input(const std::filesystem::path& file);

/// A file that both xhpl and hpcc read, with xhpl's results sent to standard output.
std::string text_of(const HplInput& input);

/// The largest problem that fits `room`, on the squarest grid of all its cores.
HplInput sized_for(const Resources& room);

}  // namespace braid
