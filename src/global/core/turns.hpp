// Whose turn it is: the waiting lines in order, for the length of one pass.
//
// At each level of the share tree, the contenders that have had more than their part of what all
// contenders have had go last, the furthest over at the very end. The others go by their best job:
// overdue ones first, then by its key and a term that favours the lighter user.
#pragma once

#include <limits>
#include <vector>

#include "global/core/job_queue.hpp"

namespace braid {

class Turns {
 public:
  /// Orders the lines at and below `top`.
  Turns(ShareTree& shares, const JobQueue& queue, ShareId top, Time now);

  /// Null once every line has been set aside.
  [[nodiscard]] Line* first() const { return entries_.front().line; }

  /// Leaves the first line out from now on.
  void set_aside();

  /// Takes in what has started since the order was last settled.
  void reorder();

  /// Leaves out, from now on, the lines whose jobs ask for more cores than this.
  void narrow_to(std::int64_t cores);

 private:
  /// Seconds of the whole site: in the window, since the contest's own window began, and what is
  /// held now.
  template <class Amount>
  struct Measures {
    Amount recent{};
    Amount longer{};
    Amount held{};
  };

  /// A share that contended as the pass began. Each one's children are consecutive.
  struct Entry {
    ShareId id{};
    std::size_t parent = 0;
    std::size_t children = 0;  ///< The position of the first.
    std::size_t count = 0;
    std::size_t live = 0;  ///< How many still have a line, and so are in the heap.
    Measures<Use> use;
    Measures<double> means;   ///< Of its children, for each unit of weight.
    Place passed{.key = -1};  ///< A leaf's lines up to here are set aside.
    Line* line = nullptr;     ///< The first at or below it.
    std::tuple<int, double, JobId> rank;
  };

  void pick_line(Entry& leaf) const;
  [[nodiscard]] Measures<double> dominant_use(const Entry& entry) const;

  /// Whether its overdue job goes first even though it is over its part. A job of several cores
  /// never starts without a reservation, so it could wait for ever behind others' small ones.
  [[nodiscard]] bool could_starve(const Entry& entry) const;
  void rank(Entry& entry) const;
  void order_children(Entry& parent);
  [[nodiscard]] std::span<std::size_t> heap_of(const Entry& parent);
  [[nodiscard]] auto goes_later() const {
    return [this](std::size_t a, std::size_t b) { return entries_[a].rank > entries_[b].rank; };
  }

  const ShareTree& shares_;
  const JobQueue& queue_;
  std::int64_t widest_ = std::numeric_limits<std::int64_t>::max();
  std::vector<Entry> entries_;
  std::vector<std::size_t> heaps_;  ///< Where an entry's children are, their heap is.
};

}  // namespace braid
