#include "global/core/turns.hpp"

#include <algorithm>
#include <cmath>

namespace braid {
namespace {

/// What is held counts as this part of a window's use at once, so that in a burst shares alternate.
constexpr double head_start = 1.0 / 168;

/// Differences below this part of the mean are rounding.
constexpr double tolerance = 1e-9;

/// A share that has queued more than this much of the whole site's time has caused its own wait.
constexpr double most_backlog_seconds = 48 * 3600;

/// The one that is nearer to zero, or zero if they disagree in sign.
double agreed(double a, double b) { return std::clamp(0.0, std::min(a, b), std::max(a, b)); }

}  // namespace

Turns::Turns(ShareTree& shares, const JobQueue& queue, ShareId top, Time now)
    : shares_(shares), queue_(queue) {
  const Duration window = shares.policy().window;
  entries_.reserve(1 + (2 * shares[top].contenders.size()));
  entries_.push_back({top});
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    shares.date_contest(entries_[i].id, now);
    const Share& share = shares[entries_[i].id];
    entries_[i].children = entries_.size();
    entries_[i].count = share.contenders.size();
    for (const ShareId id : share.contenders) {
      Entry& child = entries_.emplace_back(id, i);
      if (!share.contested_since) continue;
      child.use.recent = shares.used(id, now - window, now);
      child.use.longer =
          shares.used(id, std::max(*share.contested_since, now - window) - window, now);
    }
  }
  heaps_.resize(entries_.size());
  reorder();
}

void Turns::pick_line(Entry& leaf) const {
  const JobQueue::Places& places = queue_.places(leaf.id);
  const auto next =
      std::find_if(places.upper_bound(leaf.passed), places.end(),
                   [&](const auto& each) { return each.second->shape.request.cores() <= widest_; });
  leaf.line = next == places.end() ? nullptr : next->second;
}

Turns::Measures<double> Turns::dominant_use(const Entry& entry) const {
  // A group of accounts is weighed in what its next job needs. Otherwise one that takes all the
  // cores would cost its sibling that group's part of the GPUs.
  Use focus;
  focus.fill(1);
  const Share& share = shares_[entry.id];
  if (share.has_accounts && share.contenders.size() > 1 && entry.line != nullptr) {
    const Profile& profile = entry.line->profile;
    const Use need = shares_.parts_of(use_at(profile.reference_speed, profile.need));
    if (dominant(need) > 0) focus = plus({}, need, 1 / dominant(need));
  }
  const auto largest = [&](Use use) {
    std::ranges::transform(use, focus, use.begin(), std::multiplies{});
    return dominant(use);
  };
  return {largest(entry.use.recent), largest(entry.use.longer), largest(entry.use.held)};
}

bool Turns::could_starve(const Entry& entry) const {
  const Share& share = shares_[entry.id];
  return entry.line->profile.need.cores > 1 &&
         share.backlog < most_backlog_seconds * static_cast<double>(shares_.capacity().cores);
}

void Turns::rank(Entry& entry) const {
  const Entry& parent = entries_[entry.parent];
  const double weight = shares_[entry.id].weight;
  const auto [recent, longer, held] = dominant_use(entry);
  const auto& mean = parent.means;

  // Use that only made up for a sibling's earlier excess is no excess itself. A plain window would
  // forget the one before the other, and the two would lock each other out by turns for ever.
  const double excess = agreed((recent / weight) - mean.recent, (longer / weight) - mean.longer) +
                        (held / weight) - mean.held;
  const double all = mean.recent + mean.held;
  const Place& place = *entry.line->place;
  if (excess > all * tolerance && (place.on_time || !could_starve(entry))) {
    entry.rank = {2, excess, place.job};
  } else if (!place.on_time) {
    entry.rank = {0, 0, place.job};
  } else {
    const double part =
        all > 0 ? (recent + held) / weight / all / static_cast<double>(parent.count) : 0;
    entry.rank = {1, place.key + std::log(part + 0.01), place.job};
  }
}

std::span<std::size_t> Turns::heap_of(const Entry& parent) {
  return std::span(heaps_).subspan(parent.children, parent.live);
}

void Turns::order_children(Entry& parent) {
  const auto children = std::span(entries_).subspan(parent.children, parent.count);
  parent.live = 0;
  for (const Entry& child : children) {
    if (child.line != nullptr) heaps_[parent.children + parent.live++] = &child - entries_.data();
  }
  if (parent.live > 1) {
    const double ahead = to_seconds(shares_.policy().window) * head_start;
    Measures<double> sums;
    double weights = 0;
    for (Entry& child : children) {
      const Share& share = shares_[child.id];
      if (!share.contends) continue;
      child.use.held = plus({}, shares_.parts_of(share.ledger.rate()), ahead);
      const auto [recent, longer, held] = dominant_use(child);
      sums = {sums.recent + recent, sums.longer + longer, sums.held + held};
      weights += share.weight;
    }
    parent.means = {sums.recent / weights, sums.longer / weights, sums.held / weights};
    for (const std::size_t child : heap_of(parent)) rank(entries_[child]);
    std::ranges::make_heap(heap_of(parent), goes_later());
  }
  parent.line = parent.live == 0 ? nullptr : entries_[heap_of(parent).front()].line;
}

void Turns::reorder() {
  for (Entry& entry : std::views::reverse(entries_)) {
    if (shares_[entry.id].user) {
      pick_line(entry);
    } else {
      order_children(entry);
    }
  }
}

void Turns::narrow_to(std::int64_t cores) {
  widest_ = cores;
  reorder();
}

void Turns::set_aside() {
  std::size_t at = 0;
  while (entries_[at].live > 0) at = heap_of(entries_[at]).front();
  entries_[at].passed = *entries_[at].line->place;
  pick_line(entries_[at]);

  for (; at != 0; at = entries_[at].parent) {
    Entry& parent = entries_[entries_[at].parent];
    std::ranges::pop_heap(heap_of(parent), goes_later());
    if (entries_[at].line == nullptr) {
      --parent.live;
    } else if (parent.live > 1) {
      rank(entries_[at]);
      std::ranges::push_heap(heap_of(parent), goes_later());
    }
    parent.line = parent.live == 0 ? nullptr : entries_[heap_of(parent).front()].line;
  }
}

}  // namespace braid
