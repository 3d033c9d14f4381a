#include "global/usage/checkpoints.hpp"

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "global/core/idle_cores.hpp"
#include "global/core/share_report.hpp"

namespace braid {
namespace {

using Clock = std::chrono::steady_clock;

/// A rebuild that no one asked for waits this many times as long as the last one took.
constexpr int rest_factor = 150;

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

void Checkpoints::add(Order order) {
  constexpr int most_alike = 8;
  if (order.errand && std::ranges::count(queued_, order.purpose, &Order::purpose) >= most_alike)
    fail("{} requests to {} are waiting; try again", most_alike, order.purpose);
  queued_.push_back(std::move(order));
  if (idle()) begin();
  timer_.fire_within(interval_);
}

void Checkpoints::refresh(Waiter waiter) { add({std::move(waiter)}); }

void Checkpoints::back_up(const std::filesystem::path& directory, Waiter waiter) {
  add({std::move(waiter), "back up to " + directory.string(),
       [this, directory](Result&) { copy_to(directory); }});
}

void Checkpoints::excerpt(const Caller& caller, Waiter waiter) {
  add({std::move(waiter), "read the usage for " + caller.name,
       [this, caller](Result& result) { result.image = file_.excerpt(caller); }});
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
                         .site = root_.store.site_id(),
                         .currency = root_.site.prices.value_or(Prices{}).currency,
                         .prices = root_.prices,
                         .last_attempt_row = root_.store.last_attempt_row(),
                         .probes = root_.store.probes(),
                         .shares = share_views(root_.scheduler.board().shares, now),
                         .idle = idle_cores(root_.scheduler.board(), now),
                         .leader_segments = std::exchange(segments_, {}),
                         .readers = root_.operators};
  // The last checkpoint stands for the time until the site is up again.
  for (IdleRow& row : snapshot.idle) {
    if (stopped_)
      row = {.time = row.time,
             .cluster = row.cluster,
             .down = row.no_demand + row.memory + row.scratch + row.gpus + row.reserved +
                     row.other + row.down};
  }
  for (const auto& [id, attempt] : root_.scheduler.attempts()) snapshot.running.push_back(attempt);

  writing_ = std::async(std::launch::async, [this, snapshot = std::move(snapshot)] {
    work(snapshot);
    reactor_.post([this] { finish(); });
  });
}

void Checkpoints::work(const UsageSnapshot& snapshot) {
  const auto attempt = [](std::string_view purpose, Result& result, const auto& action) {
    try {
      action(result);
    } catch (const std::exception& failure) {
      result.error = fmt::format("cannot {}: {}", purpose, failure.what());
      log_line(*result.error);
    }
  };
  Result written;
  attempt("write usage.h5", written, [&](Result& result) {
    file_.checkpoint(snapshot);
    const auto start = Clock::now();
    if (waiting_.empty() && start < rest_until_) return;
    result.damaged = file_.rebuild(snapshot);
    for (const auto& line : result.damaged) log_line("usage.h5 lacks the samples of " + line);
    rest_until_ = start + (Clock::now() - start) * rest_factor;
  });
  for (Order& order : waiting_) {
    order.result = written;
    if (order.errand && !written.error) attempt(order.purpose, order.result, order.errand);
  }
}

void Checkpoints::finish() {
  writing_.get();
  stage_ = Stage::Idle;
  for (const Order& order : std::exchange(waiting_, {})) order.waiter(order.result);
  if (idle() && !queued_.empty()) begin();
}

}  // namespace braid
