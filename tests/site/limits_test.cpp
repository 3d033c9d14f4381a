// Clients that bring too much, too slowly, or with control characters in it.
#include "common/job/limits.hpp"

#include <gmock/gmock.h>
#include <poll.h>

#include <csignal>

#include "client/connection.hpp"
#include "common/os/process.hpp"
#include "common/protocol/calls.hpp"
#include "common/protocol/codec.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

/// AddressSanitizer reserves terabytes.
constexpr std::string_view memory_cap = is_sanitized ? "" : "-v 200000";

class Limits : public LiveSite {
 protected:
  Connection connect() { return Connection(RunDirectory(path() / "run")); }

  static bool is_closed(int socket) {
    pollfd event{socket, POLLRDHUP, 0};
    return ::poll(&event, 1, 0) > 0;
  }

  static void send_bytes(int socket, std::string_view bytes) {
    std::signal(SIGPIPE, SIG_IGN);
    write_all(socket, bytes, "the socket");
  }
};

TEST_F(Limits, WhatIsPastOneIsRefusedInLittleMemoryAndTime) {
  up(one_core);
  const std::map<std::string, std::string> cases{
      {"submit /dev/zero", "over the limit of 4M"},
      {"submit < <(yes)", "over the limit of 4M"},
      {"submit --each-line <(yes)", "over the limit of 12M"},
      {"submit --each-line <(yes | head -1000001)", "over 1000000 commands"},
      {"submit -a 0-99999999 -- true", "at most 1000000 tasks"},
      {"submit -J $(printf %0257d 0) -- true", "1 to 256 bytes"},
      {"submit -w 'n[1-999999999]' -- true", "100000"},
      {"submit -o $(printf %05000d 0) -- true", "output file is over the limit of 4K"},
      {"submit -C $(printf %05000d 0) -- true", "constraint is over the limit of 4K"},
      {"cancel $(seq 100001)", "at most 100000 jobs"}};
  for (const auto& [command, message] : cases)
    EXPECT_THAT(refusal(fmt::format("ulimit -t 20 {}; braid {}", memory_cap, command)),
                HasSubstr(message));
  EXPECT_TRUE(json("queue --all").empty());
}

TEST_F(Limits, WhatIsAtOneRuns) {
  up(one_core);
  EXPECT_EQ(ok(R"sh(for i in {1..12}; do export V$i=$(printf %0100000d 0); done
{ echo 'echo ${#V12}; exit'; yes '#'; } | head -c 4M >job.sh
braid submit -W -J $(printf %0256d 0) job.sh; braid logs 1)sh"),
            "1\n100000");
}

TEST_F(Limits, TheRootHoldsAnyClientToThem) {
  up(one_core);
  using Change = void (*)(Submission&);
  for (const Change change : std::initializer_list<Change>{
           [](Submission& job) { job.environment.assign(max_environment_size + 1, 'x'); },
           [](Submission& job) { job.script.assign(max_script_size + 1, 'x'); },
           [](Submission& job) { job.spec.name.assign(max_name_size + 1, 'x'); },
           [](Submission& job) { job.spec.command.clear(); },
           [](Submission& job) { job.spec.request.cores_per_task = 0; },
           [](Submission& job) { job.spec.request.memory = -1; },
           [](Submission& job) { job.spec.each_line = true, job.spec.array = "7"; }}) {
    SubmitJob request{{.spec = {.directory = path(), .command = {"true"}}}, true};
    change(request.submission);
    EXPECT_THROW(connect().ask(request), Failure);
  }
  EXPECT_TRUE(json("queue --all").empty());
  EXPECT_EQ(ok("grep -c ready: run/braid.log"), "1");
}

TEST_F(Limits, ClientsThatStallHoldUpNoOneAndTheLongestStalledMakeRoom) {
  up(one_core);
  const std::string request(max_request_size, 'x');
  const std::string most = frame_header(request) + request.substr(1);
  std::vector<Connection> stalled;
  for (int i = 0; i < 20; ++i) send_bytes(stalled.emplace_back(connect()).descriptor(), most);
  const Descriptor at_the_door = connect_to(connect().door());
  send_bytes(at_the_door.get(), most);

  EXPECT_EQ(ok("braid run echo served"), "served");
  EXPECT_TRUE(is_closed(stalled.front().descriptor()));
  EXPECT_FALSE(is_closed(stalled.back().descriptor()));
}

TEST_F(Limits, ARunnerThatStallsInAFrameCannotShieldItsJobFromACancel) {
  up(one_core);
  const std::string socket = unguessable_name(ToRunner::prefix);
  const Descriptor listener = listen_on(socket);
  connect().ask(SubmitJob{
      {.spec = {.origin = host_name(), .caller = socket, .directory = path(), .command = {"true"}}},
      true});
  Descriptor shepherd;
  ASSERT_TRUE(eventually([&] { return bool(shepherd = accept_on(listener.get())); }));
  send_bytes(shepherd.get(), frame_header("never sent"));
  ASSERT_TRUE(receive_frame(shepherd.get()));
  ok("braid cancel 1");
  EXPECT_EQ(ended("1")["state"], "CANCELLED");
}

TEST_F(Limits, AClientThatAsksOnWithoutReadingIsDropped) {
  up(one_core);
  const Connection client = connect();
  std::string flood;
  for (int i = 0; i < 1000; ++i) append_frame(flood, encode(Asked{"", ListNodes{}}));
  send_bytes(client.descriptor(), flood);
  EXPECT_TRUE(eventually([&] { return is_closed(client.descriptor()); }));
  EXPECT_EQ(json("nodes").size(), 1);
}

TEST_F(Limits, AConnectionPastTheLastIsRefusedAndTheRootGoesOn) {
  write("braid.toml", one_core);
  ok("ulimit -n 400; braid up -c braid.toml");
  std::vector<Connection> idle;
  idle.reserve(400);
  for (int i = 0; i < 400; ++i) idle.push_back(connect());
  EXPECT_THAT(refusal("braid queue"), HasSubstr("too many connections"));
  idle.clear();
  EXPECT_TRUE(eventually([&] { return shell("braid submit -W -- true").status == 0; }));
}

TEST_F(Limits, ControlCharactersReachNoTerminalAndNoLog) {
  up(std::string(one_core) + "[mail]\ncommand = 'false'");
  ok(R"sh(bad=$'a\e]0;x\a\r\x7f\xc2\x9b2J'
{ braid submit -W -J "$bad" -A "$bad" --comment "$bad" --mail-type ALL -o out -- "$bad"
braid submit -H -J "$bad" -A "$bad" -- true; braid submit -M "$bad" -- true; braid run "$bad"
braid drain all --reason "$bad"; braid reserve --start now --duration 1h --reason "$bad"
for command in 'queue --all' 'show 1' 'why 1' 'why 2' nodes shares usage reserve; do braid $command; braid $command --json; done
braid wait 1; braid "$bad"; braid down; braid up; cat out run/braid.log; } >shown 2>&1 || true)sh");
  EXPECT_GT(std::stoi(ok("grep -c 2J shown")), 15);
  EXPECT_EQ(shell(R"(LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' shown)").out, "");
}

TEST_F(Limits, AnEnvironmentIsErasedSomeTimeAfterItsLastJobHasEnded) {
  up(std::string(one_core) + "[jobs]\nkeep_environment = '1s'\n[failure]\ntimeout = '2s'");
  ok("export TOKEN=hush-hush; braid submit -W -- true; braid submit -H -- printenv TOKEN");
  const auto is_stored = [&] { return shell("grep -rq hush-hush run").status == 0; };
  ok("TOKEN=brief-one braid submit -W -- true");
  EXPECT_TRUE(eventually([&] { return shell("grep -rq brief-one run").status != 0; }));
  EXPECT_THAT(refusal("braid requeue 1"), HasSubstr("its environment is erased"));
  EXPECT_TRUE(is_stored());
  EXPECT_EQ(ok("braid release 2; braid wait 2; braid logs 2"), "hush-hush");
  EXPECT_TRUE(eventually([&] { return !is_stored(); }));
}

}  // namespace
}  // namespace braid
