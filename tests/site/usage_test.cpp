#include "common/base/text.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;
using Usage = LiveSite;

TEST_F(Usage, EveryTableHasEquallyLongDescribedColumns) {
  up(two_clusters);
  ok("braid submit -W -- true; braid down");
  EXPECT_EQ(h5py(R"(
wanted = dict(
    jobs='id attempt user account cluster state exit_code submit start end cores memory speed '
         'core_seconds standard_core_seconds cpu_seconds max_rss',
    samples='time node cluster allocated_cores used_cores allocated_memory used_memory '
            'allocated_scratch used_scratch',
    shares='time account entitlement usage dominant_share',
    probes='time cluster n nb p q gflops residual',
    idle='time cluster no_demand memory scratch reserved down',
    prices='since standard_core_hour')
assert set(f) == set(wanted)
assert f.attrs['as_of'] > 1e9 and f.attrs['time_zone']
for name, table in f.items():
    assert set(wanted[name].split()) <= set(table), name
    assert all('units' in c.attrs and c.attrs['description'] for c in table.values())
    manual = open(')" SOURCE_DIR
                 R"(/docs/usage.md').read().split(f'### `/{name}`')[1].split('###')[0]
    assert all(f"| `{key}` |" in manual and c.attrs['description'] in manual for key, c in table.items()), name
    print(name, *{c.shape for c in table.values()})
print(f.attrs['format_version'], f.attrs['standard_core_gflops']))"),
            "idle (4,)\njobs (1,)\nprices (0,)\nprobes (0,)\nsamples (6,)\nshares (1,)\n1 10.0");
  EXPECT_THAT(ok("h5dump -d /jobs/cluster run/usage.h5"), HasSubstr("fast"));
  EXPECT_EQ(ok("find run -perm /077 ! -type l"), "");
}

TEST_F(Usage, TotalsFollowFromTheFilesOwnColumns) {
  up(two_clusters);
  submit("-A x -n 2 -M fast", "sleep 0.1");
  submit("-A x -a 1-3 -M slow", "head -c 1M /dev/zero >$TMPDIR/f; exit 4");
  submit("-A y -M slow", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done");
  shell("braid wait --all");
  const auto totals = json("usage");
  ok("braid down; cp run/usage.h5 copy.h5");
  EXPECT_EQ(json("usage copy.h5"), totals);
  ASSERT_EQ(totals.size(), 3);
  EXPECT_EQ(totals[1]["attempts"], 3);
  EXPECT_GT(totals[2]["cpu_seconds"], 0);
  write("totals.json", totals.dump());
  EXPECT_EQ(h5py(R"(
import json
j = {name: column[:] for name, column in f['jobs'].items()}
for total in json.load(open('totals.json')):
    rows = (j['account'] == total['account'].encode()) & (j['cluster'] == total['cluster'].encode())
    charge = (j['cores'] * (j['end'] - j['start']) * j['speed'])[rows].sum()
    assert abs(charge - total['standard_core_seconds']) < 1e-4
    print(total['account'], total['cluster'], *set(j['speed'][rows]), *set(j['exit_code'][rows]),
          j['max_scratch'][rows].min() >> 20))"),
            "x fast 2.0 0 0\nx slow 0.5 4 1\ny slow 0.5 0 0");
}

TEST_F(Usage, EveryCostFollowsFromTheFilesOwnColumnsAndANewPriceLeavesOldOnes) {
  up(two_clusters);
  submit("-W -M slow --gpus 1", "sleep 0.1");
  for (const char* price : {"3600", "7200"}) {
    write(
        "braid.toml",
        fmt::format("{}[prices]\ncurrency = 'EUR'\nstandard_core_hour = {}\nmemory_gib_hour = 50\n"
                    "scratch_gib_hour = 7\ngpu_hour = 900",
                    two_clusters, price));
    ok("braid reload; braid submit -W -n 2 -- sleep 0.1");
  }
  write("totals.json", json("usage --by state").dump());
  EXPECT_THAT(ok("braid usage"), HasSubstr("COST EUR"));
  EXPECT_EQ(h5py(R"(
import json, numpy
j, p = [{name: column[:] for name, column in f[table].items()} for table in ('jobs', 'prices')]
at = numpy.maximum(0, numpy.searchsorted(p['since'], j['start'], 'right') - 1)
cost = (j['end'] - j['start']) / 3600 * (
    j['cores'] * j['speed'] * p['standard_core_hour'][at] + j['gpus'] * p['gpu_hour'][at]
    + j['memory'] / 2**30 * p['memory_gib_hour'][at] + j['scratch'] / 2**30 * p['scratch_gib_hour'][at])
assert numpy.allclose(cost, j['cost'], rtol=1e-4) and cost.min() > 0
assert numpy.isclose(cost.sum(), json.load(open('totals.json'))[0]['cost'], rtol=1e-4)
print(*p['standard_core_hour'][at]))"),
            "3600.0 3600.0 7200.0");
}

TEST_F(Usage, TheManualsPandasExampleAgreesWithBraidUsage) {
  up(one_core);
  ok("braid submit -W -A x -- sleep 0.2; braid down");
  const auto printed = words(ok("cd run; sed -n '/^```python/,/^```$/{/```/!p}' " SOURCE_DIR
                                "/docs/usage.md | /usr/bin/python3 | grep ^x"));
  const auto total = json("usage --by month").at(0);
  EXPECT_EQ(printed.at(1), total["month"].get<std::string>());
  EXPECT_NEAR(std::stod(printed.at(2)), total["standard_core_seconds"].get<double>() / 3600, 1e-6);
}

TEST_F(Usage, AnExportToSwfReplaysAsTheSameJobs) {
  write("log.swf",
        "; MaxProcs: 4\n; UnixStartTime: 1000\n7 10 0 100 4 -1 -1 4 200 -1 1 5 1 -1 -1 -1 -1 -1\n"
        "9 20 0 50 2 -1 -1 2 60 -1 1 6 1 -1 -1 -1 -1 -1\n");
  for (const std::string policy : {"braid", "easy"}) {
    ok("braid simulate log.swf --usage u.h5 --policy " + policy +
       "; braid usage u.h5 --swf >out.swf");
    EXPECT_EQ(ok("grep -v '^;' out.swf"),
              "1 0 0 100 4 -1 -1 4 200 -1 1 1 1 -1 -1 1 -1 -1\n2 10 90 50 2 -1 -1 2 60 -1 1 2 2 -1 "
              "-1 1 -1 -1");
    EXPECT_THAT(read("out.swf"), HasSubstr("; UnixStartTime: 1010\n"));
    EXPECT_EQ(json("simulate out.swf"), json("simulate log.swf"));
  }
}

TEST_F(Usage, ALiveSiteCheckpointsRunningJobsUnasked) {
  up(std::string(one_core) + "[usage]\ninterval = '1s'\n");
  submit("", "until [ -e go ]; do :; done");
  EXPECT_TRUE(eventually([&] {
    return h5py(R"(
j, s = f['jobs'], f['samples']
print(len(j['id']) == 1 and j['state'][0] == b'RUNNING' and j['cpu_seconds'][0] > 0
      and abs(j['core_seconds'][0] - (f.attrs['as_of'] - j['start'][0])) < 1e-4
      and s['allocated_cores'][-1] == 1 and s['used_cores'][-1] > 0 and s['used_memory'][-1] > 0))") ==
           "True";
  }));
}

TEST_F(Usage, ALostFileIsRebuiltWhole) {
  up(one_core);
  ok("braid submit -W -- true; braid down; rm run/usage.h5; braid up");
  EXPECT_EQ(h5py("print(len(f['jobs/id']), len(f['samples/time']))"), "1 3");
}

TEST_F(Usage, AFileThatIsNotWholeIsRefused) {
  up(one_core);
  ok("head -c 5000 run/usage.h5 >cut.h5");
  h5py(
      "h5py.File('foreign.h5', 'w').close(); h5py.File('newer.h5', 'w').attrs['format_version'] = "
      "9");
  EXPECT_THAT(refusal("braid usage cut.h5"), HasSubstr("truncated"));
  EXPECT_THAT(refusal("braid usage foreign.h5"), HasSubstr("cannot use foreign.h5"));
  EXPECT_THAT(refusal("braid usage newer.h5"), HasSubstr("format 9"));
  EXPECT_THAT(refusal("braid usage none.h5"), HasSubstr("cannot read none.h5: No such file"));
}

}  // namespace
}  // namespace braid
