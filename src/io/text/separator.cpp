#include "io/text/separator.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "io/text/letters.hpp"
#include "io/text/numbers.hpp"

namespace numkiln::io {
namespace {

struct Vote {
  std::size_t separator;
  int weight;
};

/// For the first separator that leaves only numbers, or else for the one that leaves the most.
std::optional<Vote> vote_of(std::string_view line) {
  // Rows must outvote a title that holds a number.
  constexpr int kWeightOfOnlyNumbers = 4;
  std::optional<Vote> vote;
  std::ptrdiff_t most_numbers = 0;
  Cells cells;
  for (std::size_t separator = 0; separator < kSeparators.size(); ++separator) {
    split(line, kSeparators[separator], cells);
    if (cells.size() < 2) continue;
    std::erase(cells, "");
    const std::ptrdiff_t numbers = std::ranges::count_if(cells, spells_number);
    if (numbers > 0 && numbers == std::ssize(cells)) return Vote{separator, kWeightOfOnlyNumbers};
    if (numbers > most_numbers) vote = {separator, 1};
    most_numbers = std::max(most_numbers, numbers);
  }
  return vote;
}

}  // namespace

char find_separator(std::span<const Lines> sample) {
  std::array<int, kSeparators.size()> votes{};
  for (const Lines& line : sample) {
    if (const auto vote = vote_of(line.text())) votes[vote->separator] += vote->weight;
  }
  const auto* const winner = std::ranges::max_element(votes);
  return *winner == 0 ? kBlanks : kSeparators[winner - votes.begin()];
}

std::optional<std::string_view> find_split_number(const Cells& cells, bool has_header) {
  const auto gap_before = [&](std::size_t at) {
    return std::string_view(cells[at - 1].end(), cells[at].begin());
  };
  bool has_tight = false;
  for (std::size_t at = 1; at < cells.size() && !has_tight; ++at) has_tight = gap_before(at) == ",";
  if (!has_tight) return std::nullopt;
  bool has_spaced = false;
  for (std::size_t at = 1; at < cells.size() && !has_spaced; ++at) {
    if (cells[at].empty() || std::ranges::none_of(gap_before(at), is_blank)) continue;
    // Where a header confirms the number of cells, a note may start with a blank.
    has_spaced = !has_header || spells_number(cells[at]);
  }
  if (!has_spaced) return std::nullopt;
  for (std::size_t at = 1; at < cells.size(); ++at) {
    if (gap_before(at) != "," || cells[at - 1].empty() || cells[at].empty()) continue;
    const std::string_view both(cells[at - 1].begin(), cells[at].end());
    if (spells_number(both)) return both;
  }
  return std::nullopt;
}

}  // namespace numkiln::io
