#pragma once

// Reports for people and for scripts.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numkiln/shape.hpp"

namespace numkiln::cli {

/// A JSON value, held as its text.
class Json {
 public:
  static Json string(std::string_view text);
  /// null unless finite.
  static Json number(double value);
  static Json integer(long long value) { return Json(std::to_string(value)); }
  static Json boolean(bool value) { return Json(value ? "true" : "false"); }
  static Json integers(const Shape& values);
  static Json list(const std::vector<Json>& items);
  static Json object(const std::vector<std::pair<std::string_view, Json>>& members);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  explicit Json(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

/// Left-aligned columns. The first row is the heading.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

/// Three significant digits.
std::string format_number(double value);

/// In the unit that suits it: "12.3 us".
std::string format_seconds(double seconds);

}  // namespace numkiln::cli
