#include "analysis/usage/statement.hpp"

#include "common/base/table.hpp"
#include "common/base/text.hpp"
#include "common/protocol/json.hpp"

namespace braid {
namespace {

enum class Unit : std::uint8_t { Count, Hours, GibHours, Money, Wait, Fraction };

struct Measure {
  const char* key;      ///< In JSON, which has seconds and bytes.
  const char* column;   ///< In CSV, which has hours and GiB.
  const char* heading;  ///< In a table.
  Unit unit;
  std::function<double(const Sums&)> of;
  bool is_optional = false;  ///< A table leaves it out if it is zero throughout.
};

const std::vector<Measure>& measures() {
  using enum Unit;
  static const std::vector<Measure> all{
      {"attempts", "attempts", "ATTEMPTS", Count, &Sums::attempts},
      {"core_seconds", "core_hours", "CORE-H", Hours, &Sums::core_seconds},
      {"standard_core_seconds", "standard_core_hours", "STD CORE-H", Hours,
       &Sums::standard_core_seconds},
      {"lost_core_seconds", "lost_core_hours", "LOST CORE-H", Hours, &Sums::lost_core_seconds,
       true},
      {"memory_byte_seconds", "memory_gib_hours", "MEM GiB-H", GibHours, &Sums::memory_byte_seconds,
       true},
      {"scratch_byte_seconds", "scratch_gib_hours", "TMP GiB-H", GibHours,
       &Sums::scratch_byte_seconds, true},
      {"gpu_seconds", "gpu_hours", "GPU-H", Hours, &Sums::gpu_seconds, true},
      {"cpu_seconds", "cpu_hours", nullptr, Hours, &Sums::cpu_seconds},
      {"cost", "cost", "COST", Money, &Sums::cost, true},
      {"mean_wait", "mean_wait_hours", "MEAN WAIT", Wait, &Sums::mean_wait},
      {"max_wait", "max_wait_hours", "MAX WAIT", Wait,
       [](const Sums& sums) { return sums.waits > 0 ? sums.max_wait : NAN; }},
      {"cpu_efficiency", "cpu_efficiency", "CPU USED", Fraction, &Sums::cpu_efficiency, true},
      {"memory_efficiency", "memory_efficiency", "MEM USED", Fraction, &Sums::memory_efficiency,
       true}};
  return all;
}

std::string table_cell(const Measure& measure, const Sums& sums) {
  const double value = measure.of(sums);
  if (!std::isfinite(value)) return "";
  switch (measure.unit) {
    case Unit::Hours: return format_hours(value);
    case Unit::GibHours: return format_hours(value / gibibyte);
    case Unit::Money: return fmt::format("{:.{}f}", value, value > 0 && value < 0.1 ? 4 : 2);
    case Unit::Wait: return format_duration(from_seconds(std::min(value, 1e12)));
    case Unit::Fraction: return fmt::format("{:.0f}%", 100 * value);
    default: return fmt::format("{:.0f}", value);
  }
}

std::string csv_number(const Measure& measure, const Sums& sums) {
  double value = measure.of(sums);
  if (measure.unit == Unit::GibHours) value /= gibibyte;
  if (measure.unit == Unit::GibHours || measure.unit == Unit::Hours || measure.unit == Unit::Wait)
    value /= 3600;
  return std::isfinite(value) ? fmt::to_string(std::round(value * 1e9) / 1e9) : "";
}

}  // namespace

std::string totals_table(const std::vector<std::string>& by, const Totals& totals,
                         const std::string& currency) {
  std::vector<std::string> headings = by;
  for (std::string& heading : headings)
    std::ranges::transform(heading, heading.begin(),
                           [](char c) { return static_cast<char>(std::toupper(c)); });
  std::vector<Measure> shown;
  for (const Measure& measure : measures()) {
    const auto has_it = [&](const auto& group) { return measure.of(group.second) > 0; };
    if (measure.heading == nullptr ||
        (measure.is_optional && std::ranges::none_of(totals.groups, has_it)))
      continue;
    shown.push_back(measure);
    const std::string unit = measure.unit == Unit::Money ? printable(currency) : "";
    headings.push_back(fmt::format(">{}{}{}", measure.heading, unit.empty() ? "" : " ", unit));
  }
  Table table(headings);
  const auto add = [&](std::vector<std::string> cells, const Sums& sums) {
    for (const Measure& measure : shown) cells.push_back(table_cell(measure, sums));
    table.add(std::move(cells));
  };
  for (const auto& [keys, sums] : totals.groups) add(keys, sums);
  add(std::vector<std::string>(by.size(), "(all)"), totals.all);
  return table.text();
}

std::string totals_csv(const std::vector<std::string>& by, const Totals& totals) {
  std::string text = join(by, ",");
  for (const Measure& measure : measures()) text.append(",").append(measure.column);
  for (const auto& [keys, sums] : totals.groups) {
    text += '\n';
    for (const std::string& key : keys) text.append(csv_cell(printable(key))).append(",");
    for (const Measure& measure : measures()) text.append(csv_number(measure, sums)).append(",");
    text.pop_back();
  }
  return text + "\n";
}

std::string totals_json(const std::vector<std::string>& by, const Totals& totals) {
  // Numbers are written straight out, since there may be a million rows.
  return json_lines(totals.groups, [&](std::string& text, const auto& group) {
    for (std::size_t i = 0; i < by.size(); ++i)
      fmt::format_to(std::back_inserter(text), "{}\"{}\":{}", i == 0 ? '{' : ',', by[i],
                     json_text(group.first[i]));
    for (const Measure& measure : measures()) {
      const double value = measure.of(group.second);
      text.append(",\"")
          .append(measure.key)
          .append("\":")
          .append(std::isfinite(value) ? fmt::to_string(value) : "null");
    }
    text += '}';
  });
}

}  // namespace braid
