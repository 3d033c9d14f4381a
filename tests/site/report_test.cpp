// braid report, braid web and braid top, seen through a real browser and a real terminal.
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Pages : public LiveSite {
 protected:
  /// Runs Python with tests/support/browser.py at hand.
  std::string browse(const std::string& program) {
    write(".browse.py", "from browser import *\n" + program);
    // Chromium's socket needs a short path.
    return ok("TMPDIR=/tmp PYTHONPATH=" SOURCE_DIR "/tests/support /usr/bin/python3 -B .browse.py");
  }

  /// On 4 cores and 4G, for 400 s: a job has 2 cores and all the memory for 100 s, while one that
  /// needs memory waits. That has 1 core for 100 s, and the last has all 4 from 300 s on.
  void simulate_a_known_run() {
    write("log.swf",
          "1 0 0 100 2 -1 -1 2 400 2097152 1 1 1 -1 -1 -1 -1 -1\n"
          "2 1 0 100 1 -1 -1 1 100 1048576 1 2 1 -1 -1 -1 -1 -1\n"
          "3 300 0 100 4 -1 -1 4 100 1024 1 2 1 -1 -1 -1 -1 -1\n");
    write("site.toml",
          "[[cluster]]\nname = 'c'\nhosts = 'n'\ncores = 4\nmemory = '4G'\n"
          "[prices]\ncurrency = 'EUR'\nstandard_core_hour = 36");
    ok("braid simulate log.swf -c site.toml --usage a.h5");
  }

  /// Returns its address, with the token.
  std::string start_web() {
    ok("braid web >address 2>&1 & echo $! >web.pid");
    EXPECT_TRUE(eventually([&] { return read("address").ends_with('\n'); }));
    return ok("cat address");
  }

  void TearDown() override {
    if (has("web.pid")) ok("kill $(<web.pid)");
    LiveSite::TearDown();
  }
};

/// It would run a script, close an element, and be a formula, if it were ever anything but text.
constexpr std::string_view hostile = R"(=</script><img src=x onerror=document.title='taken'>"\é)";

TEST_F(Pages, TheReportsFindingsAreThoseOfARunWithKnownAnswers) {
  simulate_a_known_run();
  ok("braid report a.h5");
  EXPECT_THAT(
      browse("with browser('report.html') as page: print(text(page, '#findings'))"),
      AllOf(
          HasSubstr("Jobs held 44% of the site's cores."),
          HasSubstr(
              "44% of the cores stood idle because no waiting job could use them; 12% because "
              "their nodes were short of memory."),
          HasSubstr("Jobs waited 33 s on average, and 1.7 min at most."),
          HasSubstr("Jobs ran for 50% of their time limits, and those of u1 left the most over."),
          HasSubstr("The bill is 7.00 EUR for 0.194 standard core-hours, and 71% of it is u2's.")));
}

TEST_F(Pages, EveryChartIsDrawnAndFitsWideAndNarrowLightAndDark) {
  simulate_a_known_run();
  ok("braid report a.h5");
  EXPECT_EQ(browse(R"(
for width, dark in (1280, False), (390, True):
    with browser('report.html', width, dark) as page:
        print(*page.execute_script('''
const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some((byte) => byte);
const all = [...document.querySelectorAll("canvas")];
return [all.length, all.filter(inked).length, document.documentElement.scrollWidth <= innerWidth,
        performance.getEntriesByType("resource").length, getComputedStyle(document.body).color];'''))
)"),
            "12 12 True 0 rgb(27, 28, 30)\n12 12 True 0 rgb(232, 233, 235)");
}

TEST_F(Pages, TheTimelineZoomsToWhatIsDraggedOverAndNamesItsJobs) {
  simulate_a_known_run();
  ok("braid report a.h5");
  EXPECT_THAT(browse(R"(
from selenium.webdriver import ActionChains
with browser('report.html') as page:
    canvas = page.find_element('css selector', '#timeline canvas')
    page.execute_script('arguments[0].scrollIntoView({block: "center"})', canvas)
    scale = lambda call: page.execute_script('return Chart.getChart(arguments[0]).scales.x.' + call, canvas)
    at = lambda time: ActionChains(page, 0).move_to_element_with_offset(canvas, round(scale(f'getPixelForValue({time})') - canvas.size['width'] / 2), 0)
    at(250).click_and_hold().perform(); at(390).release().perform()
    print(round(scale('min'), -1), round(scale('max'), -1))
    at(350).perform(); print(text(page, '.readout'))
    page.find_element('xpath', '//button[.="All"]').click(); print(scale('min'), round(scale('max')))
)"),
              ContainsRegex("^250(.0)? 390(.0)?\nJob 3 of u2, account u2, on c-1: 4 cores for 1.7 "
                            "min .*COMPLETED\n0 400$"));
}

TEST_F(Pages, AComparisonSetsAWhatIfBesideItsOriginal) {
  simulate_a_known_run();
  ok("sed s/4G/8G/ site.toml >more.toml; braid simulate a.h5 -c more.toml --usage b.h5; braid "
     "report --compare a.h5 b.h5");
  EXPECT_THAT(
      browse("with browser('report.html') as page: print(text(page, '#findings'), text(page, "
             "'#idle'))"),
      AllOf(HasSubstr("mean wait\t33 s\t0 s\t-100%"), HasSubstr("cost\t7.00 EUR\t7.00 EUR\tnone"),
            ContainsRegex("A: a.h5.*short of memory.*B: b.h5")));
  EXPECT_THAT(refusal("braid report --compare a.h5"), HasSubstr("takes two files"));
}

TEST_F(Pages, NoSlipOfTheHandReplacesAUsageFile) {
  simulate_a_known_run();
  up(one_core);
  const std::string before = ok("braid down; cksum a.h5 run/usage.h5");
  EXPECT_THAT(refusal("braid report a.h5 -o a.h5"), HasSubstr("is not a report"));
  EXPECT_THAT(refusal("braid simulate log.swf -c site.toml --usage run/usage.h5"),
              HasSubstr("would overwrite"));
  EXPECT_THAT(refusal("braid simulate a.h5 --usage a.h5"), HasSubstr("would overwrite"));
  EXPECT_THAT(refusal("head -c 9000 a.h5 >cut.h5; braid report cut.h5"),
              HasSubstr("cannot use cut.h5"));
  EXPECT_THAT(before, testing::EndsWith(ok("cksum a.h5 run/usage.h5")));
  EXPECT_FALSE(has("report.html"));
}

TEST_F(Pages, AnEmptyRunSaysSoAndASlowNodeIsNamed) {
  up(two_clusters);
  ok("braid report -o empty.html; braid down; cp run/usage.h5 slow.h5");
  h5py(R"(g = h5py.File('slow.h5', 'r+')['probes']
values = dict(time=[f.attrs['as_of']] * 3, cluster=[b'fast'] * 3, node=[b'a', b'b', b'c'], kind=[b'quick'] * 3,
              cores=[2] * 3, gflops=[40, 41, 20], passed=[1] * 3)
for name, column in g.items():
    column.resize((3,))
    if name in values: column[:] = values[name])");
  ok("braid report slow.h5 -o slow.html");
  EXPECT_THAT(browse("for name in 'empty', 'slow':\n with browser(name + '.html') as page: "
                     "print(text(page, 'body'))"),
              AllOf(HasSubstr("No job ran in this time. The site had 8 cores in 2 clusters."),
                    HasSubstr("1 node rated slow on HPL: c (50% of its cluster's median)."),
                    Not(ContainsRegex("NaN|undefined|null|Infinity"))));
}

TEST_F(Pages, NamesStayTextInThePagesInCsvAndInMetrics) {
  up(one_core);
  write("name", hostile);
  ok(R"sh(braid submit -W -J "$(<name)" -A "$(<name)" -- sleep 0.1; braid submit -H -J "$(<name)" -A "$(<name)" -- true; braid report)sh");
  write("url", start_web());
  EXPECT_EQ(browse(R"(
import csv, subprocess, urllib.request
from prometheus_client.parser import text_string_to_metric_families
name, url = open('name').read(), open('url').read()
for address, part in ('report.html', '#bill'), (url, '#live'):
    with browser(address) as page:
        until(page, lambda: name in text(page, part))
        print(page.title, len(page.find_elements('css selector', 'img')))
rows = csv.DictReader(subprocess.check_output('braid usage --csv'.split(), text=True).splitlines())
print([row['account'] for row in rows] == ["'" + name])
families = text_string_to_metric_families(urllib.request.urlopen(url.replace('/?', '/metrics?')).read().decode())
print([sample.value for family in families for sample in family.samples
       if sample.name == 'braid_share_pending_tasks' and sample.labels['account'] == name])
)"),
            "Braid usage 0\nBraid usage 0\nTrue\n[1.0]");
}

TEST_F(Pages, TheLivePageFollowsTheQueueAndSaysWhyAJobWaits) {
  up(one_core);
  submit("", until_go);
  write("url", start_web());
  EXPECT_THAT(browse(R"(
import os
with browser(open('url').read()) as page:
    until(page, lambda: 'RUNNING' in text(page, '#live'))
    os.system('braid submit -J second -- true >/dev/null')
    until(page, lambda: 'second' in text(page, '#live'))
    page.execute_script('[...document.querySelectorAll("#live button")].pop().click()')
    print(until(page, lambda: text(page, '#why')))
    open('go', 'w')
    until(page, lambda: 'The queue is empty' in text(page, '#live'))
)"),
              ContainsRegex("^Job 2 is PENDING: .*On tiny, .*job 1"));
}

TEST_F(Pages, TheServerIsOnLoopbackNeedsItsTokenAndShowsNoScriptOrEnvironment) {
  up(one_core);
  ok("export TOKEN=hush; braid submit -W -J n -- hush || true; braid submit --wrap 'sleep 999 # "
     "hush'; braid submit -- echo hush");
  write("url", start_web());
  EXPECT_EQ(ok("ss -Hltnp | grep -F pid=$(<web.pid), | awk '{print $4}' | cut -d: -f1"),
            "127.0.0.1");
  EXPECT_EQ(browse(R"(
import http.client, socket, urllib.parse
url = urllib.parse.urlparse(open('url').read())
stalled = [socket.create_connection((url.hostname, url.port)) for _ in range(20)]
def get(path, method='GET', **headers):
    server = http.client.HTTPConnection(url.netloc)
    server.request(method, path, headers=headers)
    reply = server.getresponse()
    body = reply.read().decode()
    assert 'hush' not in body, path
    return reply.status, body
paths = '/ /report.json /now.json /metrics /why/1 /why/2 /why/3'.split()
print({get(path + query)[0] for path in paths for query in ('', '?token=', '?' + url.query[:-1])})
print({get(path + '?' + url.query)[0] for path in paths}, get('/?' + url.query, 'POST')[0], get('/../state.db?' + url.query)[0])
metrics = get('/metrics', Authorization='Bearer ' + url.query[6:])[1].splitlines()
print(*[line.split()[1] for line in metrics if line.startswith(('braid_cluster_allocated_cores', 'braid_fairness')) or 'held{' in line and 'cores' in line])
)"),
            "{401}\n{200} 405 404\n1 1 1");
}

TEST_F(Pages, TopFitsItsTerminalFollowsTheQueueAndLeavesItAsItWas) {
  up(one_core);
  submit("-J first", until_go);
  ok("for i in {1..40}; do braid submit -- true; done");
  EXPECT_THAT(ok("braid top"),
              ContainsRegex("1 of 1 core busy.*\nCLUSTER.*\ntiny.*\nACCOUNT.*\nID.*\n1 +first"));
  EXPECT_EQ(browse(R"(
import fcntl, os, pty, re, struct, subprocess, termios
ours, theirs = pty.openpty()
fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack('4H', 20, 60, 0, 0))
before = termios.tcgetattr(theirs)
top = subprocess.Popen(['braid', 'top', '-d', '1'], stdin=theirs, stdout=theirs)
def screen():
    seen = b''
    while not seen.endswith(b'\x1b[J'): seen += os.read(ours, 1)
    return re.sub(r'\x1b\[[?0-9]*[a-zA-Z]', '', seen.decode()).split('\r\n')
lines = screen()
print(len(lines), max(map(len, lines)), lines[-1])
open('go', 'w')
while 'PENDING' in screen()[-1] or not screen()[-1].startswith('ID'): pass
os.write(ours, b'q')
print(top.wait(), termios.tcgetattr(theirs) == before)
)"),
            "20 59 ...\n0 True");
}

}  // namespace
}  // namespace braid
