// Times and sizes, and how people spell them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace braid {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Bytes = std::int64_t;

inline constexpr Time never = Time::max();
inline constexpr Bytes kibibyte = 1024;
inline constexpr Bytes mebibyte = 1024 * kibibyte;
inline constexpr Bytes gibibyte = 1024 * mebibyte;
inline constexpr Bytes max_size = gibibyte * mebibyte;
inline constexpr Duration longest_duration = std::chrono::days{3650};

/// What one standard core delivers on HPL. A node's speed is its standard cores per core.
inline constexpr double standard_core_gflops = 10;

inline double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }
inline double to_seconds(Time time) { return to_seconds(time.time_since_epoch()); }
inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// Reads Slurm's forms (M, M:S, H:M:S, D-H, D-H:M, D-H:M:S) and 90s, 30m, 1h30m, 7d.
/// 0 and UNLIMITED give nothing.
std::optional<Duration> parse_duration(std::string_view text);

/// Reads 512M, 1.5G, 4GB or 4GiB, all in powers of 1024. A bare number is MiB.
Bytes parse_size(std::string_view text);

/// [D-]H:MM:SS or M:SS, with the fraction of a second dropped.
std::string format_duration(Duration span);

std::string format_size(Bytes size);

}  // namespace braid
