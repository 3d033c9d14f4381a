// What `braid-files` is asked over a call. Each request names its `Reply`; any may get a `Refusal`.
#pragma once

#include <variant>

#include "common/base/failure.hpp"
#include "common/job/job.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/calls.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

enum class Sight : std::uint8_t { Same, Namesake, Missing };

struct Look {
  using Reply = Sight;
  std::string directory;
  std::string marker;  ///< A file that the asker has just made there; empty if it could not.
};

struct FilePiece {
  bool exists = false;
  std::string bytes;  ///< Empty at the file's end.
};

struct ReadFile {
  using Reply = FilePiece;
  std::string path;
  Bytes offset = 0;
};

/// The answer, from this host's own files.
FilePiece piece_of(const ReadFile& request);

/// Makes the file and its folders if they are missing.
struct AppendOutput {
  using Reply = Done;
  std::string path;
  std::string bytes;
  bool empty_first = false;
  int umask = 0;
};

/// An archive comes before the reply.
struct SendInputs {
  using Reply = Done;
  std::string directory;
  std::vector<std::string> paths;
};

/// An archive follows the request.
struct TakeResults {
  using Reply = Done;
  std::string directory;
  /// Of a node other than the job's first. A file of its that would replace one written since the
  /// job began gets this as a suffix.
  std::string node;
  Duration elapsed{};
  int umask = 0;
};

/// An output file that is written on the node, and copied to the job's origin as it grows.
struct Spool {
  std::string file;
  AppendOutput destination;
};

/// A shepherd's own request: to bring a job's inputs, and then to follow its output.
struct BeginStaging {
  using Reply = Done;
  std::string keeper;
  std::string origin;
  std::string folder;
  SendInputs inputs;
  std::vector<Spool> spools;
};

/// And then to take the results home, and the rest of the output.
struct FinishStaging {
  using Reply = Done;
  std::vector<std::string> paths;
  bool all_required = false;
  TakeResults destination;
};

struct StopStaging {};

using FileRequest = std::variant<Look, ReadFile, AppendOutput, SendInputs, TakeResults,
                                 BeginStaging, FinishStaging, StopStaging>;
using FileReply = std::variant<Refusal, Done, Sight, FilePiece>;

/// A call to the files of one station. A refusal, or the end of the call, becomes a `Failure`.
class FileCall {
 public:
  FileCall(std::string_view keeper, std::string station)
      : socket_(begin_call(keeper, {station, ToFiles{}})), station_(std::move(station)) {}

  void send(const FileRequest& request) const { send_frame(socket_.get(), encode(request)); }

  /// The socket, for what travels beside the replies. It waits until the call has gone through.
  int socket() {
    if (!std::exchange(answered_, true)) await_answer(socket_.get(), station_);
    return socket_.get();
  }

  /// For `poll`.
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  template <class Reply>
  Reply receive() {
    const auto frame = receive_frame(socket());
    if (!frame) fail("the connection to {} broke", station_.empty() ? "braid-files" : station_);
    auto reply = decode<FileReply>(*frame);
    if (const auto* refusal = std::get_if<Refusal>(&reply)) throw Failure(refusal->message);
    return std::get<Reply>(std::move(reply));
  }

  template <class Request>
  typename Request::Reply ask(const Request& request) {
    send(request);
    return receive<typename Request::Reply>();
  }

 private:
  Descriptor socket_;
  std::string station_;
  bool answered_ = false;
};

}  // namespace braid
