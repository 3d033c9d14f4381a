#include "global/usage/checkpoints.hpp"

#include "common/os/process.hpp"
#include "global/core/share_report.hpp"

namespace braid {
namespace {

using Clock = std::chrono::steady_clock;

/// A rebuild that no one asked for waits this many times as long as the last one took.
constexpr int rest_factor = 100;

}  // namespace

Checkpoints::Checkpoints(Reactor& reactor, RootState& root, Duration interval)
    : reactor_(reactor),
      root_(root),
      interval_(interval),
      timer_(reactor,
             [this] {
               if (idle() && !stopped_) begin();
               timer_.fire_within(interval_);
             }),
      file_(root.directory.usage(), root.directory.segments(), root.store.statements()) {}

void Checkpoints::refresh(Waiter waiter) {
  queued_.push_back(std::move(waiter));
  if (idle()) begin();
  timer_.fire_within(interval_);
}

void Checkpoints::begin() {
  stage_ = Stage::Gathering;
  waiting_ = std::exchange(queued_, {});
  root_.order_all(Checkpoint{});
}

void Checkpoints::receive(Segment segment) {
  segments_.push_back(std::move(segment.image));
  if (segments_.size() == root_.scheduler.layout().size()) write();
}

void Checkpoints::write() {
  stage_ = Stage::Writing;
  const Time now = wall_time();
  root_.store.mark_alive(now);
  root_.store.commit();
  UsageSnapshot snapshot{.as_of = now,
                         .last_attempt_row = root_.store.last_attempt_row(),
                         .probes = root_.store.probes(),
                         .shares = share_views(root_.scheduler.board().shares, now),
                         .leader_segments = std::exchange(segments_, {})};
  for (const auto& [id, attempt] : root_.scheduler.attempts()) snapshot.running.push_back(attempt);

  writing_ = std::async(std::launch::async,
                        [this, asked = !waiting_.empty(), snapshot = std::move(snapshot)] {
                          std::optional<std::string> error;
                          try {
                            file_.checkpoint(snapshot);
                            if (const auto start = Clock::now(); asked || start >= rest_until_) {
                              for (const auto& line : file_.rebuild(snapshot))
                                log_line("usage.h5 lacks the samples of " + line);
                              rest_until_ = start + (Clock::now() - start) * rest_factor;
                            }
                          } catch (const std::exception& failure) {
                            error = std::string("cannot write usage.h5: ") + failure.what();
                            log_line(*error);
                          }
                          reactor_.post([this, error] { finish(error); });
                        });
}

void Checkpoints::finish(const std::optional<std::string>& error) {
  writing_.get();
  stage_ = Stage::Idle;
  for (const Waiter& waiter : std::exchange(waiting_, {})) waiter(error);
  if (idle() && !queued_.empty()) begin();
}

}  // namespace braid
