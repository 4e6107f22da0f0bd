#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "io/text/lines.hpp"
#include "io/text/numbers.hpp"

namespace numkiln::io {

/// Reads the numbers of one file, which must agree on one decimal mark.
class NumberReader {
 public:
  explicit NumberReader(char separator) : separator_(separator) {}

  /// `line` and `column` place the cell in messages.
  template <class Real>
  Real read(std::string_view cell, const Lines& line, std::size_t column) {
    if (!mark_is_certain_) learn_mark(cell, line);
    if (const auto value = parse_real<Real>(cell, mark_)) return *value;
    fail(cell, line, column);
  }

  [[nodiscard]] char separator() const { return separator_; }
  /// 0 until it is settled. From then on, plain numbers need not come here.
  [[nodiscard]] char certain_mark() const { return mark_is_certain_ ? mark_ : '\0'; }
  /// For a number without a mark that did not come here.
  void note_unmarked() { has_unmarked_ = true; }

  /// Fails if every mark that was read might as well separate thousands, as in 1,234.
  void require_certain_mark() const;

 private:
  struct Example {
    std::string_view cell;
    Lines line;
  };

  void learn_mark(std::string_view cell, const Lines& line);
  [[noreturn]] void fail(std::string_view cell, const Lines& line, std::size_t column) const;

  char separator_;
  char mark_ = '.';
  bool mark_is_certain_ = false;
  bool has_unmarked_ = false;
  std::optional<Example> first_marked_;
};

}  // namespace numkiln::io
