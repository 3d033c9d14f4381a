// Jobs that work in a folder of their own. hosts_test.cpp has them on hosts that share no files.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using StagedJobs = LiveSite;

TEST_F(StagedJobs, TakeTreesThereAndBackAsTheyAre) {
  up(two_clusters);
  write("in/deep/é [1] \xff.txt", "odd");
  write("elsewhere/table", "t");
  ok("mkdir in/empty home; ln -s deep in/link; printf '#!/bin/sh\\ncp -a in out' >in/go.sh; chmod "
     "750 in/go.sh; "
     "truncate -s 9G in/sparse; touch -d 2001-01-01 in/go.sh; mv in home");
  ok("cd home; braid submit -W -N 2 --stage-in in/ --stage-in ../elsewhere/table --stage-out out "
     "--wrap 'in/go.sh; mpirun cat table'");
  const auto listing = [&](const char* folder) {
    return ok(fmt::format(
        "cd home/{}; find . -printf '%p %y %m %l\\n' -type f -printf '%p %s %T@\\n' | sort",
        folder));
  };
  EXPECT_EQ(listing("out"), listing("in"));
  EXPECT_EQ(ok("cat home/braid-1.out home/out/deep/*; ls -A home; find tmp -name 'braid-job*'"),
            "ttoddbraid-1.out\nin\nout");
}

TEST_F(StagedJobs, ChainThroughTheirFilesTaskByTask) {
  up(two_clusters);
  ok("braid submit -H -a 1-3 -o /dev/null --stage-out parts/%a --wrap 'mkdir parts; echo "
     "$BRAID_ARRAY_TASK_ID >parts/$BRAID_ARRAY_TASK_ID'");
  ok("braid submit -d afterok:1 --stage-in 'parts/*' -o sum -e errors --wrap 'cat parts/*; echo e "
     ">&2'; braid release 1; braid wait 2");
  EXPECT_EQ(read("sum") + read("errors"), "1\n2\n3\ne\n");
}

TEST_F(StagedJobs, ShowTheirOutputAsItComesAndSendWhatTheyHaveWhenCancelled) {
  up(one_core);
  write("settings", "old");
  submit("--stage-in settings --stage-out '*' --stage-out never",
         "echo begun; echo half >partial; sleep 999");
  ASSERT_TRUE(eventually(
      [&] { return read("braid-1.out") == "begun\n" && !ok("find tmp -name partial").empty(); }));
  write("settings", "edited meanwhile");
  ok("braid cancel 1");
  EXPECT_EQ(ended("1")["reason"], "it was cancelled");
  EXPECT_EQ(ok("cat partial settings; echo; braid logs 1"),
            "half\nedited meanwhile\nbegun\nbraid: CANCELLED: it was cancelled");
}

TEST_F(StagedJobs, WithAMissingInputSayWhichAndDoNotRun) {
  up(one_core);
  EXPECT_THAT(refusal("braid submit --stage-in nothing -- true"),
              ContainsRegex("there is no /.*/nothing"));
  EXPECT_THAT(ended(submit("--stage-in in.%j", "echo ran"))["reason"],
              ContainsRegex("cannot stage in: there is no /.*/in.1 on host"));
  EXPECT_THAT(read("braid-1.out"), testing::StartsWith("braid: FAILED: cannot stage in"));
  write("file", "");
  EXPECT_THAT(ended(submit("--stage -o file/out", "true"))["reason"],
              ContainsRegex("on host .*cannot write .*/file/out"));
  EXPECT_EQ(ok("find tmp -name 'braid-job*'"), "");
}

TEST_F(StagedJobs, ReadAndWriteNothingOutsideTheirFolders) {
  up(one_core);
  write("outside/secret", "s");
  ok("mkdir home; ln -s ../outside home/results");
  EXPECT_THAT(refusal("braid submit --stage-out ../x -- true"),
              HasSubstr("outside the job's folder"));
  EXPECT_THAT(ended(submit("-D home --stage-out link/secret",
                           "ln -s $BRAID_TEST_FOLDER/outside link"))["reason"],
              HasSubstr("link/secret leads out of the job's folder"));
  const std::string reason =
      ended(submit("-D home --stage-out results", "mkdir results; echo r >results/new"))["reason"];
  EXPECT_THAT(reason, HasSubstr("home/results is in the way"));
  EXPECT_EQ(ok("ls outside; ls -A home"), "secret\nbraid-1.out\nbraid-2.out\nresults");

  const auto from = reason.find("kept in ") + 8;
  EXPECT_EQ(ok("cat " + reason.substr(from, reason.find(" on node", from) - from) + "/results/new"),
            "r");
}

TEST_F(StagedJobs, CountTheirFilesAsScratch) {
  up(one_core);
  ok("head -c 5M /dev/urandom >big");
  EXPECT_THAT(ended(submit("--tmp 1M --stage-in big", "true"))["reason"],
              HasSubstr("scratch space peaked at"));
}

}  // namespace
}  // namespace braid
