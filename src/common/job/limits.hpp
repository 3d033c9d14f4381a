// What a job may be. The root holds every request to this, whatever client made it.
#pragma once

#include "common/job/job.hpp"

namespace braid {

inline constexpr Bytes max_script_size = 4 * mebibyte;
inline constexpr Bytes max_lines_size = 12 * mebibyte;  ///< Of the file that --each-line reads.
inline constexpr Bytes max_environment_size = 6 * mebibyte;  ///< Linux passes no more.
inline constexpr std::size_t max_name_size = 256;
inline constexpr int most_cores = 1'000'000;
inline constexpr int longest_warning_seconds = 65535;

/// The jobs that one request or one dependency may name.
inline constexpr std::size_t most_named_jobs = 100'000;

// These fail with the limit that is passed.
void check_limits(const JobSpec& spec);
void check_limits(const Submission& submission);

}  // namespace braid
