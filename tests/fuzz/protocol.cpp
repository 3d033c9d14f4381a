// What a user can send: requests to the root's real service, and calls to a job's shepherd.
#include "common/protocol/codec.hpp"
#include "common/trust/signature.hpp"
#include "fuzz/targets.hpp"
#include "global/payloads.hpp"
#include "global/service/service.hpp"
#include "local/core/step_slots.hpp"
#include "local/keeper/step_start.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

/// A root with one cluster whose leader never answers, so nothing runs.
class LoneRoot {
 public:
  LoneRoot() {
    std::vector<NodeGroup> groups;
    for (const NodeLayout& node : state_.scheduler.layout()[0].nodes)
      append_node(groups, {node.capacity, 1});
    state_.scheduler.receive(0, OfferChange{1, std::move(groups)}, wall_time());
  }

  void ask(std::string_view frame) {
    const Descriptor client = connect_to(service_.clients().socket_name());
    send_frame(client.get(), frame);
    reactor_.turn();
    state_.scheduler.pass(wall_time());
    state_.settle();
    service_.waiters().wake();
    service_.clients().release_replies();
    for (const auto& [cluster, order] : std::exchange(state_.outbox, {})) {
      const auto* start = std::get_if<Start>(&order);
      if (start == nullptr) continue;
      const auto part = decode<Submission>(payloads_.of(start->attempt));
      invariant(job_digest_from(part, start->attempt.task).has_value(), "a task is its job's");
    }
  }

 private:
  static const ScratchFolder& folder() {
    static const ScratchFolder one;
    return one;
  }

  Reactor reactor_;
  Store store_{":memory:", "host"};
  RootState state_{RunDirectory(folder().path()),  store_, {},
                   {cluster_of("c", 2, cores(2))}, {{}},   wall_time()};
  Probing probing_{state_, {}};
  Checkpoints checkpoints_{reactor_, state_, std::chrono::hours{1}};
  Service service_{reactor_, state_, probing_, checkpoints_, [](ClientId, const StopSite&) {}};
  Payloads payloads_{store_};
};

/// These would read and write whatever files the fuzzer named.
bool names_a_file(std::string_view frame) {
  try {
    const ClientRequest request = decode<Asked>(frame).request;
    return std::holds_alternative<Reload>(request) || std::holds_alternative<BackUp>(request);
  } catch (const std::exception&) {
    return false;
  }
}

void feed_requests(std::string_view bytes) {
  LoneRoot root;
  while (const auto frame = take_frame(bytes, 64 * kibibyte)) {
    if (!names_a_file(*frame)) root.ask(*frame);
  }
}

JobSpec sample_spec() {
  return {.name = "n",
          .request = {.tasks = 2,
                      .most_nodes = 2,
                      .tasks_per_node = 2,
                      .memory = 5,
                      .scratch = 5,
                      .time_limit = std::chrono::hours{1}},
          .clusters = {"c"},
          .array = "1-3",
          .exclude = {"c-2"},
          .begin = Time{},
          .warning = Warning{1},
          .directory = "/d",
          .command = {"true"},
          .output = "%4j"};
}

/// Each is a submission, and then another request.
std::vector<std::string> request_seeds() {
  const JobRef job{JobId{1}};
  const JobRef task{JobId{1}, "2-3"};
  JobSpec follower = sample_spec();
  follower.dependency = "afterok:1_2,aftercorr:1,singleton";
  follower.each_line = true;
  follower.request.memory.reset();
  follower.request.memory_per_core = 1;
  std::vector<std::string> seeds;
  for (const ClientRequest& request : std::initializer_list<ClientRequest>{
           SubmitJob{{follower, "", "a\nb\nc"}},
           TryJob{follower},
           ExplainJob{task},
           ListJobs{true},
           ShowJob{task},
           ListOutputs{job},
           WaitForJobs{{task}, true},
           CancelJobs{{task}},
           HoldJobs{{job}},
           RequeueJobs{{task}},
           GetSpec{job},
           UpdateJob{job, sample_spec()},
           CountTasks{{job}},
           ListClusters{},
           ListNodes{{"c"}},
           ListShares{},
           CloseNodes{{1, {"c-[1-2]"}, Time{}, Time(std::chrono::days{30'000}), "why"}},
           ResumeNodes{{"c"}},
           AbandonNodes{{"c-1"}},
           CancelWindow{1},
           ProbeNodes{{"c"}},
           RecordHpl{"c-1", {HplResult{}}},
           FetchUsage{}}) {
    std::string& seed = seeds.emplace_back();
    append_frame(seed, encode(Asked{"a", SubmitJob{{sample_spec()}}}));
    append_frame(seed, encode(Asked{"b", request}));
    append_frame(seed, encode(Asked{"c", ListJobs{}}));
  }
  return seeds;
}

void feed_call(std::string_view bytes) {
  const Resources each{.cores = 2, .gpus = 1};
  const Run run{.launch = {.placement = {.nodes = "a,b", .resources = each},
                           .nodes = {{.count = 2, .tasks = 2, .each = each}}},
                .cores = {{0}, {1}},
                .gpus = std::vector<std::string>{"0"}};
  // A keeper and a shepherd turn any exception of a caller's making into a refusal.
  try {
    const auto [attempt, request, user] = std::get<ToJob>(decode<Dial>(bytes).callee);
    if (const auto* step = std::get_if<Step>(&request)) {
      launch_of(*step, run, {sample_spec()}, {});
    } else {
      StepSlots slots(run.launch, 1);
      slots.mark(slots.find(std::get<StepRequest>(request)).value(), true);
    }
  } catch (const std::exception& error) {
    throw Failure(error.what());
  }
}

}  // namespace

FuzzTargets protocol_targets() {
  const StepRequest request{2, 1, 2, 1, 1, {"a", "b"}, {"c"}};
  const Step step{.command = {"true"},
                  .environment = std::string("A=1\0", 4),
                  .nodes = {"a"},
                  .tasks = {2},
                  .berth = {"a", 2, {0, 1}, std::vector{0}}};
  return {
      {"requests", {feed_requests, request_seeds()}},
      {"calls",
       {feed_call, {encode(Dial{"s", ToJob{{}, request}}), encode(Dial{"s", ToJob{{}, step}})}}}};
}

}  // namespace braid
