// All that the root can refuse before the world forms.
#pragma once

#include "common/hpl/result.hpp"
#include "common/protocol/supervision.hpp"
#include "common/site/run_directory.hpp"
#include "global/root.hpp"
#include "global/store/store.hpp"

namespace braid {

ProbeProblem probe_problem(const Site& site);

struct Preparation {
  /// `present` are the world's ranks. `ranks` has one more for each node that is absent.
  Preparation(const RootOptions& options, const std::optional<Brief>& brief,
              std::vector<RankReport> present);

  /// A copy of the directory is another site, and must not find this one's keepers.
  [[nodiscard]] std::string site_id() const;

  RunDirectory directory;
  Site site;
  ProbeProblem problem;
  std::vector<RankReport> ranks;
  Layout layout;
  Descriptor lock;
  std::optional<Store> store;
};

}  // namespace braid
