#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

using Simulate = LiveSite;

const char* const small_log =
    "; MaxProcs: 2\n"
    "1 0 0 100 2 -1 -1 2 100 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "2 5 0 50 1 -1 -1 1 100 -1 1 2 1 -1 -1 -1 -1 -1\n";

TEST_F(Simulate, ReadsALogHoweverItWasSaved) {
  write("log.swf", small_log);
  const auto plain = json("simulate log.swf");
  EXPECT_EQ(plain["max_wait"], 95);
  ok(R"(gzip <log.swf >log.gz; (printf '\357\273\277'; sed 's/ /\t/g; s/$/\r/' log.swf) >windows.swf)");
  EXPECT_EQ(json("simulate log.gz"), plain);
  EXPECT_EQ(json("simulate windows.swf"), plain);
  EXPECT_EQ(json("simulate log.swf --cores 3")["max_wait"], 0);
}

TEST_F(Simulate, RefusesWhatItCannotUseAndOverwritesNoInput) {
  write("log.swf", small_log);
  write("site.toml", "[[cluster]]\nname = \"c\"\nhosts = [\"a\"]\n");
  ok("gzip <log.swf | head -c 40 >cut.gz; tail -n 2 log.swf >bare.swf");
  EXPECT_THAT(refusal("braid simulate cut.gz"), HasSubstr("cut.gz: it cannot be read to its end"));
  EXPECT_THAT(refusal("braid simulate bare.swf"), HasSubstr("give --cores N"));
  EXPECT_THAT(refusal("braid simulate site.toml"), HasSubstr("site.toml: line 1"));
  EXPECT_THAT(refusal("braid simulate log.swf -c site.toml"), HasSubstr("add cores = N"));
  EXPECT_THAT(refusal("braid simulate log.swf --policy sjf"),
              HasSubstr("braid, easy, fcfs or power"));
  EXPECT_THAT(refusal("braid simulate log.swf --schedule ./log.swf"), HasSubstr("would overwrite"));
  EXPECT_EQ(read("log.swf"), small_log);
}

TEST_F(Simulate, AClustersNameStaysTextInTheSchedule) {
  write("log.swf", small_log);
  write("site.toml", "[[cluster]]\nname = '=A1&\"x\"'\nhosts = [\"a\"]\ncores = 2\nspeed = 2\n");
  ok("braid simulate log.swf -c site.toml --schedule out.csv");
  EXPECT_THAT(read("out.csv"), HasSubstr("\n2,5,50,75,1,\"'=A1&\"\"x\"\"\"\n"));
}

TEST_F(Simulate, MakesTheSameDecisionsAsTheLiveRunThatItReplays) {
  up(two_clusters +
     std::string("[[account]]\nname = \"a\"\nweight = 2\n[[account]]\nname = \"b\"\n"));
  const std::vector<std::string> jobs{
      "-A a -n 2 -t 1h",          "-A a -n 2 -t 3h",  "-A a -n 3 -t 2h",  "-A a -n 4 -t 5h",
      "-A a -n 1 -t 9h",          "-A a -n 1 -t 20m", "-A b -n 2 -t 7h",  "-A b -n 2 -t 40m",
      "-A b -n 1 --mem 3G -t 4h", "-A a -n 2 -t 6h",  "-A b -n 1 -t 11h", "-A a -n 1 -G 1"};
  // One job ends at a time, well apart, so that the order of events is beyond doubt.
  for (const std::string& options : jobs)
    submit("-N 1 " + options, "until [ -e end-$BRAID_JOB_ID ]; do sleep 0.02; done; sleep 0.3");
  for (std::size_t ends = 0; ends < jobs.size(); ++ends) {
    const auto queue = json("queue");
    const auto running =
        std::ranges::find_if(queue, [](const auto& job) { return job["state"] == "RUNNING"; });
    ASSERT_NE(running, queue.end());
    ok(fmt::format("touch end-{0}; braid wait {0}; braid nodes", (*running)["id"].get<int>()));
  }
  ok("braid down; braid simulate run/usage.h5 -c braid.toml --schedule out.csv");

  // Jobs that start in one pass do so in no particular order, so each is dated by the ends before
  // it.
  const std::string decisions =
      "import csv\n"
      "def decisions(rows):\n"
      "    return {j: (c, sorted(k for k, _, _, e in rows if e <= s)) for j, c, s, _ in rows}\n"
      "j = f['jobs']\n"
      "live = decisions(list(zip(j['id'], j['cluster'].asstr(), j['start'], j['end'])))\n"
      "replayed = decisions([(int(r['job']), r['cluster'], float(r['start']), float(r['end']))\n"
      "                      for r in csv.DictReader(open('out.csv'))])\n"
      "assert live == replayed, (live, replayed)\n"
      "order = sorted(live, key=lambda job: (len(live[job][1]), job))\n"
      "print(len(live), len({c for c, _ in live.values()}), order == sorted(order))";
  EXPECT_EQ(h5py(decisions), "12 2 False");
}

}  // namespace
}  // namespace braid
