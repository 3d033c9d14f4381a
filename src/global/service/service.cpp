#include "global/service/service.hpp"

#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "global/core/admission.hpp"

namespace braid {

Service::Service(Reactor& reactor, RootState& root, Probing& probing, Checkpoints& checkpoints,
                 StopHandler on_stop)
    : root_(root),
      probing_(probing),
      checkpoints_(checkpoints),
      on_stop_(std::move(on_stop)),
      owner_(user_name(::geteuid())),
      clients_(
          reactor,
          [this](ClientId client, ClientRequest request) {
            std::visit([&](auto& each) { handle(client, each); }, request);
          },
          [this](ClientId client) { waiters_.forget(client); }),
      waiters_(root, clients_) {}

void Service::handle(ClientId client, SubmitJob& request) {
  Submission& submission = request.submission;
  submission.user = owner_;
  root_.scheduler.admit(submission.spec, submission.user);
  TaskSet tasks = tasks_of(submission.spec);
  const Time now = wall_time();
  const JobId id = root_.store.add_job(submission, now);
  root_.scheduler.add({id, now, submission.user, std::move(submission.spec), std::move(tasks)},
                      now);
  clients_.reply(client, id);
}

void Service::handle(ClientId client, const ListJobs& request) {
  clients_.reply(client, list_jobs(root_, request.ended_too));
}

void Service::handle(ClientId client, const ShowJob& request) {
  clients_.reply(client, show_job(root_, select(root_, request.job)));
}

void Service::handle(ClientId client, const ListOutputs& request) {
  clients_.reply(client, list_outputs(root_, select(root_, request.job), request.errors));
}

void Service::handle(ClientId client, const WaitForJobs& request) { waiters_.add(client, request); }

void Service::handle(ClientId client, const CancelJobs& request) {
  std::vector<Selection> selections;
  selections.reserve(request.jobs.size());
  for (const JobRef& ref : request.jobs) selections.push_back(select(root_, ref));
  for (const auto& [job, tasks] : selections) root_.scheduler.cancel(job.id, tasks, wall_time());
  root_.settle();
  clients_.reply(client, Done{});
}

void Service::handle(ClientId client, const ListClusters& /*request*/) {
  clients_.reply(client, cluster_views(root_.scheduler.layout(), probing_.node_views()));
}

void Service::handle(ClientId client, const ListNodes& request) {
  const Layout& layout = root_.scheduler.layout();
  check_cluster_names(layout, request.clusters);
  std::set<std::string> wanted;
  for (const std::size_t cluster : clusters_named(layout, request.clusters))
    wanted.insert(layout[cluster].name);
  auto nodes = probing_.node_views();
  std::erase_if(nodes, [&](const NodeView& node) { return !wanted.contains(node.cluster); });
  clients_.reply(client, std::move(nodes));
}

void Service::handle(ClientId client, const ListShares& /*request*/) {
  clients_.reply(client, root_.share_views(wall_time()));
}

void Service::handle(ClientId client, const ProbeNodes& request) {
  check_cluster_names(root_.scheduler.layout(), request.clusters);
  probing_.probe_again(
      clusters_named(root_.scheduler.layout(), request.clusters),
      [this, client](std::vector<ProbeView> views) { clients_.reply(client, std::move(views)); });
}

void Service::handle(ClientId client, const RecordHpl& request) {
  clients_.reply(client, probing_.record_hpl(request.node, request.results));
}

void Service::handle(ClientId client, const RefreshUsage& /*request*/) {
  checkpoints_.refresh([this, client](const std::optional<std::string>& error) {
    clients_.reply(client, error ? ClientReply{Refusal{*error}} : ClientReply{Done{}});
  });
}

void Service::handle(ClientId client, const StopSite& request) { on_stop_(client, request); }

}  // namespace braid
