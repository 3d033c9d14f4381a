// The results that the root has yet to store. A file has them too, for a keeper's successor.
#pragma once

#include <map>

#include "common/protocol/cluster.hpp"

namespace braid {

class Results {
 public:
  /// Takes up what the file holds. It may have some that were stored, which does no harm.
  explicit Results(std::filesystem::path file);
  ~Results();
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  void keep(const Ended& ended);
  void forget(const AttemptId& attempt) { all_.erase(attempt); }
  [[nodiscard]] const std::map<AttemptId, Ended>& all() const { return all_; }

 private:
  void open();

  std::filesystem::path path_;
  Descriptor file_;
  std::size_t written_ = 0;
  std::map<AttemptId, Ended> all_;
};

}  // namespace braid
