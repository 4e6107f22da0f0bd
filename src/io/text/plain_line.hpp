#pragma once

#include <array>
#include <charconv>
#include <string_view>
#include <type_traits>

#include "core/dtypes.hpp"
#include "io/text/cells.hpp"
#include "io/text/letters.hpp"
#include "io/text/number_reader.hpp"
#include "io/text/plain_number.hpp"

namespace numkiln::io {

/// Reads the cells of the usual line in one pass, from the start of a text. It gives up on whatever
/// needs a second look, and leaves that line to `split` and NumberReader.
class PlainLine {
 public:
  PlainLine(std::string_view text, NumberReader& numbers)
      : first_(text.data()),
        at_(first_),
        end_(first_ + text.size()),
        numbers_(numbers),
        separator_(numbers.separator()) {}

  template <class Number>
  [[gnu::always_inline]] bool take(Number& number) {
    if constexpr (kIsComplex<Number>) {
      std::array<double, 2> parts{};
      if (!take(parts[0]) || !take(parts[1])) return false;
      number = {parts[0], parts[1]};
      return true;
    } else if constexpr (std::is_integral_v<Number>) {
      if (!start_cell()) return false;
      const auto [stop, error] = std::from_chars(at_, end_, number);
      at_ = stop;
      return error == std::errc{};
    } else {
      if (!start_cell()) return false;
      const bool is_quoted = skip('"');
      const char mark = numbers_.certain_mark();
      at_ = take_plain_number(at_, end_, is_quoted || mark != separator_ ? mark : '\0', number);
      if (at_ == nullptr || (is_quoted && !skip('"'))) return false;
      if (mark == 0) numbers_.note_unmarked();
      return true;
    }
  }

  /// Any text that is not empty, has no blank at its ends, and cannot start a comment.
  bool take(std::string_view& text) {
    if (!start_cell()) return false;
    const bool is_quoted = skip('"');
    const char* const start = at_;
    const auto is_ordinary = [&](char letter) {
      return static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '#' &&
             (is_quoted || letter != separator_);
    };
    while (at_ != end_ && is_ordinary(*at_)) ++at_;
    text = {start, at_};
    return !text.empty() && text.front() != ' ' && text.back() != ' ' && text.front() != '%' &&
           text.front() != '/' && (!is_quoted || skip('"'));
  }

  /// Whether the line has no more, and its commas, if any, were spaced alike.
  bool finish() {
    skip_padding();
    if (separator_ == ',' && spaced_gaps_ != 0 && spaced_gaps_ != cells_ - 1) return false;
    return at_ == end_ || *at_ == '\n' || *at_ == '\r';
  }
  [[nodiscard]] std::size_t length() const { return at_ - first_; }

 private:
  bool skip(char letter) {
    const bool is_there = at_ != end_ && *at_ == letter;
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  bool skip_padding() {
    const char* const start = at_;
    while (at_ != end_ && (*at_ == ' ' || (*at_ == '\t' && separator_ == kBlanks))) ++at_;
    return at_ != start;
  }

  [[gnu::always_inline]] bool start_cell() {
    if (cells_++ == 0) return skip_padding(), true;
    if (separator_ == kBlanks) return skip_padding();
    if (!skip(separator_)) return false;
    spaced_gaps_ += skip_padding() ? 1 : 0;
    return true;
  }

  const char* first_;
  const char* at_;
  const char* end_;
  NumberReader& numbers_;
  char separator_;
  std::size_t cells_ = 0;
  std::size_t spaced_gaps_ = 0;
};

}  // namespace numkiln::io
