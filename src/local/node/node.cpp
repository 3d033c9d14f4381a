#include "local/node/node.hpp"

#include <boost/crc.hpp>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {
namespace {

/// This rank's environment, as it would be outside the MPI world.
Environment helper_environment() {
  Environment environment = Environment::current();
  leave_mpi_world(environment);
  environment.set("TMPDIR", scratch_root().string());
  return environment;
}

/// A new keeper is handed a socket that already listens, so there is nothing to wait for.
Descriptor reach_keeper(const std::string& site_id, const std::string& node) {
  // A socket's name is cut off at about 100 bytes, so the checksum tells long node names apart.
  boost::crc_32_type checksum;
  checksum.process_bytes(node.data(), node.size());
  const std::string name = fmt::format("braid-keeper-{}-{:08x}-{}", site_id, checksum(), node);
  if (Descriptor kept = connect_to(name)) return kept;
  const Descriptor listener = listen_on(name);
  Descriptor connection = connect_to(name);
  spawn({.arguments = {installed("libexec/braid/braid-keeper"), node},
         .environment = helper_environment(),
         .descriptors = {-1, -1, -1, listener.get()},
         .new_session = true});
  return connection;
}

}  // namespace

Node::Node(Reactor& reactor, const Plan& plan, Seat seat, Reporter report)
    : reactor_(reactor),
      cluster_(plan.layout[seat.cluster]),
      layout_(cluster_.nodes[seat.node]),
      one_machine_(plan.one_machine),
      report_(std::move(report)),
      slots_(layout_.capacity),
      pressure_(layout_.capacity),
      keeper_(
          reactor, reach_keeper(plan.site_id, layout_.name), max_keeper_frame,
          [this](std::string_view frame) { hear(frame); },
          [this] {
            if (!stopping_)
              fail("the keeper of node {} has died; braid up starts the site again", layout_.name);
            stopped_ = true;
          }) {}

void Node::obey(NodeOrder order) {
  stopping_ |= std::holds_alternative<Shutdown>(order);
  std::visit(Overloaded{[&](Launch& each) { launch(std::move(each)); },
                        [&](Measure& each) { probe(each.problem); },
                        [&](auto& each) { keeper_.send(encode(KeeperOrder{each})); }},
             order);
}

void Node::hear(std::string_view frame) {
  const auto report = decode<NodeReport>(frame);
  if (const auto* inventory = std::get_if<Inventory>(&report)) {
    for (const auto& [attempt, placement] : inventory->running) occupy(attempt, placement);
  }
  if (const auto* progress = std::get_if<Progress>(&report)) {
    if (const auto stop = pressure_.note(*progress)) keeper_.send(encode(KeeperOrder{*stop}));
  }
  if (const auto* ended = std::get_if<Ended>(&report)) {
    slots_.mark(ended->placement, false);
    pressure_.remove(ended->attempt);
  }
  report_(frame);
}

void Node::occupy(const AttemptId& attempt, const Placement& placement) {
  slots_.mark(placement, true);
  pressure_.add(attempt, placement.resources);
}

void Node::launch(Launch order) {
  slots_.choose(order.placement);
  occupy(order.attempt, order.placement);
  Run run{.cluster = cluster_.name,
          .oversubscribed = !layout_.bound,
          .manages_gpus = layout_.capacity.gpus > 0,
          .one_machine = one_machine_,
          .node = layout_.name,
          .hooks = cluster_.hooks};
  if (layout_.bound) {
    for (const int core : order.placement.cores) {
      run.processors.insert(run.processors.end(), layout_.cores[core].begin(),
                            layout_.cores[core].end());
    }
  }
  run.launch = std::move(order);
  keeper_.send(encode(KeeperOrder{std::move(run)}));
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
  report_(encode(NodeReport{measurement_}));
  probe_.reset();
}

}  // namespace braid
