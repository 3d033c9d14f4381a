#include <fcntl.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "client/submit/submission.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/hpl/input.hpp"
#include "common/os/process.hpp"

namespace braid::commands {
namespace {

namespace fs = std::filesystem;

/// The node decides which program runs, since each cluster may have an xhpl of its own.
constexpr std::string_view hpl_script = R"(#!/bin/sh
if command -v xhpl >/dev/null; then
    exec mpirun xhpl
elif command -v hpcc >/dev/null; then
    cp HPL.dat hpccinf.txt && rm -f hpccoutf.txt && mpirun hpcc && cat hpccoutf.txt
else
    echo 'neither xhpl nor hpcc is on PATH; install one (Debian has hpcc)' >&2
    exit 127
fi
)";

/// Each cluster's node with the most cores and then memory, which bounds a job there.
std::vector<NodeView> largest_nodes(Connection& root, const std::vector<std::string>& clusters) {
  std::vector<NodeView> largest;
  for (NodeView& node : root.ask(ListNodes{clusters})) {
    if (!node.speed) continue;
    if (largest.empty() || largest.back().cluster != node.cluster) {
      largest.push_back(std::move(node));
    } else if (std::pair(node.cores, node.memory) >
               std::pair(largest.back().cores, largest.back().memory)) {
      largest.back() = std::move(node);
    }
  }
  if (largest.empty())
    fail("every node of {} is down; braid nodes says why", join(clusters, " and "));
  return largest;
}

Resources room_on(const NodeView& node) { return {.cores = node.cores, .memory = node.memory}; }

int write_config(Connection& root, const std::vector<std::string>& clusters,
                 const std::vector<std::string>& files) {
  const auto nodes = largest_nodes(root, clusters);
  if (nodes.size() > 1)
    fail("an input is sized for one cluster; name it, as in -M {}", nodes.front().cluster);
  const std::string text = text_of(sized_for(room_on(nodes.front())));
  if (files.empty()) {
    fmt::print("{}", text);
  } else {
    if (fs::exists(files.front()))
      fail("{} exists; remove it, or name another file", files.front());
    write_all(open_file(files.front(), O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text,
              files.front());
  }
  return 0;
}

std::optional<std::string> misfit(const HplInput& input, const NodeView& node) {
  if (within({.cores = input.ranks(), .memory = input.memory()}, room_on(node)))
    return std::nullopt;
  const HplInput fitting = sized_for(room_on(node));
  return fmt::format(
      "it needs {} and {} of memory, and a job on cluster {} gets at most {} and {}; N = {} on a "
      "{} x {} grid "
      "would fit, and braid probe --write-config -M {} writes that",
      counted(input.ranks(), "rank"), format_size(input.memory()), node.cluster,
      counted(node.cores, "core"), format_size(node.memory), fitting.sizes.front(),
      fitting.grids.front().p, fitting.grids.front().q, node.cluster);
}

Submission hpl_job(const HplInput& input, const NodeView& node, const RunDirectory& directory) {
  fs::create_directories(directory.hpl_runs());
  std::string folder = directory.hpl_runs() / "run-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr)
    fail_errno("cannot make a folder in " + directory.hpl_runs().string());
  write_file(folder + "/HPL.dat", text_of(input));

  Submission job = submission_from_here(
      {.name = "hpl",
       .request = {.tasks = input.ranks(), .memory = input.memory(), .exclusive = true},
       .clusters = {node.cluster},
       .directory = folder,
       .command = {"hpl"},
       .output = "HPL.out"},
      std::string(hpl_script));
  Environment environment(job.environment);
  for (const auto* threads : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"})
    environment.set(threads, "1");
  if (node.kernel) environment.set_default("OPENBLAS_CORETYPE", *node.kernel);
  job.environment = environment.packed();
  return job;
}

std::vector<ProbeView> run_hpl(Connection& root, Submission job, std::string_view cluster) {
  const std::string output = job.spec.directory + "/" + job.spec.output;
  const JobId id = root.ask(SubmitJob{std::move(job)});
  fmt::print(stderr, "Running HPL on {} as job {}.\n", cluster, number(id));
  root.ask(WaitForJobs{{{id}}});
  const JobView ended = root.ask(ShowJob{{id}}).view;
  const std::string printed = ended.exit_code ? read_file(output, 64 * mebibyte) : "";
  auto results = parse_hpl_output(printed);
  if (results.empty() || !ended.nodes) {
    const auto lines = split(trim(printed), '\n');
    fail("HPL gave no result: {} ({}); {} has its output", verdict_on(ended), lines.front(),
         output);
  }
  return root.ask(RecordHpl{ended.nodes->front(), std::move(results)});
}

/// Clusters run it one after another, since they may share a host. Those that were not asked for
/// by name are passed over if it does not fit them.
std::vector<ProbeView> run_hpl_everywhere(const Invocation& call, const std::string& file,
                                          const std::vector<std::string>& clusters) {
  const HplInput input = read_hpl_input(file);
  Connection root = call.connect();
  const auto nodes = largest_nodes(root, clusters);
  const auto fits = [&](const NodeView& node) { return !misfit(input, node); };
  if (clusters.empty() ? std::ranges::none_of(nodes, fits) : !std::ranges::all_of(nodes, fits)) {
    const NodeView& roomiest = *std::ranges::max_element(
        nodes, {}, [&](const NodeView& node) { return std::pair(!fits(node), node.memory); });
    fail("{} is too large: {}", file, misfit(input, roomiest).value_or(""));
  }
  std::vector<ProbeView> views;
  for (const NodeView& node : nodes) {
    if (const auto why = misfit(input, node)) {
      fmt::print(stderr, "Passing over {}: {}.\n", node.cluster, *why);
    } else {
      std::ranges::move(run_hpl(root, hpl_job(input, node, call.directory()), node.cluster),
                        std::back_inserter(views));
    }
  }
  return views;
}

}  // namespace

int probe(Invocation& call) {
  std::vector<std::string> clusters;
  std::string hpl_file;
  bool writing = false;
  const auto files =
      call.parse(
              {clusters_option("probe only these clusters", clusters),
               text_option("hpl", 0, "FILE", "run netlib's HPL on this HPL.dat, as a job",
                           hpl_file),
               flag_option("write-config", 0,
                           "print an HPL.dat sized for the cluster, or write it to FILE", writing),
               call.json_option()})
          .operands;
  if (files.size() > (writing ? 1 : 0)) call.misuse(fmt::format("unexpected '{}'", files.back()));
  if (writing && !hpl_file.empty()) call.misuse("give either --hpl or --write-config");
  if (writing) {
    Connection root = call.connect();
    return write_config(root, clusters, files);
  }
  const auto views = hpl_file.empty() ? call.connect().ask(ProbeNodes{clusters})
                                      : run_hpl_everywhere(call, hpl_file, clusters);
  fmt::print("{}", render(views, call.wants_json()));
  return std::ranges::count(views, "failed", &ProbeView::status) > 0 ? 1 : 0;
}

}  // namespace braid::commands
