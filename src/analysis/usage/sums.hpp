// What a group of attempts comes to.
#pragma once

#include <boost/pfr/core.hpp>
#include <cmath>

#include "common/usage/rows.hpp"

namespace braid {

struct Sums {
  double attempts = 0;
  double core_seconds = 0;
  double standard_core_seconds = 0;
  double lost_core_seconds = 0;
  double memory_byte_seconds = 0;
  double scratch_byte_seconds = 0;
  double gpu_seconds = 0;
  double cpu_seconds = 0;        ///< NaN in a simulation, which measures nothing.
  double peak_byte_seconds = 0;  ///< As if each job's peak memory had lasted throughout.
  double cost = 0;               ///< NaN if any has no price.
  double waits = 0;
  double wait_seconds = 0;
  double max_wait = 0;

  /// Counts an attempt that starts in this group's time. Only a job's first has waited for it.
  void add_start(const JobRow& job) {
    ++attempts;
    if (job.attempt != 1) return;
    const double wait = std::max(0.0, job.start - job.submit);
    ++waits;
    wait_seconds += wait;
    max_wait = std::max(max_wait, wait);
  }

  /// Adds so many seconds of an attempt that lasts `length`.
  void add_time(const JobRow& job, double seconds, double length) {
    const double part = length > 0 ? seconds / length : 1;
    core_seconds += part * job.core_seconds;
    standard_core_seconds += part * job.standard_core_seconds;
    if (job.standard_core_seconds == 0) lost_core_seconds += part * job.core_seconds;
    memory_byte_seconds += seconds * static_cast<double>(job.memory);
    scratch_byte_seconds += seconds * static_cast<double>(job.scratch);
    gpu_seconds += seconds * static_cast<double>(job.gpus);
    cpu_seconds += part * job.cpu_seconds;
    peak_byte_seconds += job.max_rss < 0 ? NAN : seconds * static_cast<double>(job.max_rss);
    cost += part * job.cost;
  }

  Sums& operator+=(const Sums& other) {
    const double longest = std::max(max_wait, other.max_wait);
    boost::pfr::for_each_field(
        *this, [&](double& sum, auto index) { sum += boost::pfr::get<index>(other); });
    max_wait = longest;
    return *this;
  }

  /// The columns that those read, beside `end`.
  static std::vector<std::string_view> columns() {
    return {"attempt", "submit",       "start",       "end",     "memory", "scratch",
            "gpus",    "core_seconds", "cpu_seconds", "max_rss", "cost",   "standard_core_seconds"};
  }

  // These are NaN where there is nothing to divide by.
  [[nodiscard]] double mean_wait() const { return ratio(wait_seconds, waits); }
  [[nodiscard]] double cpu_efficiency() const { return ratio(cpu_seconds, core_seconds); }
  [[nodiscard]] double memory_efficiency() const {
    return ratio(peak_byte_seconds, memory_byte_seconds);
  }

  static double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }
};

}  // namespace braid
