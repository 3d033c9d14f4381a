// braid run, from a shell and as a step of a job.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "local/node/hardware.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;
using Steps = LiveSite;

TEST_F(Steps, RunCarriesInputOutputAndTheExitCodeAndIsAccountedFor) {
  up(two_clusters);
  const Ran ran = shell("echo in | braid run sh -c 'cat; echo err >/dev/stderr; exit 3'");
  EXPECT_THAT(ran, testing::FieldsAre(3, "in\n", "err\n"));
  EXPECT_EQ(job("1")["state"], "FAILED");
  EXPECT_EQ(job("1")["exit_code"], 3);
  ok("head -c 20M /dev/urandom >big; braid run cat <big | cmp - big");
  EXPECT_GT(job("2")["cpu_seconds"], 0);
  EXPECT_EQ(ok("braid run yes | head -1; echo ${PIPESTATUS[0]}; ls braid-*.out 2>&- || true"),
            "y\n141");
  EXPECT_EQ(ok("braid run sh -c 'cat; echo err >&2; echo out' <&- 2>&-"), "out");
  EXPECT_THAT(shell("braid run no-such-program"),
              testing::FieldsAre(127, "", HasSubstr("not found on PATH")));
}

TEST_F(Steps, RanksFindEachOtherByFenceOrOneByOne) {
  up(two_clusters);
  EXPECT_EQ(ok("braid run -N 2 -n 3 pi"), "pi = 3.14159265 from 3 ranks");
  EXPECT_EQ(
      ok("OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0 braid run -n 4 pi"),
      "pi = 3.14159265 from 4 ranks");
}

TEST_F(Steps, LinesStayWholeAndMayBeLabelled) {
  up(two_clusters);
  EXPECT_EQ(ok("braid run -l -N 2 -n 3 sh -c 'echo $BRAID_NODENAME $BRAID_LOCAL_TASK_ID "
               "$BRAID_NTASKS' | sort"),
            "0: fast-1 0 3\n1: fast-1 1 3\n2: fast-2 0 3");
  EXPECT_EQ(ok("braid run -n 4 seq 100000 | sort -n | uniq -c | awk '$1 == 4' | wc -l"), "100000");
}

TEST_F(Steps, OneFailedTaskEndsTheStepOnAllNodesAndTheJobGoesOn) {
  up(two_clusters);
  write("task.sh",
        "if [ $BRAID_TASK_ID = 1 ]; then until [ -s pid ]; do sleep 0.02; done; kill -SEGV $$; fi\n"
        "setsid sleep 999 & echo $! >pid; wait");
  ok("braid submit -W -N 2 --wrap 'braid run sh task.sh; echo $?; test ! -e /proc/$(cat pid)'");
  EXPECT_EQ(ok("braid logs 1"), "braid: task 1 on node fast-2 was killed by SIGSEGV\n139");
  EXPECT_THAT(shell("braid run -N 2 sh -c '[ $BRAID_TASK_ID = 1 ] || exec pi'").err,
              HasSubstr("task 1 on node fast-2 exited without calling MPI_Finalize"));
}

TEST_F(Steps, SignalsReachEveryTask) {
  up(two_clusters);
  write("task.sh",
        "trap 'echo caught; exit' $1; touch at$BRAID_TASK_ID; while :; do sleep 0.02; done");
  EXPECT_EQ(ok("braid run -N 2 sh task.sh USR1 2>&- & until [ -e at0 -a -e at1 ]; do sleep 0.02; "
               "done; kill -USR1 $!; wait")
                .substr(0, 6),
            "caught");
  EXPECT_EQ(ok("braid run -t 2m --signal USR2@119 sh task.sh USR2 2>/dev/null || true"), "caught");
  EXPECT_THAT(shell("braid run -t 1s sleep 999"),
              testing::FieldsAre(143, "", HasSubstr("is TIMEOUT")));
}

TEST_F(Steps, AJobDoesNotOutliveItsRunner) {
  up(one_core);
  ok("braid run sh -c 'echo $$ >pid; exec sleep 999' & echo $! >runner");
  ASSERT_TRUE(appears("pid"));
  EXPECT_EQ(ok("braid run true 2>said & until [ -s said ]; do sleep 0.02; done; kill $!; wait $!; "
               "echo $?; cat said"),
            "143\nbraid: job 2 waits: no cluster has room for it\nbraid: job 2 is cancelled");
  ok("braid run touch ran 2>said3 & until [ -s said3 ]; do sleep 0.02; done; kill -9 $! "
     "$(<runner)");
  for (const char* id : {"1", "3"}) EXPECT_EQ(ended(id)["state"], "CANCELLED");
  EXPECT_FALSE(has("ran"));
  EXPECT_EQ(shell("test -e /proc/$(<pid)").status, 1);
}

TEST_F(Steps, StepsShareTheirJobAndWaitForRoom) {
  up(two_clusters);
  write("step.sh",
        "mkdir $BRAID_NODENAME || exit; touch ran-$BRAID_NODENAME-$1; "
        "until [ $(ls ran-* | wc -l) -ge 2 ]; do sleep 0.02; done; rmdir $BRAID_NODENAME");
  ok("braid submit -W -N 2 --wrap 'for i in 1 2 3 4 5 6; do braid run -n 1 sh step.sh $i & done; "
     "wait'");
  EXPECT_EQ(ok("ls ran-* | wc -l; ls ran-* | cut -d- -f2,3 | uniq | xargs; braid logs 1"),
            "6\nfast-1 fast-2");

  ok("braid submit -W -N 2 -n 4 --wrap 'braid run -n 5 true; braid run --mem 1G true; "
     "braid run -w fast-2 -c 2 printenv BRAID_NODENAME OMP_NUM_THREADS; braid run -n 4 braid run "
     "-n 1 true'");
  EXPECT_THAT(
      ok("braid logs 2"),
      testing::MatchesRegex(
          ".*does not fit in its job, which has 4 cores.*\n.*--mem: inside a job.*\nfast-2\n2"));
}

TEST_F(Steps, EachHasGpusOfItsOwnIfItAsks) {
  up(two_clusters);
  write("step.sh",
        "touch gpu-$CUDA_VISIBLE_DEVICES; until [ $(ls gpu-* | wc -l) = 2 ]; do sleep 0.02; done");
  ok("braid submit -W -t 1m -n 2 -G 2 --wrap 'for i in 1 2; do braid run -n 1 -G 1 sh step.sh & "
     "done; wait'");
  EXPECT_EQ(ok("echo gpu-*"), "gpu-0 gpu-1");
}

TEST_F(Steps, EachTaskHasCoresOfItsOwn) {
  const Hardware hardware = detect_hardware();
  if (hardware.core_quota < 2 || hardware.core_quota != std::ssize(hardware.cores)) {
    GTEST_SKIP() << "jobs are bound only where there are whole cores for them";
  }
  up("[[cluster]]\nname = 'c'\nhosts = ['localhost']\nspeed = 1\n");
  EXPECT_EQ(ok("braid run -n 2 grep Cpus_allowed_list /proc/self/status | sort -u | wc -l"), "2");
}

TEST_F(Steps, AShellGetsATerminalAndTheWholeAllocation) {
  up(two_clusters);
  write("drive.py", R"(import fcntl, os, pty, struct, termios
pid, fd = pty.fork()
if pid == 0: os.execvp('env', ['env', 'PS1=ready> ', 'braid', 'run', '-N', '2', '--pty', 'sh'])
def expect(text, seen=b''):
    while text not in seen: seen += os.read(fd, 4096)
    return seen
expect(b'ready> ')
fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack('4H', 31, 97, 0, 0))
os.write(fd, b'until stty size | grep 31; do :; done; braid run pi; mpirun pi | tr 2 Z; cat\n')
assert b'31 97' in (seen := expect(b'from Z ranks')) and b'from 2 ranks' in seen
os.write(fd, b'\x03')
expect(b'ready> ')
os.write(fd, b'exit 4\n')
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), bool(termios.tcgetattr(fd)[3] & termios.ECHO))
)");
  EXPECT_EQ(ok("/usr/bin/python3 drive.py"), "4 True");
}

}  // namespace
}  // namespace braid
