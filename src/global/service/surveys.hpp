// Which clusters see the directories that jobs have lately been submitted from.
#pragma once

#include "common/protocol/client.hpp"
#include "common/site/layout.hpp"

namespace braid {

class Surveys {
 public:
  explicit Surveys(const Layout& layout) : layout_(layout) {}

  /// Gives the job its visibility, or says who must look first. One that has been `surveyed` keeps
  /// its own, which then serves others from the same place for up to a minute.
  std::optional<Unsurveyed> settle(JobSpec& spec, bool surveyed, Time now);

 private:
  const Layout& layout_;
  std::map<std::pair<std::string, std::string>, Visibility> known_;  ///< By host and directory.
  Time known_since_;
};

}  // namespace braid
