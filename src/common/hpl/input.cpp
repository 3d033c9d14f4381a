#include "common/hpl/input.hpp"

#include <cmath>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

/// The part of memory that the matrix may fill.
constexpr double matrix_part = 0.8;
constexpr int most_values = 20;  // HPL's own limit
constexpr int largest_size = 100'000'000;

struct Setting {
  std::string_view name;
  bool listed;  ///< Whether a line with the number of values comes first.
  int least;
  int most;
  int usual;
};

constexpr std::array<Setting, 12> tuning_settings{{
    {"PFACTs", true, 0, 2, 2},
    {"NBMINs", true, 1, 100'000, 4},
    {"NDIVs", true, 2, 100'000, 2},
    {"RFACTs", true, 0, 2, 1},
    {"BCASTs", true, 0, 20, 1},
    {"DEPTHs", true, 0, 1000, 1},
    {"SWAP", false, 0, 20, 2},
    {"swapping threshold", false, 0, largest_size, 64},
    {"L1 form", false, 0, 1, 0},
    {"U form", false, 0, 1, 0},
    {"equilibration", false, 0, 1, 1},
    {"memory alignment", false, 1, 100'000, 8},
}};

/// The file's lines that are not blank. Each starts with its values; the rest is a comment.
class Lines {
 public:
  explicit Lines(std::string_view text) : lines_(split(text, '\n')) {}

  /// Moves past the titles and the output's name, to just after the output device.
  void skip_heading() {
    // HPL counts its two title lines even when they are blank, and editors add blank lines.
    std::vector<std::size_t> filled;
    for (std::size_t i = 0; i < lines_.size() && filled.size() < 4; ++i) {
      if (!trim(lines_[i]).empty()) filled.push_back(i);
    }
    const auto device = std::ranges::find_if(filled, [&](std::size_t i) {
      return i >= 3 && to_number<int>(words(lines_[i]).front()).has_value();
    });
    if (device == filled.end()) {
      fail(
          "line 4: expected the output device, after two titles and a file name; "
          "braid probe --write-config shows the format");
    }
    next_ = *device + 1;
  }

  template <class Convert>
  auto values(std::string_view what, int count, Convert convert) {
    while (next_ < lines_.size() && trim(lines_[next_]).empty()) ++next_;
    if (next_ == lines_.size()) fail("the file ends before its {}; HPL reads 31 lines", what);
    const auto fields = words(lines_[next_++]);
    return at_place(fmt::format("line {} ({})", next_, what), [&] {
      if (std::ssize(fields) < count) fail("expected {}", counted(count, "value"));
      std::vector<decltype(convert(fields.front()))> found;
      found.reserve(count);
      for (int i = 0; i < count; ++i) found.push_back(convert(fields[i]));
      return found;
    });
  }

  std::vector<int> integers(std::string_view what, int count, int least, int most) {
    return values(what, count, [&](const auto& text) { return parse_count(text, least, most); });
  }

  int count_of(std::string_view what) {
    return integers(fmt::format("number of {}", what), 1, 1, most_values).front();
  }

  std::vector<int> list(std::string_view what, int least, int most) {
    return integers(what, count_of(what), least, most);
  }

 private:
  std::vector<std::string> lines_;
  std::size_t next_ = 0;
};

double parse_threshold(const std::string& text) {
  const auto threshold = to_number<double>(text);
  if (!threshold || !(*threshold > 0)) {
    fail("'{}' is not a number above 0; write 16.0, so that results are checked", text);
  }
  return *threshold;
}

}  // namespace

int HplInput::ranks() const {
  int most = 1;
  for (const Grid& grid : grids) most = std::max(most, grid.p * grid.q);
  return most;
}

Bytes HplInput::memory() const {
  const double n = std::ranges::max(sizes);
  return static_cast<Bytes>(n * n * sizeof(double) / matrix_part);
}

HplInput parse_hpl_input(std::string_view text) {
  Lines lines(text);
  lines.skip_heading();
  HplInput input;
  input.sizes = lines.list("Ns", 1, largest_size);
  input.block_sizes = lines.list("NBs", 1, 100'000);
  input.process_mapping = lines.integers("PMAP", 1, 0, 1).front();
  const int grids = lines.count_of("process grids");
  const auto ps = lines.integers("Ps", grids, 1, 40'000);
  const auto qs = lines.integers("Qs", grids, 1, 40'000);
  for (int i = 0; i < grids; ++i) input.grids.push_back({ps[i], qs[i]});
  input.threshold = lines.values("threshold", 1, parse_threshold).front();
  for (const Setting& setting : tuning_settings) {
    const int count = setting.listed ? lines.count_of(setting.name) : 1;
    input.tuning.push_back(lines.integers(setting.name, count, setting.least, setting.most));
  }
  return input;
}

std::string text_of(const HplInput& input) {
  std::string text = "HPLinpack benchmark input file\nWritten by Braid\n";
  const auto line = [&](const auto& value, std::string_view what) {
    text += fmt::format("{:<12} {}\n", fmt::format("{}", value), what);
  };
  const auto values = [&](const std::vector<int>& all, std::string_view what, bool listed) {
    if (listed) line(all.size(), fmt::format("number of {}", what));
    line(fmt::format("{}", fmt::join(all.begin(), all.end(), " ")), what);
  };
  std::vector<int> ps;
  std::vector<int> qs;
  for (const Grid& grid : input.grids) {
    ps.push_back(grid.p);
    qs.push_back(grid.q);
  }
  line("HPL.out", "output file, for a device other than 6 or 7");
  line(6, "output device (6 is stdout)");
  values(input.sizes, "Ns", true);
  values(input.block_sizes, "NBs", true);
  line(input.process_mapping, "PMAP (0 is by rows)");
  line(input.grids.size(), "number of process grids");
  values(ps, "Ps", false);
  values(qs, "Qs", false);
  line(input.threshold, "threshold");
  for (std::size_t i = 0; i < tuning_settings.size(); ++i) {
    values(input.tuning.at(i), tuning_settings.at(i).name, tuning_settings.at(i).listed);
  }
  text += "The lines below are for hpcc alone.\n";
  for (const auto* what : {"Ns", "NBs"}) {
    line(0, fmt::format("number of extra {} for PTRANS", what));
    line(0, fmt::format("extra {}", what));
  }
  return text;
}

HplInput sized_for(const Resources& room) {
  constexpr int block_size = 192;
  const auto cores = static_cast<int>(room.cores);
  int p = static_cast<int>(std::sqrt(cores));
  while (cores % p != 0) --p;
  const auto n =
      static_cast<int>(std::sqrt(static_cast<double>(room.memory) * matrix_part / sizeof(double)));
  HplInput input{.sizes = {n < block_size ? std::max(n, 1) : n - (n % block_size)},
                 .block_sizes = {block_size},
                 .grids = {{p, cores / p}}};
  for (const Setting& setting : tuning_settings) input.tuning.push_back({setting.usual});
  return input;
}

}  // namespace braid
