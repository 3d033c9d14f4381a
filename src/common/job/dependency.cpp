#include "common/job/dependency.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/limits.hpp"

namespace braid {
namespace {

Condition condition_on(Condition::Kind kind, const std::string& id) {
  if (id.find('+') != std::string::npos)
    fail("Braid cannot honour the delay in '{}'; use --begin", id);
  const JobRef parent = parse_job_ref(id);
  const auto task = to_number<int>(parent.tasks);
  if (!parent.tasks.empty() && (!task || kind == Condition::Kind::AfterCorr)) {
    fail(
        "'{}' names too much or too little; name a whole job, or with after, afterany, afterok or "
        "afternotok one task",
        id);
  }
  return {kind, parent.job, task};
}

}  // namespace

Dependency parse_dependency(std::string_view text) {
  static const std::vector<std::string> kinds{"after",      "afterany",  "afterok",
                                              "afternotok", "aftercorr", "singleton"};
  Dependency dependency{.any = text.find('?') != std::string_view::npos};
  if (trim(text).empty()) return dependency;
  if (dependency.any && text.find(',') != std::string_view::npos)
    fail("use either , for all or ? for any, not both");

  for (const auto& clause : split(trim(text), dependency.any ? '?' : ',')) {
    auto words = split(clause, ':');
    if (!words.front().empty() &&
        std::isdigit(static_cast<unsigned char>(words.front().front())) != 0)
      words.insert(words.begin(), "afterany");
    const auto named = std::ranges::find(kinds, lower_case(words.front()));
    if (named == kinds.end())
      fail("there is no dependency '{}'; the nearest is '{}'", words.front(),
           nearest(words.front(), kinds));
    const auto kind = static_cast<Condition::Kind>(named - kinds.begin());
    if ((kind == Condition::Kind::Singleton) != (words.size() == 1)) {
      fail("cannot read '{}'; write it as in afterok:12:13, or singleton alone", clause);
    }
    if (kind == Condition::Kind::AfterCorr && dependency.any)
      fail("aftercorr cannot be one of several choices; join them with ,");
    if (kind == Condition::Kind::Singleton) dependency.conditions.push_back({kind});
    for (std::size_t i = 1; i < words.size(); ++i)
      dependency.conditions.push_back(condition_on(kind, words[i]));
  }
  if (dependency.conditions.size() > most_named_jobs)
    fail("a dependency names at most {} jobs; depend on an array instead", most_named_jobs);
  return dependency;
}

}  // namespace braid
