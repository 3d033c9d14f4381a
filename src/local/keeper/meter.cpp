#include "local/keeper/meter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "local/keeper/processes.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

constexpr Meter::Clock::duration longest_sample_gap = 1s;
constexpr Meter::Clock::duration longest_report_gap = 10s;

/// Measuring rests this many times as long as it took, so that it costs 1% of a core at most.
constexpr int rest_factor = 100;

/// The kernel's peak for a process counts its libraries too, which a sample may not have seen.
constexpr Bytes least_shared = 32 * mebibyte;

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

}  // namespace

void Meter::set_limits(const Request& request) {
  if (request.memory || request.memory_per_core) limits_.memory = held_.memory;
  if (request.scratch > 0) limits_.scratch = held_.scratch;
}

void Meter::note_memory(Bytes size, Bytes allowance) {
  Bytes& peak = progress_.consumed.max_rss;
  peak = std::max(peak, size);
  if (breach_ || size - allowance <= limits_.memory) return;
  breach_ = fmt::format("its memory peaked at {}, over its limit of {}{}", format_size(peak),
                        format_size(limits_.memory),
                        diskless_ && progress_.scratch > 0
                            ? ", with its scratch files, which this node keeps in memory"
                            : "");
}

void Meter::note_scratch(Bytes size) {
  progress_.scratch = size;
  progress_.consumed.max_scratch = std::max(progress_.consumed.max_scratch, size);
  if (breach_ || size <= limits_.scratch) return;
  breach_ = fmt::format("its scratch space peaked at {}, over its limit of {}", format_size(size),
                        format_size(limits_.scratch));
}

void Meter::note_reaped(const rusage& usage) {
  reaped_cpu_seconds_ += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  progress_.consumed.cpu_seconds = std::max(progress_.consumed.cpu_seconds, reaped_cpu_seconds_);
  note_memory(usage.ru_maxrss * kibibyte,
              cgroup_ != nullptr ? no_bound : std::max(most_shared_, least_shared));
}

Bytes Meter::read_processes() {
  const auto processes = descendants_of(::getpid());
  const ProcessUse use = use_of(processes);
  double& cpu_seconds = progress_.consumed.cpu_seconds;
  cpu_seconds = std::max(cpu_seconds, reaped_cpu_seconds_ + use.cpu_seconds);
  const Bytes files = diskless_ ? progress_.scratch : 0;
  // The exact figure is costly, and matters only when the rough one is too much.
  const Bytes own = use.resident + files > held_.memory
                        ? own_memory_of(processes).value_or(use.resident)
                        : use.resident;
  most_shared_ = std::max(most_shared_, use.resident - own);
  return own + files;
}

Bytes Meter::read_cgroup() {
  const Cgroup::Use use = cgroup_->use();
  progress_.consumed.cpu_seconds = std::max(progress_.consumed.cpu_seconds, use.cpu_seconds);
  if (use.was_oom_killed && !breach_) {
    note_memory(use.peak, no_bound);
    // The kernel stops a job just short of its limit.
    const bool at_limit = use.peak >= limits_.memory - (limits_.memory / 20);
    breach_ = fmt::format(
        "its memory peaked at {}, {}", format_size(use.peak),
        at_limit ? "and would have gone over its limit of " + format_size(limits_.memory)
                 : "and the kernel killed a process since the node had no more");
  }
  // What was staged in is in memory too, and was charged to another cgroup.
  return use.anonymous + std::max(use.shared, diskless_ ? progress_.scratch : 0);
}

void Meter::finish(Bytes scratch) {
  note_scratch(scratch);
  if (cgroup_ != nullptr) read_cgroup();
  if (diskless_) note_memory(scratch, 0);
}

std::optional<Progress> Meter::sample(const std::function<Bytes()>& scratch_size,
                                      Clock::time_point now) {
  if (now >= next_walk_) {
    note_scratch(scratch_size());
    next_walk_ = now + ((Clock::now() - now) * rest_factor);
  }
  const auto walked = Clock::now();
  progress_.memory = cgroup_ != nullptr ? read_cgroup() : read_processes();
  note_memory(progress_.memory, 0);
  next_sample_ = now + std::max(std::min(now - started_, longest_sample_gap),
                                (Clock::now() - walked) * rest_factor);

  const auto is_news = [](Bytes used, Bytes reported, Bytes held) {
    return used > held || std::abs(used - reported) > held / 20;
  };
  const auto quiet = now - reported_at_;
  if (quiet < std::min(reported_at_ - started_, longest_report_gap) &&
      !is_news(progress_.memory, reported_.memory, held_.memory) &&
      !is_news(progress_.scratch, reported_.scratch, held_.scratch)) {
    return std::nullopt;
  }
  progress_.cores = (progress_.consumed.cpu_seconds - reported_.consumed.cpu_seconds) /
                    std::chrono::duration<double>(quiet).count();
  reported_at_ = now;
  return reported_ = progress_;
}

}  // namespace braid
