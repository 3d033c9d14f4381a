// A site that serves many users, with real ones, a real munged, and keepers that run as root.
#include <gmock/gmock.h>

#include "support/live_hosts.hpp"

namespace braid {
namespace {

using testing::ContainsRegex;
using testing::MatchesRegex;

class SharedSite : public LiveHosts {
 protected:
  /// Cluster "a" is n1 and n2. Login host n3 sees neither their homes nor the run directory.
  static constexpr std::string_view site =
      "[shared]\noperators = 'ops'\n[[cluster]]\nname = 'a'\nhosts = ['n[1-2]']\nlogin = 'n3'\n"
      "cores = 2\nspeed = 1\n";

  /// In the script, `no USER SHELL` prints the message of a command that must fail.
  std::string with_users(const std::string& script, std::string_view more = "") {
    write("home/site.toml", std::string(site).append(more));
    write("shared.sh", R"sh(no() { if as "$@" 2>&1; then echo "it was allowed: $2"; fi; }
eventually() { for _ in {1..3000}; do "$@" && return; sleep 0.02; done; false; }
up() { as braid "braid up -c ${1:-../site.toml}" >/dev/null; }
down() { as braid 'braid down' >/dev/null; }
sql() { as braid "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' $BRAID_DIR/state.db \"$1\""; }
trap 'down 2>/dev/null || true; grep ^braid /run/keepers.log >>$BRAID_DIR/braid.log || true' EXIT
)sh" + script);
    ok("chmod 755 . home nothing disks/n3; chmod 644 home/site.toml; chmod 1777 tmp scratch/*; "
       "install -d -m 700 -o 61002 disks/n3/alice; cp -p home/site.toml disks/n3");
    return on_head(SOURCE_DIR "/tests/support/with-users " BUILD_DIR " ../shared.sh");
  }
};

TEST_F(SharedSite, JobsRunAsTheirSubmittersWithTheirGroupsAndLimits) {
  EXPECT_EQ(with_users(R"sh(up
cat >alice/job.sh <<'JOB'
id -un; id -Gn; ulimit -Hn; grep -c '^[UG]id:\s61002\s61002\s61002\s61002' /proc/self/status
grep CapPrm /proc/self/status; stat -c %U $TMPDIR; ls /proc/self/fd | xargs
kill -0 $PPID 2>/dev/null || echo watched
mpirun id -un; braid run id -un
JOB
as alice 'braid submit -W -N 2 job.sh; stat -c %U braid-1.out; braid logs 1'
as bob 'braid run -n 4 pi | grep -c 3.14; seq 5 | sed "s/^/echo \$(id -un) /" >lines
braid submit -W --each-line lines -a 2-4; braid logs 3'
as braid 'ps -o user= -p $(braid nodes --json | grep -oP "\"pid\":\K\d+" | paste -sd,)')sh"),
            "1\nalice\nalice\nalice lab\n321\n2\nCapPrm:\t0000000000000000\nalice\n0 1 2 3\n"
            "watched\nalice\nalice\nalice\nalice\n1\n3\nbob 2\nbob 3\nbob 4\nbraid\nbraid");
}

TEST_F(SharedSite, AJobsFilesAreOpenedWithItsOwnersRightsOnEveryHost) {
  EXPECT_THAT(
      with_users(R"sh(up; echo secret >private; chmod 600 private
no alice 'braid submit -W -o ../private -- true'
no alice 'ln -s ../private link; braid submit -W --stage-in link -- cat link'
no alice 'braid submit -W -o out -- true; ln -sf ../private out; braid logs 3'
as alice 'echo data >in; braid submit -W --stage-in in --stage-out copy -- cp in copy; stat -c %U copy
braid run --stage id -un; braid usage --json | grep -c alice' n3
cat private)sh"),
      MatchesRegex("1\n.*FAILED.*private: Permission denied.*\n2\n.*FAILED.*Permission denied.*\n"
                   "3\n.*out: Permission denied\n4\nalice\nalice\n1\nsecret"));
}

TEST_F(SharedSite, UsersCannotChangeOrReadEachOthersJobsAndOperatorsCan) {
  EXPECT_EQ(with_users(R"sh(up
as alice 'braid submit -t 1h --wrap "echo \$BRAID_KEEPER >line; exec sleep 999 # hush"; braid submit -H -- hush'
eventually test -s alice/line
for command in 'cancel 1' 'hold 2' 'release 2' 'requeue 1' 'update 2 -t 5' 'logs 1'; do no bob "braid $command"; done | tr 12 NN | uniq -c
for command in reload down 'drain n1' 'resume n1' 'abandon n1' 'backup x' probe 'reserve --start now --duration 1h' 'reserve --cancel 1'; do no bob "braid $command"; done | uniq -c
no bob "BRAID_KEEPER=$(<alice/line) BRAID_NODELIST=n1 braid run id -un" n1
no bob "BRAID_KEEPER=$(<alice/line) BRAID_NODELIST=n1 /run/build/libexec/braid/agent/braid-agent n1 id -un" n1 | grep -c 'alice\|allowed' || true
no alice 'braid update 1 -t 2h'
as olga 'braid update 1 -t 2h; braid hold 2; braid drain n2 >/dev/null; braid resume n2; braid show 1 | grep -c hush'
no alice 'braid release 2'
as olga 'braid release 2; braid cancel 1; braid wait 1 2 2>/dev/null || true'
as bob 'for command in "show 1" "show 2" "why 2" "queue --all" "wait 2"; do braid $command 2>&1 || true; done | grep -c "cannot run\|# hush" || true
braid wait --all; find $BRAID_DIR/{state.db,braid.log,usage.h5,segments} -readable | wc -l'
no alice 'braid wait --all')sh"),
            R"(1
2
      6 braid: job N is alice's, so only they or an operator can do that
      9 braid: only an operator of the site can do that
braid: the job is ending, so no step can start in it
0
braid: only an operator can raise the time limit of a running job
1
braid: an operator has held this job, and must release it
0
0
braid: job 2 is FAILED: cannot run hush: not found on PATH (on node n1))");
}

TEST_F(SharedSite, UsersChargeAndSeeOnlyTheirOwnAccounts) {
  EXPECT_EQ(
      with_users(
          R"sh(up
no bob 'braid submit -A physics -- true'
as bob 'braid submit -H -- true'; no bob 'braid update 1 -A physics/theory'
as bob 'braid update 1 -t 5; braid release 1; braid wait 1'
as alice 'braid submit -W -A physics/theory -- true'
for user in alice bob olga; do as $user 'braid usage --json' | grep -oP '"account":"\K[^"]+' | xargs; done
as bob 'braid report; grep -o "only_user\":[^,]*" report.html'
down; as olga 'braid usage | wc -l')sh",
          "[[account]]\nname = 'physics'\nusers = ['alice']\n[[account]]\nname = 'physics/theory'"),
      "braid: bob is not in account 'physics'; an operator can list you under its users\n1\n"
      "braid: bob is not in account 'physics/theory'; an operator can list you under its users\n"
      "2\nphysics/theory\nbob\nbob physics/theory\nonly_user\":\"bob\"\n4");
}

TEST_F(SharedSite, TheRanksUserCannotRunWhatNoOneSignedNorRepeatAnAttempt) {
  EXPECT_THAT(
      with_users(R"sh(up
as bob 'echo "echo honest" >job.sh; for _ in 1 2 3; do braid submit -H job.sh -; done; echo true >lines; braid submit -H --each-line lines' >/dev/null
as alice 'braid submit -H -w n1 --no-requeue --wrap "echo ran >>marks"' >/dev/null; down
sql "INSERT INTO scripts VALUES (98, 8, 'touch forged'); INSERT INTO environments VALUES (99, 9, 'BASH_ENV=x');
UPDATE jobs SET script = 98 WHERE id IN (1, 4); UPDATE secrets SET environment = 99 WHERE job = 2; UPDATE jobs SET user = 'alice' WHERE id = 3"
cp -p $BRAID_DIR/state.db before; up; no braid 'braid release 1 2 3 4 5; braid wait 1 2 3 4 5'
down; cp -p before $BRAID_DIR/state.db; up; no braid 'braid release 5; braid wait 5'; cat alice/marks
{ cat site.toml; echo "prolog = 'touch $PWD/forged'"; } >braid/own.toml; as braid 'braid reload -c own.toml'
no bob 'braid submit -W -w n1 -- true >/dev/null & until braid nodes | grep drained; do sleep 0.05; done; kill $!; false'
find . -name forged)sh"),
      MatchesRegex("(braid: job [12] is FAILED: it is not what its owner signed[^\n]*\n){2}"
                   "braid: job 3 is FAILED: alice is not user 61003 here[^\n]*\n"
                   "braid: job 4_1 is FAILED: it is not what its owner signed[^\n]*\n"
                   "braid: job 5 is NODE_FAIL: this attempt has been launched before[^\n]*\nran\n"
                   "n1 [^\n]*prolog or epilog is not as in this host's [^\n]*"));
}

TEST_F(SharedSite, AFalseRankCannotForgeChangeOrReplayACall) {
  EXPECT_THAT(with_users("timeout 20 /run/build/tests/impostor_tests"),
              ContainsRegex("PASSED.* [1-9] tests"));
}

TEST_F(SharedSite, HooksRunAsRootAndJobsOutliveTheWorld) {
  EXPECT_THAT(with_users(R"sh(up
as alice 'braid submit -N 2 --wrap "touch begun; until [ -e go ]; do sleep 0.02; done; braid run printenv SET_BY"'
eventually test -e alice/begun; as olga 'braid down --keep-jobs' >/dev/null
grep -v 'shared\|operators' site.toml >braid/private.toml; no braid 'braid up -c private.toml'
braid up -c site.toml --dir other 2>&1 || true
up; as braid 'kill -9 $(braid nodes --json | grep -oP "\"pid\":\K\d+")'
as alice 'touch go; braid wait 1; braid logs 1'; cat /run/hooked)sh",
                         "env = 'export SET_BY=$(id -un)'\nepilog = 'echo $(id -un) "
                         "$BRAID_JOB_USER >>/run/hooked'"),
              MatchesRegex("1\nbraid: the site has jobs from when it was shared[^\n]*\n"
                           "braid: [^\n]*\nalice\nalice\nroot alice\nroot alice"));
}

TEST_F(SharedSite, TheShippedFirewallRuleKeepsOthersOffOpenMpisPorts) {
  EXPECT_EQ(with_users(R"sh(at() { nsenter -n -t $(</run/pid-$1) "${@:2}"; }
knock() { for port in $(at $3 ss -Hltn4 | awk -v own=$([ $2 = $3 ] && echo 1) 'own || $4 !~ /^127/ {print $4}' | cut -d: -f2); do
  as $1 "timeout 0.5 bash -c '</dev/tcp/$([ $2 = $3 ] && echo 127.0.0.1 || echo $3)/$port' && echo open || echo shut" $2 & done | sort -u; }
for host in head n1 n2 n3; do at $host nft -D user=braid -D hosts=10.77.0.0/24 -f /run/build/share/braid/confine.nft; done
up; as alice 'braid submit -W -N 2 -- mpirun pi'
knock bob n1 n1; knock alice n3 head; knock braid n1 n1)sh"),
            "1\nshut\nshut\nopen");
}

TEST_F(SharedSite, ASiteThatIsNotSharedTurnsEveryOtherUserAway) {
  write("braid.toml", one_core);
  ok("chmod 644 braid.toml");
  EXPECT_THAT(
      with_users(
          R"sh(as alice 'export BRAID_DIR=~/run; chmod 755 ~; mkdir -m 755 run; braid up -c ../../braid.toml >/dev/null; braid submit -W -- true'
trap 'as alice "braid down --dir run" >/dev/null' EXIT
no bob 'braid queue --dir ../alice/run'
as bob 'find ../alice/run -mindepth 1 ! -type l -readable 2>/dev/null | wc -l'
cat >knock.py <<'KNOCK'
import socket
names = {line.split()[-1] for line in open('/proc/net/unix') if '@braid-' in line}
for name in names:
    with socket.socket(socket.AF_UNIX) as door:
        door.settimeout(1)
        door.connect('\0' + name[1:])
        try: print(name.split('-')[1], door.recv(1))
        except TimeoutError: print(name.split('-')[1], 'waits')
KNOCK
as bob 'python3 ../knock.py | grep -v "^shepherd waits" | cut -d" " -f2 | uniq')sh"),
      MatchesRegex(
          "1\nbraid: [^\n]*belongs to another user, and its site is not shared[^\n]*\n0\nb''"));
}

}  // namespace
}  // namespace braid
