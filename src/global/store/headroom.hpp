// Keeps a full disk from stopping the jobs that the site already has.
//
// A file of ballast holds some room back. New jobs are refused while it cannot be kept beside them,
// and it is dropped so that the results of the old ones can be stored.
#pragma once

#include <filesystem>

#include "common/base/units.hpp"

namespace braid {

class Headroom {
 public:
  static constexpr Bytes ballast_size = 8 * mebibyte;

  explicit Headroom(const std::filesystem::path& directory)
      : directory_(directory), ballast_(directory / "ballast") {}

  /// Whether there is room for so many bytes more. It drops or restores the ballast to suit.
  bool has_room(Bytes size = 0);

  void drop_ballast();

 private:
  std::filesystem::path directory_;
  std::filesystem::path ballast_;
  bool has_ballast_ = false;
};

}  // namespace braid
