// Sites of several hosts: MPI across them, hosts that share no files, and hosts that cannot meet.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_hosts.hpp"

namespace braid {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using Hosts = LiveHosts;

TEST_F(Hosts, MpirunAndRunEachMakeOneWorldOfThemWithNoSsh) {
  EXPECT_EQ(on_site("braid submit -W -t 60s -n 4 -o out --wrap 'mpirun pi; braid run pi; pi; "
                    "mpirun hostname | sort | xargs; braid run hostname | sort | xargs'; cat out"),
            "1\npi = 3.14159265 from 4 ranks\npi = 3.14159265 from 4 ranks\n"
            "pi = 3.14159265 from 1 ranks\nn1 n1 n2 n2\nn1 n1 n2 n2");
  EXPECT_EQ(h5py("print(f['jobs/nodes'].asstr()[0], f['jobs/cores'][0])"), "n1,n2 4");
}

TEST_F(Hosts, Mpi4pyRunsOverThemAndAnAbortEndsItOnAll) {
  write("home/sum.py", R"(import sys
from mpi4py import MPI
world = MPI.COMM_WORLD
names = world.gather(MPI.Get_processor_name())
neighbours = world.Split_type(MPI.COMM_TYPE_SHARED).size
if world.rank == 0: print(*names, neighbours, flush=True)
world.Barrier()
if world.rank == 3 and sys.argv[1:]: world.Abort(9)
world.Barrier()
)");
  EXPECT_EQ(on_site("export OMPI_MCA_mpi_yield_when_idle=1\n"
                    "braid submit -W -n 4 -o out -- mpirun /usr/bin/python3 sum.py; cat out\n"
                    "braid run -n 4 /usr/bin/python3 sum.py\n"
                    "braid run -n 4 /usr/bin/python3 sum.py abort 2>errors || echo $?"),
            "1\nn1 n1 n2 n2 2\nn1 n1 n2 n2 2\nn1 n1 n2 n2 2\n9");
  EXPECT_THAT(read("home/errors"), HasSubstr("braid: task 3 on node n2 aborted with code 9"));
}

TEST_F(Hosts, TheRealHplRunsOverSeveralThatShareNoFiles) {
  const auto runs = nlohmann::json::parse(on_site(
      "braid probe -M b --write-config | sed -E '6s/^[0-9]+/400/; 11s/^2/1/; 12s/^2/3/' >HPL.dat\n"
      "OMPI_MCA_mpi_yield_when_idle=1 braid probe -M b --hpl HPL.dat --json"));
  EXPECT_EQ(runs[0]["status"], "ok");
  EXPECT_EQ(h5py("print(f['jobs/nodes'].asstr()[0], f['probes/cores'][0])"), "n3,n4 3");
}

TEST_F(Hosts, NoneStartsAJobThatOneCannotAndTheReasonNamesIt) {
  write("home/only/sub/here", "");
  EXPECT_THAT(on_site("braid submit -W -N 2 -D only/sub -- touch ran 2>&1 || true",
                      "if [ $host = n2 ]; then mount -t tmpfs none home/only; fi"),
              HasSubstr("/only/sub: No such file or directory (on node n2)"));
  EXPECT_FALSE(has("home/only/sub/ran"));
}

TEST_F(Hosts, OneWithUnwritableScratchIsDrainedAndNoJobIsLost) {
  const std::string nodes = on_site(
      "pid=$(braid nodes --json | grep -m1 -oP '\"pid\":\\K\\d+'); nsenter -m -t $pid mount -o "
      "ro -t tmpfs none $TMPDIR\n"
      "braid submit -W -a 1-100 --no-requeue -o /dev/null -- true; ! braid submit -W -- false; "
      "braid nodes");
  EXPECT_THAT(nodes, ContainsRegex("n1 .* drained .*Read-only file system"));
  EXPECT_THAT(nodes, ContainsRegex("n2 .* idle .*\nn3 .* idle"));
}

TEST_F(Hosts, AJobGoesOnlyWhereItsDirectoryIsThoughAFasterClusterHasANamesake) {
  EXPECT_EQ(
      on_site(
          "braid submit -W -a 1-8 -o out -- hostname >/dev/null; grep -c 'n[12]' out; ls -A\n"
          "braid submit -M b -- true 2>../refusal || true\n"
          "braid run -M b -D $PWD hostname\n"
          "on n2 'braid run hostname'\n"
          "braid submit -H -D later -- hostname; mkdir later; braid release 4; braid logs -f 4"),
      "8\nout\nn3\nn1\n4\nn1");
  EXPECT_THAT(read("refusal"),
              ContainsRegex("no cluster .* sees .*/home as host head does; .*--stage-in"));
}

TEST_F(Hosts, LogsFollowsAJobWhoseFilesOnlyItsClusterSees) {
  write("disks/n3/there/job.sh", fmt::format("echo first; {}; echo last", until_go));
  EXPECT_EQ(on_site("braid submit -D there -- sh job.sh; braid logs -f 1 >log & follower=$!\n"
                    "eventually grep -q first log; touch ../disks/n3/there/go; wait $follower\n"
                    "cat log; on n5 'braid logs 1'; ls"),
            "1\nfirst\nlast\nfirst\nlast\nlog");
}

TEST_F(Hosts, PeopleWorkFromALoginHostThatSeesNothingOfTheRoots) {
  write("disks/n5/data", "five\n");
  EXPECT_EQ(
      on_site("on n5 'braid submit -W -M a --stage-in data --stage-out copy --wrap \"hostname; cp "
              "data copy\"'\n"
              "on n5 'cat braid-1.out copy; echo in | braid run --stage -N 2 -M b cat'\n"
              "braid logs 1; on n5 'braid nodes' | wc -l; on n5 'braid down' 2>&1 || true"),
      "1\nn1\nfive\nin\nn1\n5\nbraid: the site was started on another host; run braid down there");
}

TEST_F(Hosts, EachNodeOfAStagedJobHasTheInputsAndSendsItsResults) {
  write("home/in/data", "x");
  write("home/rank.sh", "cp in/data $(hostname).result; hostname >same.result");
  EXPECT_EQ(
      on_site("braid submit -W -M b -N 2 --stage-in in,rank.sh --stage-out '*.result' -o out "
              "--wrap 'mpirun sh rank.sh; braid run cat in/data'; cat out; echo; grep . *.result"),
      "1\nxx\nn3.result:x\nn4.result:x\nsame.result:n3");
  EXPECT_EQ(read("home/same.result.n4"), "n4\n");
  EXPECT_EQ(ok("find scratch -name 'braid-job*'"), "");
}

TEST_F(Hosts, AFailedStageOutKeepsTheResultsOnEveryNode) {
  EXPECT_THAT(
      on_site("braid submit -W -M b -N 2 --stage-out typo -- mpirun touch result 2>&1 || true"),
      ContainsRegex("FAILED: cannot stage out: the job made no typo; the results are kept in "
                    ".*/work on node n3"));
  EXPECT_EQ(ok("find scratch -name result | cut -d/ -f2 | sort | xargs"), "n3 n4");
}

TEST_F(Hosts, StepsAndStagingOutlastTheWorldThatTheyBeganIn) {
  EXPECT_EQ(on_site(R"(head -c 300M /dev/urandom >big
braid run -N 2 sh -c 'touch $(hostname); until [ -e go ]; do sleep 0.02; done; seq 300000' >lines & runner=$!
eventually test -e n1 -a -e n2
braid submit -M b --stage-in big --stage-out copy -- mv big copy
arriving() { compgen -G '../scratch/n3/braid-job*/work/big' >/dev/null; }; eventually arriving
pid=$(braid nodes --json | grep -m1 -oP '"pid":\K\d+'); kill -9 $pid; touch go
wait $runner; braid wait 1 2; cmp big copy; sort -n lines | uniq -c | awk '$1 == 2' | wc -l)"),
            "2\n300000");
}

TEST_F(Hosts, OnADisklessOneScratchTakesMemory) {
  write("braid.toml",
        "[[cluster]]\nname = 'drbl'\nhosts = 'n1'\ncores = 4\nmemory = '400M'\nspeed = 1\n");
  const std::string said = on_site(
      R"(exec 2>&1
braid submit --mem 300M --tmp 200M -- true || true
braid submit -a 1-2 --mem 100M --tmp 150M -o /dev/null -- sleep 999; braid queue; braid cancel 1
braid submit -W --stage --mem 50M --wrap 'head -c 80M /dev/zero >big; sleep 999' || true
braid run --stage -n 2 pi)",
      "mount -t tmpfs none /var/tmp; mount --bind /var/tmp tmp; mount -o remount,bind,ro /");
  EXPECT_THAT(said, HasSubstr("scratch takes memory on a diskless one"));
  EXPECT_THAT(said, ContainsRegex("1_1 [^\n]*RUNNING[^\n]*\n1_2 [^\n]*PENDING"));
  EXPECT_THAT(said,
              ContainsRegex("OUT_OF_MEMORY: .*over its limit of 50M, with its scratch files"));
  EXPECT_THAT(said, HasSubstr("from 2 ranks"));
}

TEST_F(Hosts, NetworksThatOnlyLookSharedAreLeftAlone) {
  EXPECT_EQ(on_head(R"(unset OMPI_MCA_btl_tcp_if_include OMPI_MCA_oob_tcp_if_include
for i in 1 2 3 4; do
  on n$i "ip link add private type veth peer name loose; ip link set loose up; ip link set private up"
  on n$i "ip address add 192.168.1.$i/24 dev private; ip address add 172.17.0.1/16 dev loose"
done
braid up -c ../braid.toml >/dev/null; trap 'braid down >/dev/null' EXIT
on n3 'braid run -w n2 --stage hostname'
braid down >/dev/null
export HOME=$BRAID_TEST_FOLDER; mkdir ~/.openmpi
echo 'btl_tcp_if_exclude = lo,private,loose' >~/.openmpi/mca-params.conf
braid up >/dev/null)"),
            "n2");
}

TEST_F(Hosts, UpNamesThePairThatCannotReachEachOther) {
  EXPECT_THAT(on_head("ip -n n2 neigh add 10.77.0.3 lladdr 02:00:00:00:00:01 dev eth0\n"
                      "braid up -c ../braid.toml 2>&1; braid down"),
              HasSubstr("node n3: host n2 cannot reach host n3, nor the other way;"));
}

TEST_F(Hosts, UpNamesAHostThatCannotCallBackOrIsNotThere) {
  EXPECT_THAT(
      on_head(
          "ip -n n4 neigh add 10.77.0.254 lladdr 02:00:00:00:00:01 dev eth0\n"
          "braid up -c ../braid.toml 2>&1; braid down\n"
          "ip netns pids n4 | xargs -r kill -9 || true # Open MPI's daemons would go on calling"),
      HasSubstr("hosts head and n4 cannot reach each other"));
  EXPECT_THAT(on_head("ip netns delete n2; braid up -c ../braid.toml 2>&1; braid down"),
              ContainsRegex("hosts head and n2 cannot reach each other: .*namespace"));
}

TEST_F(Hosts, ASlurmBatchScriptCanRunASiteOnItsOwnHostAndTheOthers) {
  write("home/job.sh",
        "#!/bin/bash -e\n#SBATCH -N 2 --mem 300\nbraid up\n"
        "braid run -N 2 hostname | sort >hosts; braid down");
  on_head(SOURCE_DIR "/tests/support/with-slurm sbatch --wait job.sh");
  EXPECT_EQ(read("home/hosts"), "n1\nn2\n");
}

TEST_F(Hosts, InsideASlurmJobTheSiteHasItsHostsAndItsEnd) {
  write("home/inside.sh", R"(#!/bin/bash -e
braid up >/dev/null
braid nodes --json >nodes.json
braid submit -W -N 2 -o seen --wrap 'env | grep ^SLURM | cut -d= -f1; mpirun hostname | sort' >/dev/null
braid why $(braid submit -t 11m -- true) >why
braid down >/dev/null
SLURM_JOB_END_TIME=$(($(date +%s) + 26)) braid up >/dev/null
braid submit -- sleep 999 >/dev/null
while braid queue >/dev/null 2>&1; do sleep 0.1; done
)");
  on_head(SOURCE_DIR
          "/tests/support/with-slurm salloc -Q -N 2 -n 2 --mem 300M -t 10 bash -e inside.sh");
  const auto nodes = nlohmann::json::parse(read("home/nodes.json"));
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(nodes[1]["host"], "n2");
  EXPECT_EQ(nodes[1]["cores"], 1);
  EXPECT_EQ(nodes[1]["memory"], 300 << 20);
  EXPECT_EQ(read("home/seen"), "SLURM_CONF\nn1\nn2\n");
  EXPECT_THAT(read("home/why"), HasSubstr("could pass the end of the site's Slurm job"));
  EXPECT_EQ(h5py("print(*f['jobs/id'], f['jobs/state'].asstr()[-1])"), "1 3 REQUEUED");
}

}  // namespace
}  // namespace braid
