#include "cli/report.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace numkiln::cli {
namespace {

template <class... Format>
std::string to_text(double value, Format... format) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, format...).ptr};
}

}  // namespace

Json Json::string(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ') {
      quoted += concat("\\u00", kHexDigits[code / 16], kHexDigits[code % 16]);
    } else {
      if (letter == '"' || letter == '\\') quoted += '\\';
      quoted += letter;
    }
  }
  return Json(quoted + '"');
}

Json Json::number(double value) { return Json(std::isfinite(value) ? to_text(value) : "null"); }

Json Json::integers(const Shape& values) {
  std::vector<Json> items;
  for (const std::int64_t value : values) items.push_back(integer(value));
  return list(items);
}

Json Json::list(const std::vector<Json>& items) {
  std::string text;
  for (const Json& item : items) text += concat(text.empty() ? "" : ", ", item.text());
  return Json(concat("[", text, "]"));
}

Json Json::object(const std::vector<std::pair<std::string_view, Json>>& members) {
  std::string text;
  for (const auto& [name, value] : members) {
    text += concat(text.empty() ? "" : ", ", string(name).text(), ": ", value.text());
  }
  return Json(concat("{", text, "}"));
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      table += row[column] + std::string(widths[column] - row[column].size() + 2, ' ');
    }
    table += row.back() + '\n';
  }
  return table;
}

std::string format_number(double value) {
  if (value >= 100 && value < 1e9) return to_text(value, std::chars_format::fixed, 0);
  return to_text(value, std::chars_format::general, 3);
}

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) return format_number(seconds * 1e6) + " us";
  return seconds < 1 ? format_number(seconds * 1e3) + " ms" : format_number(seconds) + " s";
}

}  // namespace numkiln::cli
