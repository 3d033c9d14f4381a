// Calls: streams of bytes between processes on any two hosts of a site, over the MPI link.
//
// Each rank is a station, with a keeper. A caller connects to a keeper on its own host and sends a
// `Dial`. The first frame that comes back is empty, or says why the call failed. The keepers hold
// what is in flight, so a call outlasts the world that it began in.
#pragma once

#include <variant>

#include "common/os/files.hpp"
#include "common/protocol/steps.hpp"

namespace braid {

// Stations go by names that stay the same from one world to the next.
inline constexpr const char* root_station = "the root";
inline std::string node_station(std::string_view node) { return "node " + std::string(node); }
/// Whichever rank is the first on that host.
inline std::string host_station(std::string_view host) { return "host " + std::string(host); }

/// The root's client service. Such a call ends with the world.
struct ToRoot {
  static constexpr const char* prefix = "braid-root";
};

/// What a keeper answers to `ToRoot` between worlds. The caller is to try again.
inline constexpr std::string_view between_worlds = "the scheduler is restarting";

/// A process that reads and writes files there; see files.hpp.
struct ToFiles {};

/// A `braid run` that waits for its job.
struct ToRunner {
  static constexpr const char* prefix = "braid-run";

  std::string socket;
};

/// An attempt's shepherd.
struct ToJob {
  AttemptId attempt;
  std::variant<StepRequest, Step> request;
  uid_t user = 0;  ///< The caller, as the job's keeper finds.
};

using Callee = std::variant<ToRoot, ToFiles, ToRunner, ToJob>;

struct Dial {
  std::string station;  ///< Empty for the keeper's own.
  Callee callee;
};

/// How a call begins at the callee's keeper.
struct Greeting {
  std::string callee;      ///< Encoded.
  uid_t user = 0;          ///< The caller, as its own keeper found.
  std::string credential;  ///< On a shared site, that keeper's word for these, with the call's key.
};

/// What one end of a call tells the other. It is safe to receive twice.
struct Packet {
  enum class End : std::uint8_t {
    Open,
    Closed,  ///< These are the sender's last bytes.
    Gone,    ///< The sender has forgotten the call, or never knew it.
  };

  std::string to;
  std::string from;
  std::uint64_t call = 0;  ///< The receiver's number for it. The sender's differs in the last bit.
  std::optional<Greeting> greeting;  ///< In a caller's first packet.
  Bytes offset = 0;
  Bytes taken = 0;  ///< How much of the other direction the sender has passed on.
  End end = End::Open;
  std::string bytes;
  std::string mac;  ///< On a shared site, under the call's key, which no rank has.
};

/// The answer to a packet that no one will take.
Packet rejection_of(const Packet& packet, std::string_view reason);

/// Sends the dial, and leaves the first frame to be read. Fails if no keeper has that socket.
Descriptor begin_call(std::string_view keeper, const Dial& dial);

/// Waits for the first frame, and fails unless the call went through.
void await_answer(int call, std::string_view station);

/// How a job's processes reach their keeper, and which attempt they are.
struct JobLine {
  static constexpr const char* variable_name = "BRAID_KEEPER";

  /// Nothing outside a job.
  static std::optional<JobLine> of_this_process();
  [[nodiscard]] std::string text() const;

  std::string keeper;
  AttemptId attempt;
};

}  // namespace braid
