#include "common/site/hosts.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

void check_size(std::size_t hosts) {
  if (hosts > max_nodes) fail("this names over {} hosts, the most that a site has", max_nodes);
}

/// The numbers in "01-03,7", padded as they are written.
std::vector<std::string> expand_numbers(std::string_view list) {
  std::vector<std::string> numbers;
  for (const auto& range : split(list, ',')) {
    const auto ends = split(range, '-');
    if (ends.size() > 2) fail("'{}' is not a range; write it as in node[01-16]", range);
    const int first = parse_count(ends.front(), 0, 999'999'999);
    const int last = parse_count(ends.back(), first, 999'999'999);
    check_size(numbers.size() + last - first + 1);
    for (int n = first; n <= last; ++n) {
      numbers.push_back(fmt::format("{:0{}}", n, trim(ends.front()).size()));
    }
  }
  return numbers;
}

/// Expands the first name of a comma-separated list, and takes it off `rest`.
std::vector<std::string> take_name(std::string_view& rest) {
  std::vector<std::string> names{""};
  while (!rest.empty() && rest.front() != ',') {
    const bool bracket = rest.front() == '[';
    const auto end = bracket ? rest.find(']') : std::min(rest.find_first_of("[,"), rest.size());
    if (end == std::string_view::npos) fail("a '[' is never closed; write it as in node[01-16]");
    const auto endings = bracket ? expand_numbers(rest.substr(1, end - 1))
                                 : std::vector{std::string(trim(rest.substr(0, end)))};
    check_size(names.size() * endings.size());
    std::vector<std::string> longer;
    for (const auto& name : names) {
      for (const auto& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
    rest.remove_prefix(bracket ? end + 1 : end);
  }
  return names;
}

void check_host(std::string_view host) {
  if (!is_plain_name(host)) fail("'{}' is not a host name; use letters, digits and ._-", host);
}

/// Reads the fields after a host's name: "slots=4 max_slots=8", with or without blanks at "=".
int slots_in(const std::vector<std::string>& fields) {
  int slots = 0;
  for (std::size_t i = 1; i < fields.size(); i += 2) {
    const std::string key = lower_case(fields[i]);
    const bool counts = key == "slots" || key == "cpu" || key == "count";
    if ((!counts && key != "max_slots" && key != "max-slots") || i + 1 == fields.size()) {
      fail("cannot read '{}'; write one host a line, as in: node01 slots=4", fields[i]);
    }
    const int value = parse_count(fields[i + 1], 1, 1'000'000);
    if (counts) slots = value;
  }
  return slots;
}

}  // namespace

std::vector<std::string> expand_hosts(std::string_view pattern) {
  std::vector<std::string> hosts;
  for (;; pattern.remove_prefix(1)) {
    for (auto& host : take_name(pattern)) {
      check_host(host);
      hosts.push_back(std::move(host));
    }
    check_size(hosts.size());
    if (pattern.empty()) return hosts;
  }
}

std::vector<HostConfig> parse_host_file(std::string_view text) {
  struct Tally {
    std::size_t position = 0;
    int slots = 0;
  };
  std::vector<HostConfig> entries;
  std::map<std::string, Tally> seen;
  int line_number = 0;
  for (auto& line : split(text, '\n')) {
    ++line_number;
    std::ranges::replace(line, '=', ' ');
    const auto fields = words(std::string_view(line).substr(0, line.find('#')));
    if (fields.empty()) continue;
    at_place(fmt::format("line {}", line_number), [&] {
      check_host(fields.front());
      const int slots = slots_in(fields);
      auto [tally, is_new] = seen.try_emplace(fields.front(), Tally{entries.size()});
      if (is_new) entries.push_back({fields.front()});
      check_size(entries.size());
      // A host that is named again gains slots.
      tally->second.slots += std::max(slots, 1);
      if (slots > 0 || !is_new) entries[tally->second.position].slots = tally->second.slots;
    });
  }
  return entries;
}

std::string host_alias(const std::string& node, std::size_t place) {
  return is_plain_name(node) ? node : fmt::format("braid-node-{}", place);
}

bool is_localhost(std::string_view host) {
  return lower_case(host) == "localhost" || host == "127.0.0.1";
}

bool same_host(std::string_view a, std::string_view b) {
  const std::string first = lower_case(a);
  const std::string second = lower_case(b);
  return first == second || first.starts_with(second + ".") || second.starts_with(first + ".");
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() < 256 && name.front() != '-' &&
         std::ranges::all_of(
             name,
             [](unsigned char c) {
               return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
             });
}

}  // namespace braid
