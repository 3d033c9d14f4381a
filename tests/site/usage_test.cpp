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
    probes='time cluster n nb p q gflops residual')
assert set(f) == set(wanted)
assert f.attrs['as_of'] > 1e9 and f.attrs['time_zone']
for name, table in f.items():
    assert set(wanted[name].split()) <= set(table), name
    assert all('units' in c.attrs and c.attrs['description'] for c in table.values())
    print(name, *{c.shape for c in table.values()})
print(f.attrs['format_version'], f.attrs['standard_core_gflops']))"),
            "jobs (1,)\nprobes (0,)\nsamples (6,)\nshares (1,)\n1 10.0");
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
