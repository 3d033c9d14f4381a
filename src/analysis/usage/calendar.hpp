// Days, weeks and months in this process's time zone.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace braid {

struct Period {
  double from = 0;
  double to = 0;
  std::string day;    ///< 2027-01-31
  std::string week;   ///< 2027-W04, as ISO 8601 counts
  std::string month;  ///< 2027-01
};

class Calendar {
 public:
  enum class Unit : std::uint8_t { Day, Week, Month };

  explicit Calendar(Unit unit) : unit_(unit) {}

  /// Its names are those of its first day. It stays valid.
  const Period& at(double time) {
    if (last_ == nullptr || time < last_->from || time >= last_->to) last_ = &find(time);
    return *last_;
  }

 private:
  const Period& find(double time);

  Unit unit_;
  std::map<double, Period> by_end_;
  const Period* last_ = nullptr;
};

}  // namespace braid
