// Reads braid.toml. This is the only file that includes the TOML parser.
#include <toml++/toml.h>

#include <cmath>
#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/limits.hpp"
#include "common/os/files.hpp"
#include "common/site/hosts.hpp"
#include "common/site/site.hpp"

namespace braid {
namespace {

using Keys = std::vector<std::string>;

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

/// One table of the file, which may hold only the keys that it is given.
class Section {
 public:
  Section(const toml::node& node, const Keys& known) : table_(node.as_table()) {
    if (table_ == nullptr) {
      fail("{}: expected a table with keys such as '{}'", place_of(node.source()), known.front());
    }
    for (const auto& [key, value] : *table_) {
      if (std::ranges::find(known, key.str()) != known.end()) continue;
      fail("{}: unknown key '{}'; the nearest known key is '{}'", place_of(key.source()), key.str(),
           nearest(key.str(), known));
    }
  }

  [[nodiscard]] std::string place() const { return place_of(table_->source()); }
  [[nodiscard]] const toml::node* find(std::string_view key) const { return table_->get(key); }

  /// Sets `target` to the converted value of `key`, if the key is there.
  template <class Target, class Convert>
  void read(std::string_view key, Target& target, Convert convert) const {
    const toml::node* value = find(key);
    if (value == nullptr) return;
    target = at_place(fmt::format("{}: {}", place_of(value->source()), key),
                      [&] { return convert(*value); });
  }

  /// The tables written as [[key]].
  [[nodiscard]] std::vector<Section> repeated(std::string_view key, const Keys& known) const {
    std::vector<Section> sections;
    const toml::node* value = find(key);
    if (value == nullptr) return sections;
    if (!value->is_array())
      fail("{}: write [[{}]], in double brackets", place_of(value->source()), key);
    for (const toml::node& element : *value->as_array()) sections.emplace_back(element, known);
    return sections;
  }

 private:
  const toml::table* table_;
};

std::string as_text(const toml::node& value) {
  if (!value.is_string()) fail("expected text in quotes");
  return std::string(trim(value.as_string()->get()));
}

std::vector<std::string> as_texts(const toml::node& value) {
  if (!value.is_array()) return {as_text(value)};
  std::vector<std::string> texts;
  for (const toml::node& element : *value.as_array()) texts.push_back(as_text(element));
  return texts;
}

double as_positive(const toml::node& value) {
  const double number = value.value_or(0.0);
  if (std::isnan(number) || number < 0.001 || number > 1e6) {
    fail("expected a number from 0.001 to 1000000, without quotes");
  }
  return number;
}

int as_job_count(const toml::node& value) {
  const int count = value.is_number() ? value.value_or(0) : 0;
  if (count < 1) fail("expected a whole number of at least 1, without quotes");
  return count;
}

double as_fraction(const toml::node& value) {
  const double part = value.value_or(-1.0);
  if (std::isnan(part) || part < 0 || part > 1)
    fail("expected a number from 0 to 1, without quotes");
  return part;
}

bool as_flag(const toml::node& value) {
  if (!value.is_boolean()) fail("expected true or false, without quotes");
  return value.value_or(false);
}

/// Fails unless `name` is among the `known` ones of its kind.
std::string one_of(const Keys& known, std::string_view kind, std::string name) {
  if (std::ranges::count(known, name) > 0) return name;
  if (known.empty()) fail("there is no {0} '{1}'; declare it in an [[{0}]] table", kind, name);
  fail("there is no {} '{}'; the nearest is '{}'", kind, name, nearest(name, known));
}

/// A bare number would leave the reader to guess its unit.
std::string as_text_with_unit(const toml::node& value, std::string_view example) {
  const std::string text = value.is_string() ? as_text(value) : "";
  if (text != "0" && (text.empty() || to_number<double>(text))) {
    fail("give a unit, in quotes, as in \"{}\"", example);
  }
  return text;
}

Duration as_duration(const toml::node& value) {
  const auto span = parse_duration(as_text_with_unit(value, "30m"));
  if (!span || *span < std::chrono::seconds{1}) fail("give a time of at least \"1s\"");
  return *span;
}

std::string as_name(const toml::node& value) {
  const std::string name = as_text(value);
  if (name.empty() || name.size() > max_name_size || name != printable(name) ||
      name.find(',') != std::string::npos) {
    fail("a name has 1 to {} bytes, and no comma or control character", max_name_size);
  }
  return name;
}

Keys with_resource_keys(Keys keys) {
  for (const auto& kind : resource_kinds) keys.emplace_back(kind.name);
  return keys;
}

DeclaredAmounts read_amounts(const Section& section) {
  DeclaredAmounts amounts;
  for (const auto& kind : resource_kinds) {
    if (section.find(kind.name) == nullptr) continue;
    section.read(kind.name, amounts[std::string(kind.name)], [&](const toml::node& value) {
      if (kind.in_bytes) return parse_size(as_text_with_unit(value, "16G"));
      const auto count = value.is_number() ? value.value_or<std::int64_t>(-1) : -1;
      if (count < 0 || count > 1'000'000) {
        fail("expected a whole number from 0 to 1000000, without quotes");
      }
      return count;
    });
  }
  return amounts;
}

std::vector<HostConfig> as_hosts(const toml::node& value) {
  std::vector<HostConfig> hosts;
  for (const auto& pattern : as_texts(value)) {
    for (auto& host : expand_hosts(pattern)) hosts.push_back({std::move(host)});
    if (hosts.size() > max_nodes) fail("a site has at most {} nodes", max_nodes);
  }
  return hosts;
}

std::vector<std::string> as_variables(const toml::node& value) {
  if (!value.is_table())
    fail("expected a shell command in quotes, or a table such as {{ NAME = \"value\" }}");
  std::vector<std::string> variables;
  for (const auto& [name, setting] : *value.as_table()) {
    if (name.empty() || name.str().find('=') != std::string::npos || !setting.is_string()) {
      fail("write '{}' as in NAME = \"value\", with the value in quotes", name.str());
    }
    variables.push_back(fmt::format("{}={}", name.str(), setting.as_string()->get()));
  }
  return variables;
}

Hooks read_hooks(const Section& cluster) {
  Hooks hooks;
  if (const toml::node* env = cluster.find("env"); env != nullptr && env->is_string()) {
    cluster.read("env", hooks.environment_command, as_text);
  } else {
    cluster.read("env", hooks.variables, as_variables);
  }
  cluster.read("prolog", hooks.prolog, as_text);
  cluster.read("epilog", hooks.epilog, as_text);
  return hooks;
}

ClusterConfig read_cluster(const Section& section, const std::filesystem::path& folder) {
  ClusterConfig cluster{.per_node = read_amounts(section), .hooks = read_hooks(section)};
  section.read("name", cluster.name, as_name);
  section.read("speed", cluster.speed, as_positive);
  section.read("aliases", cluster.aliases, as_texts);
  section.read("features", cluster.features, as_texts);
  section.read("hosts", cluster.hosts, as_hosts);
  section.read("login", cluster.login, as_hosts);
  section.read("hostfile", cluster.hosts, [&](const toml::node& value) {
    if (section.find("hosts") != nullptr) fail("give either hosts or hostfile, not both");
    const auto file = folder / as_text(value);
    const std::string text = read_text_file(file, 16 * mebibyte);
    return at_place(file.string(), [&] { return parse_host_file(text); });
  });
  at_place(section.place(), [&] {
    if (cluster.name.empty()) fail("this cluster has no name; add name = \"...\"");
    if (cluster.hosts.empty()) {
      fail("cluster '{}' has no hosts; add hosts = [\"localhost\"] or a hostfile", cluster.name);
    }
    const Resources node = with_declared({.cores = 1, .memory = 1}, cluster.per_node);
    if (node.cores == 0 || node.memory == 0) {
      fail("nodes need cores and memory above 0; leave a key out to have it detected");
    }
  });
  return cluster;
}

AccountConfig read_account(const Section& section, const Keys& clusters) {
  AccountConfig account;
  section.read("name", account.name, as_name);
  section.read("weight", account.weight, as_positive);
  section.read("users", account.users, as_texts);
  section.read("max_jobs_per_user", account.max_jobs_per_user, as_job_count);
  section.read("preemptible", account.preemptible, as_flag);
  if (const auto* table = section.find("min")) {
    const Section min(*table, with_resource_keys({"cluster"}));
    account.min = read_amounts(min);
    min.read("cluster", account.min_cluster,
             [&](const toml::node& value) { return one_of(clusters, "cluster", as_text(value)); });
  }
  if (const auto* table = section.find("max")) {
    account.max = read_amounts(Section(*table, with_resource_keys({})));
  }
  at_place(section.place(), [&] {
    if (std::ranges::count(split(account.name, '/'), "") > 0) {
      fail("this account needs a name, as in name = \"physics/theory\"");
    }
    const Resources min = with_declared({}, account.min);
    if (!within(min, with_declared(min, account.max))) {
      fail("the min of account '{}' is above its max; lower it", account.name);
    }
  });
  return account;
}

/// Reads each [[key]] table with `read`, and refuses a name that is used twice.
template <class Read>
auto read_named(const Section& top, std::string_view key, const Keys& known, Read read) {
  std::vector<decltype(read(top))> all;
  std::set<std::string> names;
  for (const Section& section : top.repeated(key, known)) {
    const auto& one = all.emplace_back(read(section));
    if (!names.insert(one.name).second) {
      fail("{}: there is already a {} named '{}'; rename one", section.place(), key, one.name);
    }
  }
  return all;
}

ClusterRules read_rules(const Section& cluster, const Keys& accounts) {
  ClusterRules rules;
  cluster.read("max_time", rules.max_time, as_duration);
  cluster.read("accounts", rules.accounts, [&](const toml::node& value) {
    Keys names = as_texts(value);
    if (names.empty()) fail("no job could run here; name an account, or leave the key out");
    for (const auto& name : names) one_of(accounts, "account", name);
    return names;
  });
  return rules;
}

Keys cluster_keys() {
  return with_resource_keys({"name", "hosts", "hostfile", "login", "speed", "aliases", "features",
                             "accounts", "max_time", "env", "prolog", "epilog"});
}

Policy read_policy(const Section& top, const std::vector<ClusterConfig>& clusters) {
  Keys cluster_names;
  for (const auto& cluster : clusters) cluster_names.push_back(cluster.name);
  Policy policy;
  policy.accounts = read_named(
      top, "account", {"name", "weight", "min", "max", "users", "max_jobs_per_user", "preemptible"},
      [&](const Section& section) { return read_account(section, cluster_names); });

  Keys account_names;
  for (const auto& account : policy.accounts) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = account.name.find('/', end + 1);
      account_names.push_back(account.name.substr(0, end));
    }
  }
  for (const Section& section : top.repeated("cluster", cluster_keys())) {
    policy.rules.emplace(as_name(*section.find("name")), read_rules(section, account_names));
  }
  if (const auto* table = top.find("fairshare")) {
    const Section section(*table, {"window", "max_jobs_per_user"});
    section.read("window", policy.window, as_duration);
    section.read("max_jobs_per_user", policy.max_jobs_per_user, as_job_count);
  }
  if (const auto* table = top.find("preemption")) {
    const Section section(*table, {"after", "share", "grace"});
    section.read("after", policy.preemption.after, as_duration);
    section.read("share", policy.preemption.share, as_fraction);
    section.read("grace", policy.preemption.grace, as_duration);
  }
  if (const auto* table = top.find("failure")) {
    const Section section(*table, {"lease", "timeout"});
    FailurePolicy& failure = policy.failure;
    section.read("lease", failure.lease, as_duration);
    failure.timeout =
        std::clamp<Duration>(failure.lease / 2, std::chrono::seconds{1}, failure.timeout);
    section.read("timeout", failure.timeout, as_duration);
    if (failure.timeout > failure.lease)
      fail("{}: the timeout is longer than the lease; shorten it", section.place());
  }
  return policy;
}

Prices read_prices(const toml::node& table) {
  const auto as_price = [](const toml::node& value) {
    const double price = value.is_number() ? value.value_or(-1.0) : -1;
    if (std::isnan(price) || price < 0 || price > 1e9)
      fail("expected a number from 0 up, with a point for its fraction and without quotes");
    return price;
  };
  const Section section(
      table, {"standard_core_hour", "memory_gib_hour", "scratch_gib_hour", "gpu_hour", "currency"});
  Prices prices;
  section.read("currency", prices.currency, as_name);
  section.read("standard_core_hour", prices.standard_core_hour, as_price);
  section.read("memory_gib_hour", prices.memory_gib_hour, as_price);
  section.read("scratch_gib_hour", prices.scratch_gib_hour, as_price);
  section.read("gpu_hour", prices.gpu_hour, as_price);
  return prices;
}

toml::table parse_toml(const std::filesystem::path& file) {
  try {
    return toml::parse(read_text_file(file, 16 * mebibyte), file.string());
  } catch (const toml::parse_error& error) {
    fail("{}: not valid TOML: {}", place_of(error.source()), error.description());
  }
}

}  // namespace

Site read_site_file(const std::filesystem::path& file) {
  const toml::table document = parse_toml(file);
  const Section top(document, {"cluster", "account", "fairshare", "preemption", "failure", "mail",
                               "usage", "probe", "shared", "jobs", "prices"});
  const auto folder = std::filesystem::weakly_canonical(file).parent_path();

  Site site{std::filesystem::absolute(file)};
  site.clusters = read_named(top, "cluster", cluster_keys(),
                             [&](const Section& section) { return read_cluster(section, folder); });
  site.policy = read_policy(top, site.clusters);
  if (const auto* table = top.find("mail")) {
    Section(*table, {"command"}).read("command", site.mail_command, as_text);
  }
  if (const auto* table = top.find("shared")) {
    Section(*table, {"operators"}).read("operators", site.sharing.emplace().operators, as_name);
  }
  if (const auto* table = top.find("prices")) site.prices = read_prices(*table);
  if (const auto* table = top.find("jobs")) {
    Section(*table, {"keep_environment"})
        .read("keep_environment", site.keep_environment, as_duration);
  }
  if (const auto* table = top.find("usage")) {
    Section(*table, {"interval"}).read("interval", site.checkpoint_interval, as_duration);
  }
  if (const auto* table = top.find("probe")) {
    Section(*table, {"input"}).read("input", site.probe_input, [&](const toml::node& value) {
      return folder / as_text(value);
    });
  }
  return site;
}

}  // namespace braid
