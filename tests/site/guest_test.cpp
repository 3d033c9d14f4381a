// What needs a kernel of its own: cgroups that are delegated, NUMA domains, and a clock to step.
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

using Guest = LiveSite;

TEST_F(Guest, JobsGetCgroupsOnlyWhereTheyAreDelegatedAndCoresOfOneDomain) {
  if (!std::filesystem::exists(BUILD_DIR "/guest/initrd"))
    GTEST_SKIP() << "scripts/test fetches the guest's kernel, on x86-64";
  write("script", R"script(
printf '[[cluster]]\nname = "g"\nhosts = "localhost"\nspeed = 1\n' >braid.toml
top=/sys/fs/cgroup
echo '+memory +cpuset' >$top/cgroup.subtree_control
mkdir $top/other $top/ours
/usr/bin/python3 -IS -c "import os; os.setxattr('$top/ours', 'user.delegate', b'1')"
job() { id=$(braid submit -W "$@" 2>/dev/null); cat braid-$id.out; }
groups() { (cd $top; find * -type d | sort | xargs); }

echo $$ >$top/other/cgroup.procs
braid up -c braid.toml >/dev/null
job -- cat /proc/self/cgroup
braid down >/dev/null
groups

echo $$ >$top/ours/cgroup.procs
braid up >/dev/null
job --mem 64M --wrap 'cat /sys/fs/cgroup/$(cut -d: -f3 /proc/self/cgroup)/memory.max'
job --mem 64M --wrap 'tail /dev/zero 2>&-; true' | grep braid:
job --mem 20M --wrap 'exec 2>&-; head -c 40M /dev/zero >$TMPDIR/file; true' | grep -c OUT_OF_MEMORY
braid run -n 2 cat /proc/self/cgroup | grep -c braid-job

job --wrap 'date -s "+3 hours" >/dev/null' && job --wrap 'date -s "-5 hours" >/dev/null; sleep 1'
braid usage --json | grep -oP '"core_seconds":\K[.0-9]+' | awk '{print ($1 < 3600 ? "minutes" : $1)}' | uniq

small=$(braid submit --wrap 'setsid sh -c "trap \"\" TERM; echo \$\$ >pid; exec sleep 999" & wait')
until [ -s pid ]; do sleep 0.1; done
job -c 2 -- taskset -c 0-3 grep Cpus_allowed_list /proc/self/status
braid cancel $small; braid wait $small 2>/dev/null
test -e /proc/$(<pid) || echo gone
braid down >/dev/null
groups
)script");
  EXPECT_THAT(ok(SOURCE_DIR "/tests/support/in-guest " BUILD_DIR "/guest script"),
              testing::MatchesRegex(
                  "0::/other\nother ours\n67108864\n"
                  "braid: OUT_OF_MEMORY: its memory peaked at 6[34][.0-9]*M, and would have gone "
                  "over its limit of 64M .on node g-1.\n"
                  "1\n2\nminutes\nCpus_allowed_list:\t2-3\ngone\nother ours ours/braid-scheduler"));
}

}  // namespace
}  // namespace braid
