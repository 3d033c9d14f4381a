#include "common/protocol/calls.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/files.hpp"
#include "common/protocol/serialization.hpp"

namespace braid {

template std::string encode(const Dial&);
template Dial decode(std::string_view);
template std::string encode(const Callee&);
template Callee decode(std::string_view);
template std::string encode(const StepAnswer&);
template StepAnswer decode(std::string_view);
template std::string encode(const StepEnd&);
template StepEnd decode(std::string_view);
template std::string encode(const StepLaunch&);
template StepLaunch decode(std::string_view);
template std::string encode(const StepOrder&);
template StepOrder decode(std::string_view);
template std::string encode(const StepReport&);
template StepReport decode(std::string_view);
template std::string encode(const FileRequest&);
template FileRequest decode(std::string_view);
template std::string encode(const FileReply&);
template FileReply decode(std::string_view);

FilePiece piece_of(const ReadFile& request) {
  if (::access(request.path.c_str(), F_OK) != 0) return {};
  return {true, read_piece(open_file(request.path, O_RDONLY | O_NONBLOCK).get(), request.offset,
                           request.path)};
}

Packet rejection_of(const Packet& packet, std::string_view reason) {
  Packet answer{
      .to = packet.from, .from = packet.to, .call = packet.call ^ 1U, .end = Packet::End::Gone};
  if (packet.greeting) append_frame(answer.bytes, reason);
  return answer;
}

Descriptor begin_call(std::string_view keeper, const Dial& dial) {
  Descriptor call = connect_to(keeper);
  if (!call || !send_frame(call.get(), encode(dial))) {
    fail("cannot reach {}: the scheduler is not running on this host", dial.station);
  }
  return call;
}

void await_answer(int call, std::string_view station) {
  const std::string refusal = receive_frame(call).value_or("the scheduler stopped");
  if (!refusal.empty()) fail("cannot reach {}: {}", station, refusal);
}

std::optional<JobLine> JobLine::of_this_process() {
  const auto fields = split(variable(variable_name).value_or(""), ',');
  if (fields.size() != 5) return std::nullopt;
  return JobLine{fields[0],
                 {JobId{std::stoll(fields[1])}, std::stoi(fields[2]), std::stoi(fields[3]),
                  std::stoi(fields[4])}};
}

std::string JobLine::text() const {
  return fmt::format("{},{},{},{},{}", keeper, number(attempt.job), attempt.task, attempt.number,
                     attempt.epoch);
}

}  // namespace braid
