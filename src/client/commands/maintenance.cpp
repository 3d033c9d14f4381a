#include <fmt/format.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/os/when.hpp"

namespace braid::commands {
namespace {

/// Applies the options, and returns the nodes and clusters that the operands and -M name.
std::vector<std::string> parse_nodes(Invocation& call, std::vector<Option> options) {
  std::vector<std::string> names;
  options.push_back({"clusters", 'M', "NAME,...", "all the nodes of these clusters",
                     [&](const std::string& text) { names = split(text, ','); }});
  const auto operands = call.parse(std::move(options)).operands;
  names.insert(names.end(), operands.begin(), operands.end());
  return names;
}

Option reason_option(std::string& reason) {
  return text_option("reason", 0, "TEXT", "why, for braid nodes to show", reason);
}

}  // namespace

int drain(Invocation& call) {
  CloseNodes request;
  request.closure.nodes = parse_nodes(call, {reason_option(request.closure.reason)});
  if (request.closure.nodes.empty()) call.misuse("name nodes, clusters or all");
  request.closure.start = wall_time();
  const auto [closure, running] = call.connect().ask(request);
  fmt::print("{} will start no more jobs{}.\n", counted(std::ssize(closure.nodes), "node"),
             running.empty() ? "" : "; " + counted(std::ssize(running), "job") + " will run on");
  return 0;
}

int resume(Invocation& call) {
  const ResumeNodes request{parse_nodes(call, {})};
  if (request.nodes.empty()) call.misuse("name nodes, clusters or all");
  call.connect().ask(request);
  return 0;
}

int abandon(Invocation& call) {
  const AbandonNodes request{call.parse({}).operands};
  if (request.nodes.empty()) call.misuse("a node is missing");
  call.connect().ask(request);
  return 0;
}

int reserve(Invocation& call) {
  using Text = const std::string&;
  const Time now = wall_time();
  std::optional<Time> start;
  std::optional<Duration> duration;
  std::optional<int> cancelled;
  Closure window;
  window.nodes = parse_nodes(
      call, {{"start", 0, "WHEN", "such as now+2h, 08:00 or 2027-03-01T08:00 (default: now)",
              [&](Text text) { start = parse_moment(text, now); }},
             {"end", 0, "WHEN", "when the window ends",
              [&](Text text) { window.end = parse_moment(text, now); }},
             {"duration", 't', "TIME", "how long it lasts",
              [&](Text text) {
                duration = parse_duration(text);
                if (!duration) fail("a window has an end; braid drain closes nodes for good");
              }},
             reason_option(window.reason),
             {"cancel", 0, "ID", "remove this window",
              [&](Text text) { cancelled = parse_count(text, 1, INT32_MAX); }},
             call.json_option()});

  const bool describes_one =
      start || window.end || duration || !window.nodes.empty() || !window.reason.empty();
  if (cancelled && describes_one) call.misuse("give --cancel alone");
  if (cancelled) {
    call.connect().ask(CancelWindow{*cancelled});
    return 0;
  }
  if (!describes_one) {
    fmt::print("{}", render(call.connect().ask(ListWindows{}), call.wants_json()));
    return 0;
  }
  if (window.end.has_value() == duration.has_value())
    call.misuse("give either --duration or --end");
  window.start = start.value_or(now);
  if (duration) window.end = window.start + *duration;
  if (window.end <= std::max(window.start, now)) {
    fail("the window would end at {}, before it starts or in the past; give a later end",
         local_time(*window.end));
  }
  if (window.nodes.empty()) window.nodes = {"all"};

  const auto [made, running] = call.connect().ask(CloseNodes{window});
  fmt::print("{}", render(std::vector{made}, call.wants_json()));
  if (!running.empty()) {
    fmt::print(stderr, "braid: {} may still be running then, and will not be stopped\n",
               jobs_text(running));
  }
  return 0;
}

}  // namespace braid::commands
