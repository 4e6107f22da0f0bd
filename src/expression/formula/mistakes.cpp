#include "expression/formula/mistakes.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/text.hpp"

namespace numkiln::expression {
namespace {

/// What is shown on each side of a mistake, and of a long word.
constexpr std::size_t kShownBytes = 40;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// The last start of a character up to `position`.
std::size_t boundary(std::string_view text, std::size_t position) {
  if (position >= text.size()) return text.size();
  while (position > 0 && continues_character(text[position])) --position;
  return position;
}

char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Case does not count, and swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower_case(from[i - 1]) == lower_case(to[j - 1]);
  };
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old = older;
  std::vector<std::size_t> row = older;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::string show_mistake(std::string_view text, std::size_t position, std::string_view complaint) {
  const std::size_t begin = boundary(text, position - std::min(position, kShownBytes));
  const std::size_t end = boundary(text, position + kShownBytes);
  std::string before = concat(begin > 0 ? "..." : "", text.substr(begin, position - begin));
  std::string shown = concat(before, text.substr(position, end - std::min(end, position)),
                             end < text.size() ? "..." : "");
  std::ranges::replace_if(
      shown, [](char byte) { return static_cast<unsigned char>(byte) < ' '; }, ' ');
  return concat("evaluate: at position ", count_characters(text.substr(0, position)) + 1, ", ",
                complaint, "\n  ", shown, "\n  ", std::string(count_characters(before), ' '), "^");
}

std::string in_quotes(std::string_view word) {
  const std::size_t end = boundary(word, kShownBytes);
  return concat("'", word.substr(0, end), end < word.size() ? "...'" : "'");
}

std::string suggest(std::string_view what, std::string_view unknown,
                    std::span<const std::string_view> known) {
  unknown = unknown.substr(0, kShownBytes);
  // Of equals, one that starts the same way: 'max' is nearer to 'maximum' than to 'tan'.
  const auto distance = [&](std::string_view name) {
    const bool is_start = unknown.size() > 2 && name.starts_with(unknown);
    return std::pair(is_start ? 1 : edit_distance(unknown, name), !is_start);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  return nearest == known.end() ? ""
                                : concat("; the nearest known ", what, " is ", in_quotes(*nearest));
}

}  // namespace numkiln::expression
