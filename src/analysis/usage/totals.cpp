#include "analysis/usage/totals.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "analysis/usage/calendar.hpp"
#include "common/base/text.hpp"
#include "common/usage/row_sources.hpp"

namespace braid {
namespace {

/// Its value is either the row's or the period's.
struct GroupKey {
  std::string_view name;
  std::string JobRow::* of_row = nullptr;
  std::string Period::* of_period = nullptr;
};

constexpr std::array<GroupKey, 7> group_keys{{{"user", &JobRow::user},
                                              {"account", &JobRow::account},
                                              {"cluster", &JobRow::cluster},
                                              {"state", &JobRow::state},
                                              {"day", nullptr, &Period::day},
                                              {"week", nullptr, &Period::week},
                                              {"month", nullptr, &Period::month}}};

/// Nothing if no key is a period.
std::optional<Calendar> calendar_for(const std::vector<std::string>& by) {
  const auto has = [&](const char* name) { return std::ranges::count(by, name) > 0; };
  if (has("day") || (has("week") && has("month"))) return Calendar(Calendar::Unit::Day);
  if (has("week")) return Calendar(Calendar::Unit::Week);
  return has("month") ? std::optional(Calendar(Calendar::Unit::Month)) : std::nullopt;
}

/// Numbers each distinct list of a row's, or a period's, values.
template <class Of>
class Labels {
 public:
  void add_field(std::string Of::* field) { fields_.push_back(field); }

  std::uint32_t number(const Of& of) {
    if (fields_.size() != 1) {
      joined_.clear();
      for (const auto field : fields_) joined_.append(of.*field).push_back('\0');
    }
    const auto [found, is_new] =
        numbers_.try_emplace(fields_.size() == 1 ? of.*fields_.front() : joined_,
                             static_cast<std::uint32_t>(samples_.size()));
    if (is_new) samples_.push_back(of);
    return found->second;
  }

  /// One that has that number.
  [[nodiscard]] const Of& sample(std::uint32_t number) const { return samples_[number]; }

 private:
  std::vector<std::string Of::*> fields_;
  std::string joined_;
  boost::unordered_flat_map<std::string, std::uint32_t, std::hash<std::string>> numbers_;
  std::vector<Of> samples_;
};

class Tally {
 public:
  explicit Tally(const UsageQuery& query) : query_(query) {
    for (const std::string& name : query.by) {
      const GroupKey& key =
          keys_.emplace_back(*std::ranges::find(group_keys, name, &GroupKey::name));
      if (key.of_row != nullptr) columns_.push_back(key.name);
      key.of_row != nullptr ? rows_.add_field(key.of_row) : periods_.add_field(key.of_period);
    }
    if (!query.prices.empty()) columns_.insert(columns_.end(), {"state", "cores"});
  }

  void add(const Source& source) {
    const Span span = source.enter_zone(query_.from, query_.to);
    calendar_ = calendar_for(query_.by);
    period_ = nullptr;
    source.each<JobRow>(
        [&](JobRow& job) {
          if (!query_.prices.empty()) job.cost = cost_of(job, query_.prices);
          add(job, source.end_of(job), span);
        },
        columns_);
  }

  Totals take() {
    Totals totals;
    totals.groups.reserve(groups_.size());
    for (const auto& [row, period, sums] : groups_) {
      std::vector<std::string> values;
      values.reserve(keys_.size());
      for (const GroupKey& key : keys_)
        values.push_back(key.of_row != nullptr ? rows_.sample(row).*key.of_row
                                               : periods_.sample(period).*key.of_period);
      totals.groups.emplace_back(std::move(values), sums);
      totals.all += sums;
    }
    std::ranges::sort(totals.groups, {}, &decltype(totals.groups)::value_type::first);
    return totals;
  }

 private:
  struct Group {
    std::uint32_t row = 0;
    std::uint32_t period = 0;
    Sums sums;
  };

  void add(const JobRow& job, double end, Span span) {
    const double last = std::min(end, span.to);
    bool starts = span.holds(job.start);
    for (double time = std::max(job.start, span.from); starts || time < last; starts = false) {
      if (calendar_ && &calendar_->at(time) != period_) {
        period_ = &calendar_->at(time);
        period_number_ = periods_.number(*period_);
      }
      const double until = calendar_ ? std::min(last, period_->to) : last;
      Sums& sums = sums_of(rows_.number(job), period_number_);
      if (starts) sums.add_start(job);
      sums.add_time(job, until - time, end - job.start);
      time = until;
    }
  }

  Sums& sums_of(std::uint32_t row, std::uint32_t period) {
    Sums*& sums = found_[(std::uint64_t{row} << 32U) | period];
    if (sums == nullptr) sums = &groups_.emplace_back(row, period).sums;
    return *sums;
  }

  const UsageQuery& query_;
  std::vector<GroupKey> keys_;
  std::vector<std::string_view> columns_ = Sums::columns();
  std::optional<Calendar> calendar_;
  const Period* period_ = nullptr;
  std::uint32_t period_number_ = 0;
  Labels<JobRow> rows_;
  Labels<Period> periods_;
  std::deque<Group> groups_;
  boost::unordered_flat_map<std::uint64_t, Sums*> found_;
};

}  // namespace

std::vector<std::string> parse_keys(std::string_view text) {
  std::vector<std::string> known;
  known.reserve(group_keys.size());
  for (const GroupKey& key : group_keys) known.emplace_back(key.name);
  std::vector<std::string> keys;
  for (const std::string& word : split(lower_case(text), ',')) {
    const std::string key(trim(word));
    if (std::ranges::count(known, key) == 0) {
      fail("--by: '{}' is no key; the nearest is '{}', of {}", key, nearest(key, known),
           join(known, ", "));
    }
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  return keys;
}

Totals total_usage(const std::vector<Source>& sources, const UsageQuery& query) {
  Tally tally(query);
  for (const Source& source : sources) tally.add(source);
  return tally.take();
}

}  // namespace braid
