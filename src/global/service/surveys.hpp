// Which clusters see the directories that jobs have lately been submitted from.
#pragma once

#include "common/protocol/client.hpp"
#include "global/store/store.hpp"

namespace braid {

class Surveys {
 public:
  Surveys(const Layout& layout, Store& store) : layout_(layout), store_(store) {}

  /// Gives the job its visibility, or says who must look first. One that has been `surveyed` keeps
  /// its own, which then serves its user's others from that directory for up to a minute.
  std::optional<Unsurveyed> settle(JobSpec& spec, const std::string& user, bool surveyed, Time now);

 private:
  /// A cluster that does not answer now is taken to be as it was.
  void complete(Visibility& visibility, const std::string& place);

  /// Stands for the user, the host, the directory, and the clusters that there are.
  [[nodiscard]] std::string place_of(const JobSpec& spec, const std::string& user) const;

  const Layout& layout_;
  Store& store_;
  std::map<std::string, Visibility> known_;  ///< By place.
  Time known_since_;
};

}  // namespace braid
