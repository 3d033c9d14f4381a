#include "common/job/output_path.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace braid {
namespace {

struct Fields {
  const JobSpec& spec;
  std::string_view user;
  const AttemptId& attempt;
  std::string_view node;
};

std::optional<std::string> field(char letter, int width, const Fields& of) {
  const auto padded = [&](std::int64_t value) { return fmt::format("{:0{}}", value, width); };
  std::string job = padded(number(of.attempt.job));
  switch (letter) {
    case '%': return "%";
    case 'A': return job;
    case 'a': return padded(of.attempt.task);
    // Tasks share their array's id, and must not share a file.
    case 'J':
    case 'j': return of.spec.array.empty() ? job : fmt::format("{}_{}", job, of.attempt.task);
    case 'N': return join(split(of.node.substr(0, of.node.find(',')), '/'), "_");
    case 'n':
    case 't': return padded(0);
    case 's': return "batch";
    case 'u': return std::string(of.user);
    default: return std::nullopt;
  }
}

/// `value_of` gets a pattern's letter and width, and gives nothing to leave it as it is.
template <class ValueOf>
std::string filled_in(std::string_view pattern, ValueOf value_of) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const auto letter = pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1)
                                           : std::string_view::npos;
    std::optional<std::string> value;
    if (letter != std::string_view::npos) {
      const int width = to_number<int>(pattern.substr(at + 1, letter - at - 1)).value_or(1);
      value = value_of(pattern[letter], std::clamp(width, 1, 10));
    }
    path += value.value_or(std::string(1, pattern[at]));
    if (value) at = letter;
  }
  return path;
}

}  // namespace

void fill_in_name(JobSpec& spec) {
  const std::string name = join(split(join(split(spec.name, '/'), "_"), '%'), "%%");
  const auto fill = [&](std::string& path) {
    path = filled_in(path, [&](char letter, int /*width*/) -> std::optional<std::string> {
      if (letter == '%') return "%%";
      return letter == 'x' ? std::optional(name) : std::nullopt;
    });
  };
  fill(spec.output);
  fill(spec.error);
  if (!spec.staging) return;
  std::ranges::for_each(spec.staging->in, fill);
  std::ranges::for_each(spec.staging->out, fill);
}

std::string expand_patterns(std::string_view pattern, const JobSpec& spec, std::string_view user,
                            const AttemptId& attempt, std::string_view node) {
  const Fields fields{spec, user, attempt, node};
  return filled_in(pattern, [&](char letter, int width) { return field(letter, width, fields); });
}

OutputPaths output_paths(const JobSpec& spec, std::string_view user, const AttemptId& attempt,
                         std::string_view node) {
  const auto expand = [&](std::string_view pattern) {
    return (pattern.starts_with('/') ? "" : spec.directory + "/") +
           expand_patterns(pattern, spec, user, attempt, node);
  };
  const std::string output = expand(spec.output.empty() ? "braid-%j.out" : spec.output);
  return {output, spec.error.empty() ? output : expand(spec.error)};
}

}  // namespace braid
