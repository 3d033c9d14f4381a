// What needs a kernel of its own: cgroups that are delegated, NUMA domains, and a clock to step.
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

class Guest : public LiveSite {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(BUILD_DIR "/guest/initrd"))
      GTEST_SKIP() << "scripts/test fetches the guest's kernel, on x86-64";
    if (is_sanitized) GTEST_SKIP() << "an emulated machine is too slow for sanitized programs";
  }

  std::string in_guest() {
    return ok(SOURCE_DIR "/tests/support/in-guest " BUILD_DIR "/guest script");
  }
};

TEST_F(Guest, JobsGetCgroupsOnlyWhereTheyAreDelegatedAndCoresOfOneDomain) {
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
  EXPECT_THAT(in_guest(),
              testing::MatchesRegex(
                  "0::/other\nother ours\n67108864\n"
                  "braid: OUT_OF_MEMORY: its memory peaked at 6[34][.0-9]*M, and would have gone "
                  "over its limit of 64M .on node g-1.\n"
                  "1\n2\nminutes\nCpus_allowed_list:\t2-3\ngone\nother ours ours/braid-scheduler"));
}

TEST_F(Guest, TheInstalledUnitsRunASharedSiteWhoseJobsOutliveItsRestart) {
  ok("umask 022; chmod 755 .; cmake --install " BUILD_DIR " --prefix $PWD/prefix");
  write("check", R"script(export BRAID_DIR=/var/lib/braid
as() { setpriv --reuid alice --regid alice --init-groups env -C /var/lib/alice bash -c "$1"; }
systemctl start munge braid
as 'braid submit --mem 64M --wrap "id -un; cat /proc/self/cgroup; touch begun; until [ -e go ]; do sleep 0.2; done"
until [ -e begun ]; do sleep 0.2; done'
systemctl restart braid; systemctl reload braid
as 'braid submit -W --mem 32M -- tail /dev/zero 2>&1 | grep -o OUT_OF_MEMORY; touch go; braid wait 1; braid logs 1'
as 'rm begun; braid submit --wrap "[ \$BRAID_ATTEMPT = 2 ] || { touch begun; exec env -i setsid -w sleep 999; }"
until [ -e begun ]; do sleep 0.2; done'
systemctl stop "$(ps -o unit= -p $(pgrep -f '^sleep 999'))"
as 'braid wait 3; pgrep -c sleep'
systemctl stop braid; systemctl show -P Result braid
)script");
  write("script", "folder=" + path().string() + R"script(
mkdir /run/etc /run/units; cp -a /etc/{passwd,group,nsswitch.conf,hosts,ld.so.cache,alternatives,openmpi,security} /run/etc
mount --bind /run/etc /etc; mount -t tmpfs none /var/lib; cp -a $folder/{prefix,check} /run/tmp
mount -t tmpfs none /tmp; mkdir $folder; mv /run/tmp/{prefix,check} $folder; chmod 755 $folder/check /run
systemd-sysusers --inline 'u alice -' "$(grep ^u $folder/prefix/lib/sysusers.d/braid.conf)" 2>/dev/null
install -d -o alice /var/lib/alice; mkdir /etc/braid /run/munge; mungekey --keyfile /run/munge/key
printf '[shared]\n[[cluster]]\nname = "g"\nhosts = "localhost"\nspeed = 1\n' >/etc/braid/braid.toml
cd /run/units
for name in sysinit basic sockets; do echo '[Unit]' >$name.target; done
printf '[Service]\nType=forking\nExecStart=munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed\n' >munge.service
printf '[Unit]\nSuccessAction=exit-force\nFailureAction=exit-force\n[Service]\nEnvironment=PATH=%s\nExecStart=bash %s\nStandardOutput=file:/run/said\n' \
  $folder/prefix/bin:/usr/bin:/usr/sbin $folder/check >check.service
container=other SYSTEMD_GENERATOR_PATH=/none SYSTEMD_UNIT_PATH=/run/units:$folder/prefix/lib/systemd/system \
  unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=check.service --default-standard-output=null >/dev/null 2>&1
cat /run/said
)script");
  EXPECT_THAT(in_guest(),
              testing::MatchesRegex("1\nOUT_OF_MEMORY\nalice\n0::/[^\n]*/braid-keeper@[^/]*/"
                                    "braid-job-[0-9]+\n3\n0\nsuccess"));
}

}  // namespace
}  // namespace braid
