// What the root, the leaders, the nodes and the keepers say to each other.
//
//   root ─RootOrder→ leader ─NodeOrder→ node ─KeeperOrder→ keeper ─KeeperOrder→ shepherd
//   root ←LeaderReport─ leader ←NodeReport─ node ←NodeReport─ keeper ←NodeReport─ shepherd
//
// Any rank may also send any other a StationMessage.
//
// Every message about an attempt is safe to receive twice.
#pragma once

#include <climits>
#include <variant>

#include "common/hpl/result.hpp"
#include "common/job/attempt.hpp"
#include "common/job/offer.hpp"
#include "common/protocol/calls.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// Asks the leader to place an attempt, or to decline it.
struct Start {
  AttemptId attempt;
  Demand demand;
  Time decided;         ///< The root's time, so that a skewed clock cannot make the two disagree.
  std::string payload;  ///< An encoded `Submission`, which only the shepherd opens.

  /// The root has counted on no more against a maximum, so other nodes must not cost more.
  Resources counted = unbounded;
  /// Rises with each start on the cluster. An attempt that was declined is offered again under its
  /// id.
  std::optional<std::int64_t> serial;
};

/// Replaces the cluster's reservations.
struct Reserve {
  std::vector<Demand> demands;
};

struct Launch {
  AttemptId attempt;
  Placement placement;
  std::string payload;
  Allocation nodes;
  int place = 0;  ///< This node's, among the job's. The first runs the job's command.
};

/// A node other than the job's first has made ready for it.
struct Ready {
  AttemptId attempt;
};

/// A launch, with what the node knows of its own surroundings.
struct Run {
  Launch launch;
  std::string cluster;
  std::vector<Core> cores;                       ///< Empty to run unbound.
  std::optional<std::vector<std::string>> gpus;  ///< Nothing on a node that has none.
  bool diskless = false;
  bool one_machine = false;
  std::string node;
  Hooks hooks;
};

/// The root's heartbeat, which leaders and nodes pass down and keepers echo.
struct Beat {
  /// A timeout is so many beats.
  static constexpr int most_missed = 5;

  std::int64_t number = 0;
  FailurePolicy policy;
  bool is_serving = false;
  bool renews =
      false;  ///< Whether the root has by now stopped all the stale attempts that it knows of.
};

/// A leader's echo.
struct Pulse {
  std::int64_t number = 0;
  std::vector<std::size_t> silent;  ///< Of its nodes.
};

/// Tells a shepherd until when, on its host's steady clock, a job that may be rerun can go on.
struct Lease {
  Time until = never;
};

/// Ends an attempt's processes. Its outcome is `as`, unless it had already ended.
struct Stop {
  AttemptId attempt;
  State as = State::Cancelled;
  std::string reason;                        ///< Empty for the usual one.
  Duration grace = std::chrono::seconds{5};  ///< Between SIGTERM and SIGKILL.
  bool keep_results = false;                 ///< As another of its nodes has had to.
  bool is_stale = false;  ///< The root has given it up, so it must do and write nothing more.
};

/// Gives a running attempt another time limit, counted from its start.
struct Retime {
  AttemptId attempt;
  std::optional<Duration> limit;
};

/// The outcome is on the root's disk, so the keeper may forget it.
struct Stored {
  AttemptId attempt;
};

/// Runs the quick probe on these nodes of the cluster.
struct Measure {
  std::vector<int> nodes;
  ProbeProblem problem;
};

/// Each node's speed. A node with zero is not offered.
struct SetSpeeds {
  std::vector<double> speeds;
};

/// The times in which each node is to run nothing.
struct SetClosures {
  std::vector<std::vector<Window>> windows;
};

struct Checkpoint {};
struct Shutdown {
  bool jobs_remain = false;  ///< If so, calls stay open for the next world.
};

/// Tells a keeper where it stands in a new world. It answers with its inventory.
struct Welcome {
  std::string station;
  std::string door;  ///< Empty unless it is the first station on its host.
  bool runs_jobs = false;
  int epoch = 0;
};

/// Tells the root's keeper that the root now takes calls.
struct RootListens {
  std::string socket;
};

/// A login host takes commands.
struct Present {};

struct Placed {
  AttemptId attempt;
  Placement placement;
};

struct Declined {
  AttemptId attempt;
  std::optional<std::int64_t> serial;
};

struct Ended {
  AttemptId attempt;
  Placement placement;
  Outcome outcome;
};

/// What keepers hold as the world forms. An attempt that is in neither list is gone.
struct Inventory {
  std::vector<Placed> running;
  std::vector<Ended> ended;
  /// The keepers have been there since this epoch, so one that began later was never launched.
  int is_whole_since = INT_MAX;
};

/// Its parts apply in this order. A booking acknowledges the attempt's `Start`.
struct OfferChange {
  std::int64_t number = 0;
  std::optional<std::vector<NodeGroup>> nodes;
  std::vector<Booking> booked;
  std::vector<AttemptId> released;
};

/// What a running attempt has consumed, and is using now.
struct Progress {
  AttemptId attempt;
  Consumption consumed;
  double cores = 0;
  Bytes memory = 0;
  Bytes scratch = 0;
};

struct Measurement {
  std::string node;
  std::optional<HplResult> result;
  std::string error;  ///< Why there is no result.
};

struct Measured {
  std::vector<Measurement> nodes;
};

/// A leader's checkpoint: a whole HDF5 file.
struct Segment {
  std::string image;
};

using RootOrder = std::variant<Start, Reserve, Stop, Retime, Stored, Measure, SetSpeeds,
                               SetClosures, Checkpoint, Beat, Shutdown>;
using LeaderReport =
    std::variant<Inventory, OfferChange, Placed, Declined, Ended, Measured, Segment, Pulse>;
using NodeOrder = std::variant<Launch, Stop, Retime, Stored, Measure, Beat, Shutdown>;

// A packet comes first in each of these, so it is the same bytes in all, and is passed on as it is.
using KeeperOrder = std::variant<Packet, Run, ToJob, Stop, Retime, Stored, Beat, Lease, Welcome,
                                 RootListens, Shutdown>;
using NodeReport = std::variant<Packet, Inventory, Ready, Progress, Ended, Measurement, Beat>;
using StationMessage = std::variant<Packet, Present, Shutdown, Beat>;

/// How this build lays out all that passes between a rank, its keeper and the keeper's helpers.
std::string keeper_dialect();

/// Whether they differ only in what one has added at the ends of structs and variants.
bool dialects_agree(std::string_view a, std::string_view b);

/// Ranks are all of one version, so this differs between any two.
std::string rank_dialect();

inline bool is_packet(std::string_view message) { return message.starts_with('\0'); }

/// Room for the largest launch, and for a keeper's inventory.
inline constexpr Bytes max_keeper_frame = 64 * mebibyte;

}  // namespace braid
