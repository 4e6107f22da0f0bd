#include "io/pcd_header.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/text/cells.hpp"
#include "io/text/letters.hpp"

namespace numkiln::io {
namespace {

/// A line of the header, without its keyword.
struct Entry {
  Lines line;
  Cells words;

  [[nodiscard]] std::int64_t whole(std::size_t at) const {
    const auto value = parse_integer<std::int64_t>(words[at]);
    if (value && *value >= 0) return *value;
    line.fail(concat("'", excerpt(words[at]), "' is no count"));
  }
};

class Entries {
 public:
  explicit Entries(Lines& lines) : end_(lines) {
    constexpr std::array<std::string_view, 10> kKeywords{"version", "fields", "size",   "type",
                                                         "count",   "width",  "height", "viewpoint",
                                                         "points",  "data"};
    while (!entries_.contains("data")) {
      if (!lines.next_content()) lines.fail("the file is cut off before the line DATA");
      const Cells words = filled_cells(lines.text(), kBlanks);
      std::string keyword = words.empty() ? "" : lower_case(words[0]);
      if (keyword == "columns") keyword = "fields";
      if (std::ranges::count(kKeywords, keyword) == 0 || entries_.contains(keyword)) {
        lines.fail(concat("'", excerpt(lines.text()), "' does not belong here in a PCD header"));
      }
      entries_.emplace(keyword, Entry{lines, {words.begin() + 1, words.end()}});
    }
  }

  /// Null if it is absent. It must have `words`, unless that is 0.
  [[nodiscard]] const Entry* find(std::string_view keyword, std::size_t words) const {
    const auto found = entries_.find(lower_case(keyword));
    if (found == entries_.end()) return nullptr;
    const Entry& entry = found->second;
    if (entry.words.empty()) entry.line.fail(concat("nothing follows ", keyword));
    if (words == 0 || entry.words.size() == words) return &entry;
    entry.line.fail(concat(keyword, " must have ", words, words == 1 ? " value" : " values",
                           ", but has ", entry.words.size()));
  }

  [[nodiscard]] const Entry& require(std::string_view keyword, std::size_t words) const {
    if (const Entry* const entry = find(keyword, words)) return *entry;
    end_.fail(concat("the header ends, but has no line ", keyword));
  }

 private:
  const Lines& end_;
  std::map<std::string, Entry> entries_;
};

PcdHeader::Form form_of(const Entry& data) {
  const std::string name = lower_case(data.words[0]);
  if (name == "ascii") return PcdHeader::Form::kText;
  if (name == "binary") return PcdHeader::Form::kBinary;
  if (name == "binary_compressed") return PcdHeader::Form::kCompressed;
  data.line.fail("DATA must be ascii, binary or binary_compressed");
}

DType type_of(const Entry& types, const Entry& sizes, std::size_t at) {
  const std::string letter = lower_case(types.words[at]);
  if (letter == "f" || letter == "i" || letter == "u") {
    const auto dtype = find_dtype(static_cast<DTypeKind>(letter[0]), sizes.whole(at));
    if (dtype && *dtype != DType::kFloat16) return *dtype;
  }
  types.line.fail(
      concat("PCD has no type '", excerpt(types.words[at]), "' of size ", sizes.whole(at)));
}

std::int64_t count_points(const Entries& entries) {
  if (entries.find("WIDTH", 1) == nullptr) return entries.require("POINTS", 1).whole(0);
  const Entry& width = entries.require("WIDTH", 1);
  const Entry* const height = entries.find("HEIGHT", 1);
  std::int64_t count = 0;
  if (__builtin_mul_overflow(width.whole(0), height != nullptr ? height->whole(0) : 1, &count)) {
    width.line.fail("WIDTH times HEIGHT is more than any file holds");
  }
  const Entry* const points = entries.find("POINTS", 1);
  if (points == nullptr || points->whole(0) == count) return count;
  points->line.fail(concat("POINTS is ", points->whole(0), ", but WIDTH times HEIGHT is ", count));
}

}  // namespace

PcdHeader read_pcd_header(Lines& lines) {
  const Entries entries(lines);
  const Cells& names = entries.require("FIELDS", 0).words;
  const Entry& sizes = entries.require("SIZE", names.size());
  const Entry& types = entries.require("TYPE", names.size());
  const Entry* const counts = entries.find("COUNT", names.size());
  PcdHeader header{form_of(entries.require("DATA", 1)), {"point", count_points(entries), {}}, {}};
  std::vector<Property>& properties = header.points.properties;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const DType dtype = type_of(types, sizes, at);
    const std::size_t count = counts != nullptr ? counts->whole(at) : 1;
    if (count > kMostDeclaredFields - properties.size()) {
      lines.fail(concat("the header gives a point more than ", kMostDeclaredFields, " numbers"));
    }
    for (std::size_t index = 0; index < count; ++index) {
      properties.push_back({names[at] == "_" ? "" : name_of_part(names[at], index, count), dtype});
    }
    header.counts.push_back(count);
  }
  return header;
}

}  // namespace numkiln::io
