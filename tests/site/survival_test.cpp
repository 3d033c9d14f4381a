// A site that loses processes, hosts, its disk or its clock, and changes while it runs.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <poll.h>

#include <thread>

#include "common/os/socket.hpp"
#include "support/live_hosts.hpp"

namespace braid {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Shell that finds this site's processes.
constexpr std::string_view finders = R"sh(
ours() { for p in $(pgrep -f "$1"); do grep -qsF "BRAID_DIR=$BRAID_DIR" /proc/$p/environ && [ $p != $$ ] && echo $p; done; true; }
root() { ss -Hxlp | grep -F "$(cut -d' ' -f2 $BRAID_DIR/endpoint)" | grep -oP 'pid=\K\d+'; }
rank() { braid nodes --json | grep -F "\"name\":\"$1\"" | grep -oP '"pid":\K\d+'; }
is() { braid nodes | grep -q "^$1 .* $2 "; }
cut_off() { on $1 "nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in iif eth0 drop; add chain inet cut out { type filter hook output priority 0; }; add rule inet cut out oif eth0 drop'"; }
mend() { on $1 'nft delete table inet cut'; }
)sh";

class Survival : public LiveSite {
 protected:
  std::string sh(const std::string& script) {
    write(".script", std::string(finders) + script);
    return ok("bash -e .script");
  }
};

TEST_F(Survival, JobsRunOnUntouchedWhicheverProcessOfTheWorldIsKilled) {
  up(two_clusters);
  submit("-N 2", fmt::format("mpirun sh -c 'echo $BRAID_ATTEMPT; {}'", until_go));
  ok("(braid wait 1; echo $? >waited) &");
  for (const char* victim :
       {"$(root)", "$(rank fast-1)", "$(rank fast-2)", "$(ours '/mpirun -n 4')"}) {
    EXPECT_EQ(sh(fmt::format("kill -9 {}; braid run -M slow echo scheduled", victim)), "scheduled")
        << victim;
  }
  write("go", "");
  EXPECT_TRUE(eventually([&] { return read("waited") == "0\n"; }));
  EXPECT_EQ(ok("braid logs 1"), "1\n1");
}

TEST_F(Survival, AJobThatMustNotRunTwiceStillRunsIfItsLaunchIsLostWithTheWorld) {
  up(two_clusters);
  EXPECT_EQ(sh(R"(leader=$(rank slow-1); kill -STOP $leader
braid submit -M slow --no-requeue -- echo once; kill -9 $leader; braid wait 1; braid logs 1)"),
            "1\nonce");
  EXPECT_EQ(job("1")["attempts"], 1);
}

TEST_F(Survival, SubmissionsThatMeetACrashEachMakeOneJob) {
  up(one_core);
  sh(R"(for s in 1 2 3 4; do (until [ -e enough ]; do braid submit -H -- true; done >ids$s) & done
for _ in {1..8}; do braid queue >/dev/null; kill -9 $(root); done; touch enough; wait)");
  EXPECT_EQ(ok("sort -n ids*"), ok(fmt::format("seq {}", json("queue").size())));
}

TEST_F(Survival, AWaitForAllStillReportsAFailureFromAnEarlierWorld) {
  up(one_core);
  submit("", "exit 1");
  ASSERT_TRUE(eventually([&] { return job("1")["state"] == "FAILED"; }));
  sh("kill -9 $(root)");
  EXPECT_THAT(refusal("braid wait --all"), HasSubstr("job 1 is FAILED"));
}

TEST_F(Survival, AKilledKeeperLeavesNoProcessBesideTheRerunEvenIfItsShepherdDiesToo) {
  up(one_core);
  submit("",
         "if [ $BRAID_ATTEMPT = 1 ]; then env -i setsid sleep 999 & echo $! >new; mv new stray; "
         "wait; fi; "
         "! grep -qs 'State:.[RS]' /proc/$(cat stray)/status");
  ASSERT_TRUE(appears("stray"));
  sh("victims=$(ours 'braid-keeper node|--shepherd'); kill -STOP $victims; kill -9 $victims; braid "
     "wait 1");
  EXPECT_EQ(job("1")["attempts"], 2);
}

TEST_F(Survival, AResultOutlivesTheKeeperThatHeldIt) {
  up(one_core);
  submit("--no-requeue", fmt::format("touch begun; {}; exit 7", until_go));
  ASSERT_TRUE(appears("begun"));
  ok("braid down --keep-jobs; touch go");
  ASSERT_TRUE(eventually([&] { return !ok("find tmp -name 'braid-keeper*' -size +0").empty(); }));
  sh("kill -9 $(ours 'braid-keeper node'); braid up");
  EXPECT_EQ(ended("1")["exit_code"], 7);
}

TEST_F(Survival, AKeeperOfAVersionThatCannotBeAdoptedIsNamedAndLeftAlone) {
  up(one_core);
  const std::string name = sh("ps -o args= -p $(ours 'braid-keeper node') | awk '{print $NF}'");
  ok("braid down");
  const Descriptor listener = listen_on(name);
  const std::jthread keeper([&] {
    pollfd called{listener.get(), POLLIN, 0};
    ::poll(&called, 1, 60'000);
    send_frame(accept_on(listener.get()).get(), "(8)");
  });
  EXPECT_THAT(refusal("braid up"), HasSubstr("node tiny-1 still has jobs of a version of Braid"));
}

TEST_F(Survival, AHungNodeOnTheRootsOwnHostIsLeftOutWhileTheRootServes) {
  up(std::string(one_core) + "[failure]\ntimeout = '2s'");
  submit("", fmt::format("touch begun; {}", until_go));
  ASSERT_TRUE(appears("begun"));
  sh(R"(keeper=$(ours 'braid-keeper node'); kill -STOP $keeper; trap "kill -CONT $keeper" EXIT
timeout 60 sh -c 'until braid nodes | grep -q down; do sleep 0.1; done'; braid submit -- true)");
  ok("touch go; braid wait 1 2");
  EXPECT_EQ(job("1")["attempts"], 1);
}

TEST_F(Survival, WithNoRootJobsFreezeWithTheirLimitsUnlessTheyCannotBeRerunOrWereKept) {
  write("braid.toml",
        "[[cluster]]\nname = 'c'\nhosts = 'localhost'\ncores = 2\nspeed = 1\n[failure]\nlease = "
        "'2s'\ntimeout = '2s'");
  ok("braid up -c braid.toml");
  submit("-t 8s", fmt::format("echo $$ >new; mv new rerunnable; {}", until_go));
  submit("--no-requeue", fmt::format("echo $$ >newer; mv newer unique; {}", until_go));
  ASSERT_TRUE(appears("rerunnable") && appears("unique"));
  const auto is_frozen = [&](const char* name) {
    return shell(fmt::format("grep -q 'State:.T' /proc/$(cat {})/status", name)).status == 0;
  };

  ok("braid down --keep-jobs; sleep 2.5");
  EXPECT_FALSE(is_frozen("rerunnable"));
  sh("braid up; kill -9 $(ours braid-supervisor) $(root)");
  EXPECT_TRUE(eventually([&] { return is_frozen("rerunnable"); }));
  EXPECT_FALSE(is_frozen("unique"));
  ok("sleep 4; touch go; braid up; braid wait 1 2");
  EXPECT_EQ(job("1")["attempts"], 1);
}

TEST_F(Survival, ReloadAddsAndRemovesClustersAroundARunningJob) {
  up(one_core);
  submit("", fmt::format("touch begun; {}", until_go));
  ASSERT_TRUE(appears("begun"));
  write("braid.toml", std::string(one_core) + two_clusters);
  EXPECT_EQ(ok("braid reload; braid run -M slow printenv BRAID_CLUSTER"), "slow");
  write("braid.toml", two_clusters);
  EXPECT_THAT(refusal("braid reload"),
              HasSubstr("job 1 is running on tiny-1, which the file removes"));

  write("braid.toml", "half an edit");
  EXPECT_EQ(sh("kill -9 $(root); braid clusters | wc -l"), "4");
  write("braid.toml", one_core);
  EXPECT_EQ(ok("braid reload; braid clusters | wc -l; touch go; braid wait 1"), "2");
  EXPECT_EQ(job("1")["attempts"], 1);
}

TEST_F(Survival, ABackupOfABusySiteStartsAsThatSite) {
  up(two_clusters);
  ok("braid submit -W -- true; braid submit -a 1-3000 -o /dev/null -- true; braid backup copy");
  EXPECT_THAT(refusal("braid backup copy"), HasSubstr("it exists"));
  ok("braid down; rm -r run; mv copy run; braid up -c braid.toml; braid wait 1 2; braid usage");
  EXPECT_EQ(h5py("print(list(f['jobs/state'].asstr()).count('COMPLETED'))"), "3001");
}

TEST_F(Survival, ASiteThatCannotRestartKeepsTryingUntilItIsStopped) {
  up(one_core);
  submit("-H", "true");
  sh("mv run/state.db kept; kill -9 $(root)");
  ASSERT_TRUE(eventually(
      [&] { return read("run/braid.log").find("cannot start: ") != std::string::npos; }));
  EXPECT_THAT(ok("braid down"), HasSubstr("it could not restart"));
  ok("mv kept run/state.db; braid up; braid release 1; braid wait 1");
}

TEST_F(Survival, DamageIsNamed) {
  up(one_core);
  ok("braid submit -W -a 1-200 -o /dev/null -- true; braid usage; braid usage; braid down; cp "
     "run/state.db whole");
  ok("rm run/segments/1-1.h5; truncate -s 100 run/segments/2-2.h5; braid up");
  EXPECT_THAT(shell("braid usage").err, ContainsRegex("checkpoints 1 to 1 are missing\n.*2-2.h5"));
  ok("braid down; tr '\\0' x </dev/zero | dd of=run/state.db bs=4k seek=7 count=3 iflag=fullblock "
     "conv=notrunc");
  EXPECT_THAT(refusal("braid up"), ContainsRegex("run/state.db.*(damaged|malformed)"));
  ok(": >run/state.db");
  EXPECT_THAT(refusal("braid up"), HasSubstr("state.db is missing or empty"));
}

class HostFailures : public LiveHosts {
 protected:
  /// Cluster "a" is n1, which leads it, and n2.
  std::string on_pair(const std::string& script) {
    write("braid.toml",
          "[[cluster]]\nname = 'a'\nhosts = ['n[1-2]']\ncores = 1\nspeed = 1\n[failure]\ntimeout = "
          "'2s'\nlease = '4s'\n");
    write("home/tick.sh", "until [ -e go ]; do echo $BRAID_ATTEMPT $(hostname); sleep 0.05; done");
    return on_head(std::string(finders) + "trap 'touch go; braid down >/dev/null' EXIT\n" + script +
                   R"(
braid down >/dev/null; trap - EXIT; for host in n1 n2; do ip netns pids $host | xargs -r ps -o pid=,comm= -p | awk '/orted/ {print $1}' | xargs -r kill -9 || true; done)");
  }
};

TEST_F(HostFailures, ALeaderThatIsCutOffIsReplacedItsJobRerunAfterTheLeaseAndItIsTakenBack) {
  EXPECT_EQ(on_pair(R"(braid up -c ../braid.toml >/dev/null; braid submit -o out -- sh tick.sh
eventually test -s out; cut_off n1
eventually grep -q 2 out; braid nodes | grep -c 'n1 .* down .*did not answer'
mend n1; eventually is n1 idle; braid run -w n1 hostname; touch go; braid wait 1; uniq out)"),
            "1\n1\nn1\n1 n1\n2 n2");
  EXPECT_EQ(h5py("j = f['jobs']; print(j['state'].asstr()[0], j['standard_core_seconds'][0])"),
            "NODE_FAIL 0.0");
}

TEST_F(HostFailures, ALoginHostThatIsCutOffIsLeftOutAndTakenBack) {
  EXPECT_EQ(
      on_pair(
          R"(sed -i "s/^speed/login = 'n5'\n&/" ../braid.toml; braid up -c ../braid.toml >/dev/null
cut_off n5; eventually grep -q 'leaving host n5 out' ../run/braid.log; braid submit -W -- true
mend n5; eventually grep -q 'n5 answers again' ../run/braid.log; eventually on n5 'braid wait 1 2>/dev/null'
braid down >/dev/null; ours orted | xargs -r kill -9 || true; braid up >/dev/null)"),
      "1");
}

TEST_F(HostFailures, UpStartsWithoutAHostWhoseKeptJobWaitsForAnOperatorsWord) {
  EXPECT_THAT(
      on_pair(R"(braid up -c ../braid.toml >/dev/null; braid submit -o out -- sh tick.sh
eventually test -s out; braid down --keep-jobs >/dev/null
for signal in STOP KILL; do ip netns pids n1 | xargs kill -$signal || true; done; ip netns delete n1
braid up 2>&1 >/dev/null; sleep 7; uniq out; braid queue | grep -q "braid abandon"; braid submit -w n1 -- true
braid abandon n1; eventually grep -q 2 out; uniq out; ip netns add n1)"),
      ContainsRegex(
          "^1\nbraid: node n1: hosts head and n1 cannot reach each other.*\n1 n1\n2\n1 n1\n2 n2$"));
}

TEST_F(HostFailures, ANewClusterThatIsDownIsNotTakenToSeeADirectory) {
  EXPECT_THAT(on_pair(R"(braid up -c ../braid.toml >/dev/null; braid submit -W -- true
printf '[[cluster]]\nname = "new"\nhosts = "n4"\nspeed = 1\n' >>../braid.toml
ip netns delete n4; braid reload; braid submit -M new -- true 2>&1 || true)"),
              HasSubstr("cluster new does not answer"));
}

TEST_F(HostFailures, AnotherHostTakesTheSiteOverOnlyWhenTold) {
  EXPECT_THAT(
      on_pair(R"(braid up -c ../braid.toml >/dev/null; braid submit -o out -- sh tick.sh
eventually test -s out; on n2 'braid up --take-over' 2>&1 || true
kill -9 $(ours braid-supervisor) $(root); gone() { [[ ! $(ours bin/braidd) ]]; }; eventually gone
on n2 'braid up' 2>&1 || true
on n2 'braid up --take-over >/dev/null; touch go; braid wait 1; braid down >/dev/null'; uniq out
braid up >/dev/null)"),
      ContainsRegex(
          "already running.*\n.*started on host head, and not stopped.*--take-over\n1 n1$"));
}

TEST_F(HostFailures, AHostWithAnotherVersionIsNamed) {
  ok("sed s/braid-ranks-/older-ranks-/ " BUILD_DIR "/bin/braidd >older; chmod +x older");
  EXPECT_THAT(on_head("braid up -c ../braid.toml 2>&1 || true",
                      "[ $host != n2 ] || mount --bind older " BUILD_DIR "/bin/braidd"),
              HasSubstr("host n2 has another version of Braid"));
}

TEST_F(HostFailures, AFrameThatIsChangedOnTheWayIsDroppedAndItsJobStillRunsOnce) {
  EXPECT_EQ(on_pair(R"(braid up -c ../braid.toml >/dev/null
on n1 "nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in meta l4proto tcp meta length > 2500 @th,16000,32 set 0x58585858'"
braid submit -o out -- sh -c 'echo $0 | tr -s a' $(printf %05000d 0 | tr 0 a)
eventually grep -q 'n1 is dropping frames' ../run/braid.log; mend n1; braid wait 1; cat out
eventually is n1 idle)"),
            "1\na");
}

TEST_F(HostFailures, AFullDiskRefusesNewJobsAndLosesNoOldOnes) {
  write("braid.toml", one_core);
  EXPECT_THAT(on_head(R"(mount -t tmpfs -o size=40M none ../run
braid up -c ../braid.toml >/dev/null; trap 'braid down >/dev/null' EXIT
braid submit -H -a 1-500 -o /dev/null -- true
cat /dev/zero >../run/filler 2>/dev/null || true
braid submit -- true 2>&1 || true
braid release 1; braid wait 1; rm ../run/filler; braid submit -W -- true)"),
              ContainsRegex("^1\nbraid: the disk of .* is full.*\n2$"));
}

/// BRAID_CHAOS="FAULTS JOBS" makes it longer.
TEST_F(HostFailures, AfterChaosTheJobsOwnMarksTheStoreAndTheUsageAgree) {
  write("braid.toml",
        "[[cluster]]\nname = 'a'\nhosts = ['n[1-2]']\ncores = 2\nspeed = 1\n"
        "[[cluster]]\nname = 'b'\nhosts = ['n3']\ncores = 2\nspeed = 1\n[failure]\ntimeout = "
        "'2s'\nlease = '2s'\n");
  write("home/job.sh",
        "mark() { echo $BRAID_JOB_ID $BRAID_ARRAY_TASK_ID $BRAID_ATTEMPT $1 >>marks; }\n"
        "mark start; if [ $((BRAID_JOB_ID % 20)).$BRAID_ARRAY_TASK_ID = 0.1 ]; then\n"
        "for i in $(seq 80); do sleep 0.1; mark tick; done; fi; mark end");
  on_head(std::string(finders) + R"sh(read -r faults jobs <<<"${BRAID_CHAOS:-10 1000}"; RANDOM=1
braid up -c ../braid.toml >/dev/null; trap 'braid down >/dev/null' EXIT
braid submit --test-only -- true >/dev/null
for ((fault = 0; fault < faults; fault++)); do
  (for ((i = 0; i < jobs / faults / 5; i++)); do braid submit -a 1-5 -o /dev/null job.sh; done >>ids) & submitter=$!
  sleep 0.0$((RANDOM % 10)); host=n$((1 + RANDOM % 3))
  case $((fault % 10)) in
    0 | 5) kill -9 $(root) || true ;;
    1 | 6) kill -9 $(ours bin/braidd | shuf -n 1) || true ;;
    2 | 7) kill -9 $(ours '/?mpirun -n [0-9]+ --over') || true ;;
    3) kill -9 $(ours 'braid-keeper (node|the)' | shuf -n 1) || true ;;
    4) ip netns pids $host | xargs -r kill -9 || true ;;
    8) kill -9 $(ours '[-]-shepherd' | shuf -n 1) || true ;;
    9) cut_off $host; sleep $((1 + RANDOM % 9)); mend $host ;;
  esac
  wait $submitter; sleep 0.2; braid queue >/dev/null
done
whole() { ! braid nodes | grep -q down; }; for _ in 1 2 3 4; do eventually whole && break; done
braid wait --all || true; braid queue --all --json >queue.json; braid down >/dev/null; trap - EXIT
ours orted | xargs -r kill -9 || true)sh",
          "if [ $host = n3 ]; then umount home; fi");
  EXPECT_EQ(h5py(R"(import collections, json, sqlite3
stored = sqlite3.connect('run/state.db').execute('SELECT job, task, number, outcome, ends_task FROM attempts').fetchall()
j = f['jobs']
assert sorted(zip(j['id'], j['array_task'], j['attempt'], j['state'].asstr())) == sorted(row[:4] for row in stored)
ids = sorted(map(int, open('home/ids')))
assert ids == list(range(1, len(ids) + 1))
assert sorted(row[:2] for row in stored if row[4]) == [(id, task) for id in ids for task in range(1, 6)]
latest, finished = collections.Counter(), set()
for line in open('home/marks'):
    job, task, attempt = map(int, line.split()[:3])
    assert attempt >= latest[job, task], 'two attempts at once: ' + line
    latest[job, task] = attempt
    if line.endswith('end\n'): finished.add((job, task, attempt))
assert {row[:3] for row in stored if row[3] == 'COMPLETED'} <= finished <= {row[:3] for row in stored}
open('summary', 'w').write(str(collections.Counter(row[3:] for row in stored)))
print(*{row[3] for row in stored if row[4]} - {'NODE_FAIL'}))"),
            "COMPLETED");
  fmt::print("{}\n{} worlds\n", read("summary"), ok("grep -c ready: run/braid.log"));
}

}  // namespace
}  // namespace braid
