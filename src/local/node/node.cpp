#include "local/node/node.hpp"

#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Node::Node(Reactor& reactor, Link& link, const Plan& plan, Seat seat, Reporter report)
    : reactor_(reactor),
      cluster_(plan.layout[seat.cluster]),
      layout_(cluster_.nodes[seat.node]),
      one_machine_(plan.one_machine),
      report_(std::move(report)),
      slots_(layout_.capacity, layout_.domains),
      pressure_(layout_.capacity),
      keeper_(reactor, link, plan, layout_.rank, [this](const NodeReport& news) { hear(news); }) {}

void Node::obey(NodeOrder order) {
  std::visit(Overloaded{[&](Launch& each) { launch(std::move(each)); },
                        [&](Measure& each) { probe(each.problem); },
                        [&](auto& each) { keeper_.tell(each); }},
             order);
}

void Node::hear(const NodeReport& report) {
  if (const auto* inventory = std::get_if<Inventory>(&report)) {
    for (const auto& [attempt, placement] : inventory->running) occupy(attempt, placement);
  }
  if (const auto* progress = std::get_if<Progress>(&report)) {
    if (const auto stop = pressure_.note(*progress)) keeper_.tell(*stop);
  }
  if (const auto* ended = std::get_if<Ended>(&report)) {
    slots_.mark(ended->placement, false);
    pressure_.remove(ended->attempt);
  }
  report_(report);
}

void Node::occupy(const AttemptId& attempt, const Placement& placement) {
  slots_.mark(placement, true);
  pressure_.add(attempt, placement.resources);
}

void Node::launch(Launch order) {
  slots_.choose(order.placement);
  occupy(order.attempt, order.placement);
  Run run{.cluster = cluster_.name,
          .diskless = layout_.diskless,
          .one_machine = one_machine_,
          .node = layout_.name,
          .hooks = cluster_.hooks};
  if (layout_.bound) {
    for (const int core : order.placement.cores) run.cores.push_back(layout_.cores[core]);
  }
  if (!layout_.gpus.empty()) run.gpus.emplace();
  for (const int gpu : order.placement.gpus) run.gpus->push_back(layout_.gpus[gpu]);
  run.launch = std::move(order);
  keeper_.tell(std::move(run));
}

void Node::probe(const ProbeProblem& problem) {
  auto [ours, theirs] = socket_pair();
  Command command{.arguments = {installed("libexec/braid/braid-probe"), std::to_string(problem.n),
                                std::to_string(problem.nb), fmt::format("{}", problem.threshold),
                                std::to_string(layout_.capacity.memory)},
                  .environment = helper_environment(),
                  .descriptors = {-1, theirs.get(), 2}};
  for (const Core& core : layout_.cores) command.arguments.push_back(std::to_string(core.front()));
  command.environment.set("OPENBLAS_NUM_THREADS", "1");
  measurement_ = {};
  probe_pid_ = spawn(command);
  probe_.emplace(
      reactor_, std::move(ours), max_keeper_frame,
      [this](std::string_view frame) {
        measurement_ = std::get<Measurement>(decode<NodeReport>(frame));
      },
      [this] { finish_probe(); });
}

void Node::finish_probe() {
  const int status = reap(probe_pid_);
  measurement_.node = layout_.name;
  if (!measurement_.result && measurement_.error.empty()) {
    measurement_.error = "the probe " + describe_end(status);
  }
  report_(measurement_);
  probe_.reset();
}

}  // namespace braid
