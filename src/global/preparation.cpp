#include "global/preparation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/hpl/input.hpp"
#include "common/site/slurm_allocation.hpp"
#include "global/service/known_users.hpp"
#include "global/store/headroom.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

/// How long before the end of its Slurm job a site stops, so that its jobs are requeued in time.
constexpr Duration allocation_margin = std::chrono::seconds{20};

/// Locks do not reach across every network file system, so another host's root may still be
/// running.
void check_owner(const RunDirectory& directory, bool take_over) {
  const auto endpoint = directory.endpoint();
  if (take_over || !endpoint || endpoint->host == host_name()) return;
  fail(
      "the site in {} was started on host {}, and not stopped; if that host is lost, run braid up "
      "--take-over",
      directory.path().string(), endpoint->host);
}

/// A new database would begin the ids again, and replace the usage with none.
void check_database_is_there(const RunDirectory& directory) {
  std::error_code missing;
  const bool has_database = fs::file_size(directory.database(), missing) > 0 && !missing;
  if (has_database || !fs::exists(directory.usage())) return;
  fail(
      "{} is missing or empty, though the site has run before; restore it from a backup, or start "
      "afresh with another --dir",
      directory.database().string());
}

/// A node that is now on another host, as "localhost" is after a take-over, cannot speak for the
/// attempts that it had.
void note_hosts(Store& store, Layout& layout, const std::vector<RankReport>& ranks,
                const std::map<std::string, RankReport>& known) {
  const std::set<std::string> busy = store.clusters_in_use();
  std::map<std::string, const RankReport*> changed;
  std::set<std::string> unsettled;
  for (ClusterLayout& cluster : layout) {
    for (NodeLayout& node : cluster.nodes) {
      const auto before = known.find(node.entry);
      node.has_moved =
          before != known.end() && before->second.host != node.host && busy.contains(cluster.name);
      if (node.has_moved) unsettled.insert(node.entry);
      if (!node.absence) changed[node.entry] = &ranks[node.rank];
    }
  }
  for (const auto& [entry, rank] : changed) {
    if (!unsettled.contains(entry)) store.save_host(entry, *rank);
  }
}

}  // namespace

ProbeProblem probe_problem(const Site& site) {
  const auto file =
      site.probe_input.empty() ? installed("share/braid/hpl-configs/quick.dat") : site.probe_input;
  const HplInput input = read_hpl_input(file);
  return {input.sizes.front(), input.block_sizes.front(), input.threshold};
}

Preparation::Preparation(const RootOptions& options, const std::optional<Brief>& brief,
                         std::vector<RankReport> present)
    : directory(options.directory), ranks(std::move(present)) {
  const bool is_first = !brief || brief->is_first;
  if (brief) {
    site = brief->site;
  } else if (const auto file = directory.site_file(options.site_file)) {
    site = read_site_file(*file);
  }
  if (const auto end = allocation_end()) site.end = *end - allocation_margin;
  problem = probe_problem(site);
  if (site.sharing && ::geteuid() == 0)
    fail(
        "a shared site's ranks must not run as root; start it as a user of its own, as "
        "braid.service does");
  operators_of(site);
  if (!brief) layout = lay_out(site, ranks, Matching::ByHostName);

  directory.create();
  lock = directory.lock(RunDirectory::Holder::Root);
  check_owner(directory, brief ? brief->take_over : options.take_over);
  check_database_is_there(directory);
  Headroom(directory.path()).has_room();
  store.emplace(directory.database(), host_name(), is_first);
  store->set_shared(site.sharing.has_value());

  const auto known = store->hosts();
  if (brief) {
    add_absent_ranks(ranks, site, brief->absent, known);
    layout = lay_out(site, ranks, Matching::InOrder);
  }
  if (!site.clusters.empty()) note_hosts(*store, layout, ranks, known);
  if (is_first && !site.file.empty()) directory.remember_site_file(site.file);
}

std::string Preparation::site_id() const {
  struct stat status{};
  ::stat(directory.database().c_str(), &status);
  return fmt::format("{}-{:x}", store->site_id(), status.st_ino);
}

}  // namespace braid
