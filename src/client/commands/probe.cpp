#include <fcntl.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "client/submit/submission.hpp"
#include "client/submit/survey.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/hpl/input.hpp"
#include "common/job/allocation.hpp"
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

/// The nodes of one cluster that can take a job.
struct Arena {
  std::string cluster;
  std::vector<NodeView> nodes;

  /// HPL gives every rank as much of the matrix, so the node with the least for each core decides.
  [[nodiscard]] Resources room() const {
    Resources all;
    Bytes per_core = no_bound;
    for (const NodeView& node : nodes) {
      all.cores += node.cores;
      per_core = std::min(per_core, node.memory / node.cores);
    }
    all.memory = per_core * all.cores;
    return all;
  }
};

std::vector<Arena> arenas_of(Connection& root, const std::vector<std::string>& clusters) {
  std::vector<Arena> arenas;
  for (NodeView& node : root.ask(ListNodes{clusters})) {
    if (!node.speed || node.state.starts_with("drain")) continue;
    if (arenas.empty() || arenas.back().cluster != node.cluster) arenas.push_back({node.cluster});
    arenas.back().nodes.push_back(std::move(node));
  }
  if (arenas.empty()) fail("every node that it could use is down or drained; braid nodes says why");
  return arenas;
}

Request request_for(const HplInput& input) {
  return {.tasks = input.ranks(),
          .most_nodes = input.ranks(),
          .memory_per_core = 1 + (input.memory() / input.ranks()),
          .exclusive = true};
}

int write_config(Connection& root, const std::vector<std::string>& clusters,
                 const std::vector<std::string>& files) {
  const auto arenas = arenas_of(root, clusters);
  if (arenas.size() > 1)
    fail("an input is sized for one cluster; name it, as in -M {}", arenas.front().cluster);
  const std::string text = text_of(sized_for(arenas.front().room()));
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

std::optional<std::string> misfit(const HplInput& input, const Arena& arena) {
  std::int64_t ranks = 0;
  for (const NodeView& node : arena.nodes) {
    const Resources capacity{.cores = node.cores, .memory = node.memory};
    ranks += tasks_within(capacity, capacity, request_for(input));
  }
  if (ranks >= input.ranks()) return std::nullopt;
  const Resources room = arena.room();
  const HplInput fitting = sized_for(room);
  return fmt::format(
      "it needs {} and {} of memory, and cluster {} has {} and {}; N = {} on a {} x {} grid would "
      "fit, and braid probe --write-config -M {} writes that",
      counted(input.ranks(), "rank"), format_size(input.memory()), arena.cluster,
      counted(room.cores, "core"), format_size(room.memory), fitting.sizes.front(),
      fitting.grids.front().p, fitting.grids.front().q, arena.cluster);
}

Submission hpl_job(const HplInput& input, const Arena& arena, const RunDirectory& directory) {
  const NodeView& node = arena.nodes.front();
  fs::create_directories(directory.hpl_runs());
  std::string folder = directory.hpl_runs() / "run-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr)
    fail_errno("cannot make a folder in " + directory.hpl_runs().string());
  write_file(folder + "/HPL.dat", text_of(input));

  Submission job = submission_from_here({.name = "hpl",
                                         .request = request_for(input),
                                         .clusters = {node.cluster},
                                         .directory = folder,
                                         .staging = Staging{.in = {"HPL.dat"}},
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
  const JobId id = submit_job(root, std::move(job));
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
  const auto arenas = arenas_of(root, clusters);
  const auto fits = [&](const Arena& arena) { return !misfit(input, arena); };
  if (clusters.empty() ? std::ranges::none_of(arenas, fits) : !std::ranges::all_of(arenas, fits)) {
    const Arena& roomiest = *std::ranges::max_element(arenas, {}, [&](const Arena& arena) {
      return std::pair(!fits(arena), arena.room().memory);
    });
    fail("{} is too large: {}", file, misfit(input, roomiest).value_or(""));
  }
  std::vector<ProbeView> views;
  for (const Arena& arena : arenas) {
    if (const auto why = misfit(input, arena)) {
      fmt::print(stderr, "Passing over {}: {}.\n", arena.cluster, *why);
    } else {
      std::ranges::move(run_hpl(root, hpl_job(input, arena, call.directory()), arena.cluster),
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
