// How an analysis helper gets at a site's usage, as up to date as can be.
#pragma once

#include "common/site/run_directory.hpp"

namespace braid {

struct UsageSource {
  std::string argument;  ///< A path, or "-" for what `input` holds.
  Descriptor input;      ///< The rows that the scheduler gave to someone who cannot read its file.
};

/// It names damaged checkpoints on standard error.
UsageSource usage_of(const RunDirectory& directory);

}  // namespace braid
