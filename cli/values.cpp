#include "cli/values.hpp"

#include <charconv>
#include <cmath>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "numkiln/io.hpp"

namespace numkiln::cli {
namespace {

/// Removes a real number from the front of `text`.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed too
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{}) return std::nullopt;
  text = {stop, end};
  return value;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (text == "True" || text == "False") return Number(text == "True");
  const std::string_view digits =
      text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  if (const auto whole = parse_integer<std::int64_t>(digits)) return Number(*whole);
  if (const auto whole = parse_integer<std::uint64_t>(digits)) return Number(*whole);
  if (text.size() > 1 && text.find_first_not_of("0123456789", 1) == std::string_view::npos &&
      text.find_first_of("+-0123456789") == 0) {
    throw WrongCall(concat(text, " is an integer of more than 64 bits; write it as a real number"));
  }
  const auto first = take_real(text);
  if (!first) return std::nullopt;
  if (text.empty()) return Number(*first);
  if (text == "j") return Number(std::complex(0.0, *first));
  const auto second = text[0] == '+' || text[0] == '-' ? take_real(text) : std::nullopt;
  if (second && text == "j") return Number(std::complex(*first, *second));
  return std::nullopt;
}

Array read_value(const std::string& word) {
  if (std::error_code ignored; !std::filesystem::exists(word, ignored)) {
    throw FileError(concat("'", word, "' is neither a file nor a decimal number within float64"));
  }
  return read(word);
}

Array read_whole_numbers(const std::string& name) {
  Array numbers = read(name);
  if (numbers.dtype() != DType::kFloat64 || numbers.rank() != 2 || numbers.shape()[1] != 1)
    return numbers;
  Array integers = Array::empty(DType::kInt64, {numbers.size()});
  for (std::int64_t row = 0; row < numbers.size(); ++row) {
    const double number = numbers.data<double>()[row];
    if (!(std::abs(number) < 0x1p53) || number != std::trunc(number)) {
      throw FileError(concat(name, " must hold whole numbers, but holds ", number));
    }
    integers.mutable_data<std::int64_t>()[row] = static_cast<std::int64_t>(number);
  }
  return integers;
}

std::optional<DType> parse_dtype(std::string_view text) {
  for (std::size_t index = 0; index < kDTypeCount; ++index) {
    if (name_of(static_cast<DType>(index)) == text) return static_cast<DType>(index);
  }
  return std::nullopt;
}

Shape parse_extents(std::string_view text) {
  Shape extents;
  for (std::string_view rest = text;;) {
    const std::size_t end = rest.find_first_of("x,");
    const auto extent = parse_integer<std::int64_t>(rest.substr(0, end));
    if (!extent || *extent < 0 || extents.size() == Shape::kMaxRank) {
      throw WrongCall(concat("a size must be written like 4096 or 64x64, but is '", text, "'"));
    }
    extents.push_back(*extent);
    if (end == std::string_view::npos) return extents;
    rest.remove_prefix(end + 1);
  }
}

}  // namespace numkiln::cli
