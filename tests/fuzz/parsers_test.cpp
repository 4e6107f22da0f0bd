#include "fuzz/parsers.hpp"

#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

std::string changed(std::string bytes, workloads::Random& random) {
  constexpr std::string_view kLetters = "0123456789,;. \t\n\r\"#-+ex:()*";
  for (auto edits = random.below(4); edits >= 0 && !bytes.empty(); --edits) {
    const auto place = [&] { return random.below(std::ssize(bytes)); };
    const char letter = random.below(4) == 0 ? static_cast<char>(random.bits())
                                             : kLetters[random.below(std::ssize(kLetters))];
    const std::int64_t at = place();
    switch (random.below(4)) {
      case 0: bytes[at] = letter; break;
      case 1: bytes.erase(at, 1 + random.below(4)); break;
      case 2: bytes.insert(at, 1 + random.below(12), letter); break;
      default: {
        const std::int64_t from = place();
        bytes.insert(at, bytes.substr(from, random.below(12)));
      }
    }
  }
  return bytes;
}

TEST(Parsers, TakeOrRefuseRandomChanges) {
  workloads::Random random(1);
  for (const Parser& parser : every_parser()) {
    int refused = 0;
    for (const std::string& sample : parser.samples) {
      EXPECT_NO_THROW(parser.parse(sample)) << parser.name << ": " << sample;
      for (int round = 0; round < 1000; ++round) {
        const std::string bytes = changed(sample, random);
        ASSERT_NO_THROW(refused += takes(parser, bytes) ? 0 : 1) << parser.name << ": " << bytes;
      }
    }
    EXPECT_GT(refused, 100) << parser.name;
  }
}

}  // namespace
}  // namespace numkiln::testing
