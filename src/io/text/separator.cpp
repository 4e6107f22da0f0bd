#include "io/text/separator.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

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

}  // namespace numkiln::io
