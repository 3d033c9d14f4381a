// The usage files that a command was given, and the time that it asks about.
#pragma once

#include <functional>
#include <limits>

#include "common/base/failure.hpp"
#include "common/usage/rows.hpp"

namespace braid {

/// From `from` up to, and without, `to`.
struct Span {
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool holds(double time) const { return from <= time && time < to; }
};

class Source {
 public:
  /// "-" is standard input.
  explicit Source(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const UsageHeader& header() const { return header_; }

  /// Makes the site's time zone this process's, and reads the two ends in it. Either may be empty.
  [[nodiscard]] Span enter_zone(const std::string& from, const std::string& to) const;

  /// With `only`, other columns are left unread. A failure names the file.
  template <class Row, class Visit>
  void each(Visit visit, const std::vector<std::string_view>& only = {}) const {
    try {
      read_table<Row>(file_, visit, only);
    } catch (const Failure& failure) {
      refuse(failure);
    }
  }

  /// When the attempt ended, or the file's own time for one that runs. Fails on impossible times.
  [[nodiscard]] double end_of(const JobRow& job) const;

 private:
  [[noreturn]] void refuse(const Failure& failure) const;
  [[nodiscard]] Hdf5File open() const;

  std::string name_;
  Hdf5File file_ = open();
  UsageHeader header_;
};

/// Each usage.h5 has all of its site's past, so of several from one site it keeps the latest alone,
/// and says so on standard error.
std::vector<Source> open_sources(const std::vector<std::string>& names);

/// Fails if the files' costs cannot be added up.
std::string currency_of(const std::vector<Source>& sources);

}  // namespace braid
