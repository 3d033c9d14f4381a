// HPL's problem and its results, from Braid's own probe or from netlib's program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace braid {

/// What the quick probe solves on each core.
struct ProbeProblem {
  int n = 0;
  int nb = 0;
  double threshold = 16;
};

struct HplResult {
  int n = 0;
  int nb = 0;
  int p = 1;
  int q = 1;
  int cores = 1;
  double gflops = 0;  ///< Of all the cores together.
  double residual = 0;
  bool passed = false;
  std::string kernel;  ///< OpenBLAS's name for the code that ran, if known.

  [[nodiscard]] double gflops_per_core() const { return gflops / cores; }
};

/// The results in what xhpl or hpcc printed.
std::vector<HplResult> parse_hpl_output(std::string_view text);

}  // namespace braid
