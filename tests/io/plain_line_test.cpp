// The short way for usual lines must give what the long way does.

#include <charconv>

#include "core/views.hpp"
#include "io/file_test.hpp"
#include "io/text/plain_number.hpp"

namespace numkiln::testing {
namespace {

using PlainLines = FileTest;

std::string random_number(workloads::Random& random) {
  std::string text = random.below(2) == 0 ? "-" : "";
  const auto add_digits = [&](std::int64_t count) {
    while (count-- > 0) text += static_cast<char>('0' + random.below(10));
  };
  add_digits(1 + random.below(1 + random.below(22)));
  if (random.below(4) > 0) text += '.', add_digits(random.below(1 + random.below(22)));
  return random.below(4) == 0 ? concat(text, "e", random.below(20) - 10) : text;
}

template <class Real>
void expect_as_the_library_reads(std::string text) {
  Real expected = 0;
  std::from_chars(text.data(), text.data() + text.size(), expected);
  for (const char mark : {'.', ','}) {
    std::ranges::replace(text, '.', mark);
    Real found = NAN;
    const char* const end = text.data() + text.size();
    ASSERT_EQ(io::take_plain_number(text.data(), end, mark, found), end) << text;
    ASSERT_EQ(little(found), little(expected)) << text;
  }
}

TEST_F(PlainLines, NumbersAreRoundedOnce) {
  workloads::Random random(1);
  for (int round = 0; round < 50'000 && !HasFailure(); ++round) {
    const std::string text = random_number(random);
    expect_as_the_library_reads<float>(text);
    expect_as_the_library_reads<double>(text);
  }
}

TEST_F(PlainLines, ADamagedRowIsTakenOrRefusedEitherWay) {
  constexpr std::string_view kLetters = "01,;. \t\"-+eDx%/";
  // The first row below the header never takes the short way.
  const auto outcome = [&](const std::string& text, std::int64_t row) -> std::vector<Exact> {
    try {
      const Array table = read_as("a.csv", text);
      if (table.shape()[0] != 9) return {};
      return values_of(slice(table, 0, row, row + 1));
    } catch (const FileError&) {
      return {};
    }
  };
  workloads::Random random(2);
  int taken = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string header = "name,x,y,z\n";
    std::string good = "p,1.25,2,3\n";
    std::string row = "q,10.5,-2,3e1\n";
    for (std::string* const line : {&header, &good, &row})
      std::ranges::replace(*line, ',', ",;\t "[round % 4]);
    row.replace(1 + random.below(std::ssize(row) - 1), 0, 1,
                kLetters[random.below(std::ssize(kLetters))]);
    std::string others;
    for (int count = 0; count < 7; ++count) others += good;
    const std::vector<Exact> late = outcome(concat(header, others, row, good), 7);
    if (late.empty()) continue;
    ++taken;
    EXPECT_EQ(late, outcome(concat(header, row, others, good), 0)) << row;
  }
  EXPECT_GT(taken, 300);
}

}  // namespace
}  // namespace numkiln::testing
