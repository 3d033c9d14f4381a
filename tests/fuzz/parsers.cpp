#include "analysis/simulation/trace.hpp"
#include "client/submit/job_options.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/hpl/input.hpp"
#include "common/hpl/result.hpp"
#include "common/job/command_lines.hpp"
#include "common/job/output_path.hpp"
#include "common/job/task_set.hpp"
#include "common/os/files.hpp"
#include "common/os/when.hpp"
#include "common/site/site.hpp"
#include "fuzz/targets.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

void feed_site_file(std::string_view bytes) {
  if (bytes.find("hostfile") != std::string_view::npos) return;  // it would name any file
  static ScratchFolder folder;
  read_site_file(folder.write("braid.toml", bytes));
}

void feed_script(std::string_view bytes) {
  JobDraft draft;
  const std::string script = plain_text(std::string(bytes));
  apply_directives(script, "job.sh", draft);
  JobSpec spec = std::move(draft).finish();
  fill_in_name(spec);
  output_paths(spec, "u", {}, "n");
  command_lines(script, spec.array);
}

void feed_tasks(std::string_view bytes) {
  const TaskSet tasks = TaskSet::parse(parse_job_ref(bytes).tasks);
  invariant(TaskSet::parse(tasks.text()).size() == tasks.size(), "a set's text reads back");
}

void feed_hpl_input(std::string_view bytes) {
  const HplInput input = parse_hpl_input(bytes);
  invariant(input.ranks() > 0 && input.memory() > 0, "an input needs something");
  invariant(parse_hpl_input(text_of(input)).sizes == input.sizes, "an input's text reads back");
}

void feed_text(std::string_view bytes) {
  const std::string shown = printable(bytes);
  invariant(printable(shown) == shown, "printable text has no control character left");
  plain_text(std::string(bytes));
}

}  // namespace

FuzzTargets parser_targets() {
  return {
      {"site-file",
       {feed_site_file,
        {read_file(SOURCE_DIR "/runs/demo/braid.toml", mebibyte),
         "[shared]\noperators = 'o'\n[jobs]\nkeep_environment = '1d'\n[failure]\nlease = '1m'\n"
         "[[cluster]]\nname = 'c'\nhosts = ['n[01-04]']\nenv = { A = 'b' }\naccounts = ['a']\n"
         "[[account]]\nname = 'a/b'\nmin = { cores = 2, cluster = 'c' }\nmax = { memory = '1G' "
         "}"}}},
      {"host-file",
       {[](std::string_view bytes) { parse_host_file(bytes); },
        {"a slots=2 # one\nb\nb max_slots=4\n"}}},
      {"hosts", {[](std::string_view bytes) { expand_hosts(bytes); }, {"r[1-2]n[01-03,7],head"}}},
      {"script",
       {feed_script,
        {"#!/bin/sh\r\n#SBATCH -n 4 -N 1-2 -c2 --mem=1.5G -t 1-02:03 -J 'a b' -o %x-%4j.out\r\n"
         "#BRAID -a 1-9:2%2 -d afterok:1_2,singleton --signal B:USR1@9 --stage-out a,b -G 2\r\n"
         "#SBATCH --mem-per-cpu 1m --gres gpu:1 --ntasks-per-node 2 -w n[1-2] -b "
         "now+1h\r\ntrue\r\n"}}},
      {"tasks", {feed_tasks, {"12_[1,3-9:2,20-30]", "7_3"}}},
      {"duration",
       {[](std::string_view bytes) { parse_duration(bytes); }, {"1-02:03:04", "1h30.5m"}}},
      {"size", {[](std::string_view bytes) { format_size(parse_size(bytes)); }, {"1.5GiB"}}},
      {"moment",
       {[](std::string_view bytes) { parse_moment(bytes, Time(std::chrono::days{20'000})); },
        {"now+2h", "22:00", "2027-03-01T08:00:00"}}},
      {"hpl-input", {feed_hpl_input, {read_file(SOURCE_DIR "/hpl-configs/full.dat", mebibyte)}}},
      {"hpl-output",
       {[](std::string_view bytes) { parse_hpl_output(bytes); },
        {"WR11C2R4 1000 64 1 2 0.05 1.3e+01\n||Ax-b||_oo/(eps*N)= 0.004 ...... PASSED\n",
         "WR11C2R4 1 1 1005555550 642 1 1\n"}}},
      {"swf",
       {[](std::string_view bytes) { parse_swf(bytes); },
        {"; MaxProcs: 8\n1 0 5 60 2 -1 -1 2 100 1024 1 3 1 -1 1 -1 -1 -1\n"}}},
      {"text",
       {feed_text,
        {"\xEF\xBB\xBF"
         "caf\xC3\xA9\r\n\x1B[2J\xC2\x9B"}}}};
}

}  // namespace braid
