#include "global/usage/checkpoints.hpp"

#include "common/base/failure.hpp"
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
      leaders_(std::ranges::count_if(
          root.scheduler.layout(),
          [](const ClusterLayout& cluster) { return !cluster.present().empty(); })),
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

void Checkpoints::back_up(std::filesystem::path directory, Waiter waiter) {
  if (queued_backup_) fail("another backup is waiting; try again when it is done");
  queued_backup_ = std::move(directory);
  refresh(std::move(waiter));
}

/// The segments do not change meanwhile, since only this thread writes them.
void Checkpoints::copy_to(const std::filesystem::path& directory) const {
  namespace fs = std::filesystem;
  const RunDirectory& own = root_.directory;
  const RunDirectory draft(draft_of(directory));
  if (fs::exists(directory) && !fs::is_empty(directory)) fail("it exists; name a new directory");
  if (fs::exists(draft.path())) fail("{} is in the way; remove it", draft.path().string());
  draft.create();
  try {
    fs::copy(own.segments(), draft.segments());
    fs::copy(own.usage(), draft.usage());
    root_.store.copy_to(draft.database());
    for (const auto& entry : fs::recursive_directory_iterator(draft.path()))
      sync_file(entry.path());
    publish(directory);
  } catch (const std::exception&) {
    remove_tree(draft.path());
    throw;
  }
}

void Checkpoints::begin() {
  backup_ = std::exchange(queued_backup_, std::nullopt);
  stage_ = Stage::Gathering;
  waiting_ = std::exchange(queued_, {});
  root_.order_all(Checkpoint{});
  if (leaders_ == 0) write();
}

void Checkpoints::receive(Segment segment) {
  segments_.push_back(std::move(segment.image));
  if (segments_.size() == leaders_) write();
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
                          Result result;
                          std::string doing = "write usage.h5";
                          try {
                            file_.checkpoint(snapshot);
                            if (const auto start = Clock::now(); asked || start >= rest_until_) {
                              result.damaged = file_.rebuild(snapshot);
                              for (const auto& line : result.damaged)
                                log_line("usage.h5 lacks the samples of " + line);
                              rest_until_ = start + (Clock::now() - start) * rest_factor;
                            }
                            if (backup_) {
                              doing = "back up to " + backup_->string();
                              copy_to(*backup_);
                            }
                          } catch (const std::exception& failure) {
                            result.error = fmt::format("cannot {}: {}", doing, failure.what());
                            log_line(*result.error);
                          }
                          reactor_.post([this, result] { finish(result); });
                        });
}

void Checkpoints::finish(const Result& result) {
  writing_.get();
  stage_ = Stage::Idle;
  for (const Waiter& waiter : std::exchange(waiting_, {})) waiter(result);
  if (idle() && !queued_.empty()) begin();
}

}  // namespace braid
