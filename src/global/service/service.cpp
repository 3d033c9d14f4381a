#include "global/service/service.hpp"

#include "common/base/failure.hpp"
#include "common/job/limits.hpp"
#include "common/os/process.hpp"
#include "common/protocol/codec.hpp"
#include "common/trust/credential.hpp"
#include "global/core/admission.hpp"
#include "global/core/explanation.hpp"
#include "global/core/share_report.hpp"
#include "global/service/job_changes.hpp"
#include "global/service/site_changes.hpp"

namespace braid {

Service::Service(Reactor& reactor, RootState& root, Probing& probing, Checkpoints& checkpoints,
                 StopHandler on_stop)
    : root_(root),
      probing_(probing),
      checkpoints_(checkpoints),
      on_stop_(std::move(on_stop)),
      clients_(
          reactor, root.site.sharing ? Callers::Anyone : Callers::Own,
          [this](ClientId client, uid_t user, Asked asked) {
            const Caller caller = users_.caller(user, root_.operators, steady_time());
            const std::string token =
                fmt::format("{} {}", asked.token.substr(0, max_name_size), user);
            std::visit([&](auto& each) { handle(client, caller, token, each); }, asked.request);
          },
          [this](ClientId client) { waiters_.forget(client); }),
      waiters_(root, clients_) {}

template <class Request>
void Service::handle(ClientId client, const Caller& caller, const std::string& token,
                     Request& request) {
  if constexpr (requires { answer(caller, request); }) {
    reply_once<Request>(client, token, [&] { return answer(caller, request); });
  } else if constexpr (requires { begin(client, caller, request); }) {
    begin(client, caller, request);
  } else if (!caller.is_operator) {
    fail("only an operator of the site can do that");
  } else if constexpr (requires { answer(request); }) {
    reply_once<Request>(client, token, [&] { return answer(request); });
  } else {
    begin(client, request);
  }
}

template <class Request, class Make>
void Service::reply_once(ClientId client, const std::string& token, Make make) {
  using Reply = typename Request::Reply;
  constexpr bool changes_something = std::is_same_v<Reply, JobId> || std::is_same_v<Reply, Done> ||
                                     std::is_same_v<Reply, Closed> ||
                                     std::is_same_v<Request, RecordHpl>;
  if (auto earlier = changes_something ? root_.store.answer_to(token) : std::nullopt) {
    clients_.reply_again(client, std::move(*earlier));
    return;
  }
  const ClientReply reply = make();
  if (changes_something && std::holds_alternative<Reply>(reply))
    root_.store.save_answer(token, encode(reply), wall_time());
  clients_.reply(client, reply);
}

ClientReply Service::answer(const Caller& caller, SubmitJob& request) {
  Submission& submission = request.submission;
  check_limits(submission);
  if (auto survey = surveys_.settle(submission.spec, caller.name, request.surveyed, wall_time()))
    return *survey;
  if (!root_.headroom.has_room(std::ssize(submission.script) +
                               std::ssize(submission.environment))) {
    fail("the disk of {} is full, so no new job is taken; make room there",
         root_.directory.path().string());
  }
  // A node takes a signature that it cannot open for its own fault, so no user may send one.
  if (root_.site.sharing) {
    const auto signer = open_credential(submission.signature);
    if (!signer || signer->user != caller.id)
      fail("the job is not signed by you; this host and the root's need the same MUNGE key");
  }
  submission.user = caller.name;
  check_job(root_, JobId{INT64_MAX}, submission.spec, submission.user);
  check_charge(root_, caller, submission.spec.account);
  TaskSet tasks = tasks_of(submission.spec);
  const Time now = wall_time();
  const JobId id = root_.store.add_job(submission, now);
  root_.scheduler.add({id, now, submission.user, submission.spec, std::move(tasks)}, now);
  root_.watch_for_mail(id, submission.spec.mail);
  if (!submission.spec.dependency.empty()) {
    root_.await_dependency(id, submission.spec.dependency, now);
    root_.settle();
  }
  return id;
}

ClientReply Service::answer(const Caller& caller, TryJob& request) {
  check_limits(request.spec);
  if (auto survey = surveys_.settle(request.spec, caller.name, request.surveyed, wall_time()))
    return *survey;
  check_job(root_, JobId{INT64_MAX}, request.spec, caller.name);
  check_charge(root_, caller, request.spec.account);
  const Time now = wall_time();
  WhyView view;
  root_.scheduler.try_out(
      {JobId{INT64_MAX}, now, caller.name, request.spec, tasks_of(request.spec)}, now,
      [&](const Job& job) { view = explain(root_.scheduler.board(), job, now); });
  view.id.reset();
  if (!request.spec.dependency.empty()) view.explanation += ", once its dependency is met";
  return view;
}

WhyView Service::answer(const Caller& caller, const ExplainJob& request) {
  return explain_job(root_, select(root_, request.job), caller);
}

std::vector<JobView> Service::answer(const Caller& caller, const ListJobs& request) {
  auto views =
      request.most ? first_jobs(root_, *request.most) : list_jobs(root_, request.ended_too);
  for (JobView& view : views) withhold(view, caller);
  return views;
}

ShownJob Service::answer(const Caller& caller, const ShowJob& request) {
  ShownJob shown = show_job(root_, select(root_, request.job));
  withhold(shown.view, caller);
  if (!caller.manages_jobs_of(shown.view.user))
    shown.detail = {.task_states = shown.detail.task_states};
  return shown;
}

std::vector<OutputFile> Service::answer(const Caller& caller, const ListOutputs& request) {
  return list_outputs(root_, select_own(root_, caller, {request.job}).front(), request.errors);
}

Done Service::answer(const Caller& caller, const CancelJobs& request) {
  for (const auto& [job, tasks] : select_own(root_, caller, request.jobs))
    root_.scheduler.cancel(job.id, tasks, wall_time());
  root_.settle();
  return {};
}

Done Service::answer(const Caller& caller, const HoldJobs& request) {
  hold_jobs(root_, caller, select_own(root_, caller, request.jobs), request.held, wall_time());
  return {};
}

Done Service::answer(const Caller& caller, const RequeueJobs& request) {
  requeue_jobs(root_, select_own(root_, caller, request.jobs), wall_time());
  return {};
}

JobSpec Service::answer(const Caller& caller, const GetSpec& request) {
  return select_own(root_, caller, {request.job}).front().job.spec;
}

Done Service::answer(const Caller& caller, UpdateJob& request) {
  update_job(root_, caller, select_own(root_, caller, {request.job}).front(),
             std::move(request.spec), wall_time());
  return {};
}

TaskCount Service::answer(const Caller& caller, const CountTasks& request) const {
  const Scheduler& scheduler = root_.scheduler;
  TaskCount count;
  if (request.jobs.empty()) {
    const Board& board = scheduler.board();
    for (const Share& share : board.shares.all())
      count.waiting += share.user == caller.name ? share.pending : 0;
    for (const auto& [id, attempt] : scheduler.attempts())
      count.running += board.shares[board.job_of(id).line->share].user == caller.name ? 1 : 0;
  }
  for (const JobRef& ref : request.jobs) {
    const Job* job = scheduler.queue().find(ref.job);
    if (job != nullptr) count = {count.waiting + job->waiting.size(), count.running + job->running};
  }
  return count;
}

std::vector<ClusterView> Service::answer(const Caller& /*caller*/,
                                         const ListClusters& /*request*/) {
  return cluster_views(root_.scheduler.layout(), probing_.node_views());
}

std::vector<NodeView> Service::answer(const Caller& /*caller*/, const ListNodes& request) {
  const Layout& layout = root_.scheduler.layout();
  check_cluster_names(layout, request.clusters);
  std::set<std::string> wanted;
  for (const std::size_t cluster : clusters_named(layout, request.clusters)) {
    wanted.insert(layout[cluster].name);
  }
  auto nodes = probing_.node_views();
  std::erase_if(nodes, [&](const NodeView& node) { return !wanted.contains(node.cluster); });
  root_.closures.mark(nodes, wall_time());
  return nodes;
}

std::vector<ShareView> Service::answer(const Caller& /*caller*/,
                                       const ListShares& /*request*/) const {
  return share_views(root_.scheduler.board().shares, wall_time());
}

Done Service::answer(const Reload& request) {
  reload(root_, request.file, wall_time());
  return {};
}

Closed Service::answer(const CloseNodes& request) {
  return close_nodes(root_, request.closure, wall_time());
}

Done Service::answer(const ResumeNodes& request) {
  resume_nodes(root_, request.nodes, wall_time());
  return {};
}

std::vector<Closure> Service::answer(const Caller& /*caller*/,
                                     const ListWindows& /*request*/) const {
  std::vector<Closure> windows = root_.closures.all;
  std::erase_if(windows, [now = wall_time()](const Closure& each) { return each.end <= now; });
  return windows;
}

Done Service::answer(const AbandonNodes& request) {
  abandon_nodes(root_, request.nodes, wall_time());
  return {};
}

Done Service::answer(const CancelWindow& request) {
  cancel_window(root_, request.id, wall_time());
  return {};
}

std::vector<ProbeView> Service::answer(const RecordHpl& request) {
  return probing_.record_hpl(request.node, request.results);
}

void Service::begin(ClientId client, const Caller& caller, const WaitForJobs& request) {
  waiters_.add(client, caller, request);
}

void Service::begin(ClientId client, const ProbeNodes& request) {
  check_cluster_names(root_.scheduler.layout(), request.clusters);
  probing_.probe_again(
      clusters_named(root_.scheduler.layout(), request.clusters),
      [this, client](std::vector<ProbeView> views) { clients_.reply(client, std::move(views)); });
}

void Service::begin(ClientId client, const Caller& /*caller*/, const RefreshUsage& /*request*/) {
  checkpoints_.refresh([this, client](const Checkpoints::Result& result) {
    clients_.reply(
        client, result.error ? ClientReply{Refusal{*result.error}} : ClientReply{result.damaged});
  });
}

void Service::begin(ClientId client, const Caller& caller, const FetchUsage& /*request*/) {
  checkpoints_.excerpt(caller, [this, client](const Checkpoints::Result& result) {
    clients_.reply(client, result.error ? ClientReply{Refusal{*result.error}}
                                        : ClientReply{UsageRows{result.image}});
  });
}

void Service::begin(ClientId client, const BackUp& request) {
  checkpoints_.back_up(request.directory, [this, client](const Checkpoints::Result& result) {
    clients_.reply(client,
                   result.error ? ClientReply{Refusal{*result.error}} : ClientReply{Done{}});
  });
}

void Service::begin(ClientId client, const StopSite& request) { on_stop_(client, request); }

}  // namespace braid
