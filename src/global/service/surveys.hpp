// Which clusters see the directories that jobs have lately been submitted from.
#pragma once

#include "common/protocol/client.hpp"
#include "global/store/store.hpp"

namespace braid {

class Surveys {
 public:
  Surveys(const Layout& layout, Store& store) : layout_(layout), store_(store) {}

  /// Gives the job its visibility, or says who must look first. One that has been `surveyed` keeps
  /// its own, which then serves others from the same place for up to a minute.
  std::optional<Unsurveyed> settle(JobSpec& spec, bool surveyed, Time now);

 private:
  /// A cluster that does not answer now is taken to be as it was.
  void complete(JobSpec& spec);

  const Layout& layout_;
  Store& store_;
  std::map<std::pair<std::string, std::string>, Visibility> known_;  ///< By host and directory.
  Time known_since_;
};

}  // namespace braid
