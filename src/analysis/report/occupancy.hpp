// What each cluster had and what jobs held of it over time, and why the rest stood idle.
#pragma once

#include "analysis/report/rounding.hpp"
#include "analysis/report/series.hpp"

namespace braid {

class Occupancy {
 public:
  explicit Occupancy(Span span) : span_(span) {}

  /// Reads /samples and /idle.
  void add(const Source& source);
  void add(const JobRow& job, double end);

  /// The whole site's.
  [[nodiscard]] std::vector<double> cores() const;

  [[nodiscard]] Json clusters() const;
  [[nodiscard]] Json idleness() const;

 private:
  static constexpr std::size_t recorded_causes = 7;

  struct OfCluster {
    std::array<Series, resource_kinds.size()> has;
    std::array<Series, resource_kinds.size()> held;
    std::array<Readings, recorded_causes> idle;
  };

  Span span_;
  std::map<std::string, OfCluster> clusters_;
  Series waiting_;
};

}  // namespace braid
