#pragma once

#include <cstdint>
#include <string_view>

#include "io/byte_source.hpp"

namespace numkiln::io {

/// Walks a text by lines, which end in LF, CRLF or CR. A copy keeps its place.
class Lines {
 public:
  /// Stands before the first line. Both arguments must outlive it.
  Lines(std::string_view text, const ByteSource& source) : rest_(text), source_(&source) {}

  /// These return false at the end of the text.
  bool next();
  /// Skips comments and blank lines.
  bool next_content();
  /// As `next`, for a caller that has walked the line itself, and found its end after `length`.
  void next_of_length(std::size_t length);

  /// The line without its end.
  [[nodiscard]] std::string_view text() const { return text_; }
  /// From 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  /// All that follows the line's end.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// The lines in that.
  [[nodiscard]] std::int64_t count_rest() const;
  [[nodiscard]] const ByteSource& source() const { return *source_; }

  /// Throws a FileError that names the file and the line.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::string_view text_;
  std::string_view rest_;
  std::int64_t number_ = 0;
  const ByteSource* source_;
};

/// Whether a text starts with #, % or //, but not with a spreadsheet's error.
bool is_comment(std::string_view text);

/// What follows the #, % or // of a comment.
std::string_view without_comment_sign(std::string_view text);

/// Whether a text starts with a cell such as #N/A, #DIV/0! or #NAME?.
bool starts_with_spreadsheet_error(std::string_view text);

}  // namespace numkiln::io
