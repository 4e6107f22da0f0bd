#include "expression/formula/tree.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

Variables some_variables() {
  return {{"x", make_array(DType::kFloat32, {2}, {1, 2})},
          {"speed", make_array(DType::kUInt8, {3}, {1, 2, 3})},
          {"flag", make_array(DType::kBool, {2}, {0, 1})},
          {"half", Array::empty(DType::kFloat16, {2})}};
}

TEST(FormulaMistakes, AreShownWithTheirPlaceAndTheNearestName) {
  EXPECT_THAT([] { evaluate("sin(x + sepde)", some_variables()); },
              ::testing::ThrowsMessage<ArgumentError>(
                  ::testing::StrEq("evaluate: at position 9, there is no variable 'sepde'; the "
                                   "nearest known name is 'speed'\n"
                                   "  sin(x + sepde)\n"
                                   "          ^")));
  // Positions count characters, and a long formula is cut to what is near.
  EXPECT_THAT([] { evaluate("θ + θ +\n$"); },
              fails_with<ArgumentError>("9, '$' has no meaning\n  θ + θ + $\n          ^"));
  EXPECT_THAT(
      [] { evaluate(std::string(500, ' ') + "$"); },
      fails_with<ArgumentError>(concat("501, '$' has no meaning\n  ...", std::string(40, ' '),
                                       "$\n", std::string(45, ' '), "^")));
}

TEST(FormulaMistakes, OfSyntaxSayWhatToWrite) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "1, the formula ends where a number"},
      {"x +", "4, the formula ends"},
      {"x x", "3, an operator must come, not 'x'"},
      {"x * * x", "5, a number, a name or '(' must come, not '*'"},
      {"(x + (1)", "1, this bracket is never closed"},
      {"x)", "2, this bracket was never opened"},
      {"(x, x)", "3, a comma must stand between"},
      {"sin()", "5, a number, a name or '(' must come, not ')'"},
      {"1 + hypot(x)", "5, hypot takes 2 arguments, but has 1"},
      {"sqr(x)", "nearest known function is 'sqrt'"},
      {"max(x, 1)", "nearest known function is 'maximum'"},
      {"sin + 1", "the function needs its arguments"},
      {"PI", "nearest known name is 'pi'"},
      {"np.sin(x)", "3, '.' has no meaning: write a function alone"},
      {"0 < x < 1", "7, comparisons do not chain"},
      {"x > 0 & x < 1", "write (a < b) & (b < c)"},
      {"flag and flag", "write &, | and ~"},
      {"not flag", "write &, | and ~"},
      {"flag && flag", "write & between"},
      {"x = 1", "write == to compare"},
      {"x \u2212 1", "write -"},
      {"x\xFF", "2, the byte 255"},
      {"2x", "'2x' is not a number"},
      {"1.0f", "'1.0f' is not a number"},
      {"1.2.3", "is not a number"},
      {"1__0", "is not a number"},
      {"0x", "is not a number"},
      {"010", "octal"},
      {"1e999", "beyond the range of float64"},
      {"10**40", "more than 128 bits"},
      {"2**2**99", "more than 128 bits"},
      {"1 // 0", "divided by zero"},
      {"speed + 256", "7, the number does not fit uint8"},
      {"x + speed", "5, 'speed' has shape (3,), which does not broadcast with (2,)"},
      {"x); system(\"ls\"", "3, ';' has no meaning"},
      {"x /* */", "4, a number"}};
  for (const auto& [formula, message] : cases) {
    EXPECT_THAT([text = formula] { evaluate(text, some_variables()); },
                fails_with<ArgumentError>(message))
        << formula;
  }
  EXPECT_THAT([] { evaluate("a", {{"a", 1}, {"a", 2}}); },
              fails_with<ArgumentError>("'a' is given twice"));
}

TEST(FormulaMistakes, OfTypeSayWhatToWrite) {
  const std::pair<const char*, const char*> cases[] = {
      {"x ^ 2", "a power is written **"},
      {"-flag", "takes no booleans"},
      {"floor(1j * x)", "'floor' takes no complex numbers"},
      {"float32(1j * x)", "would drop the imaginary part"},
      {"1 + half", "5, 'half' holds float16"}};
  for (const auto& [formula, message] : cases) {
    EXPECT_THAT([text = formula] { evaluate(text, some_variables()); },
                fails_with<DTypeError>(message))
        << formula;
  }
}

TEST(FormulaMistakes, TheLimitsAreExact) {
  const auto nested = [](std::size_t levels) {
    return concat(std::string(levels, '('), "7", std::string(levels, ')'));
  };
  EXPECT_EQ(integers_of(evaluate(nested(256)))[0], 7);
  EXPECT_THAT([&] { evaluate(nested(257)); },
              fails_with<ArgumentError>("257, brackets may be nested 256 deep"));
  const std::string signs(expression::kMostCharacters - 1, '-');
  EXPECT_EQ(integers_of(evaluate(signs + "x", some_variables()))[1], -2);
  EXPECT_THAT([&] { evaluate(signs + "-x"); },
              fails_with<ArgumentError>("16384 characters at most"));
}

TEST(FormulaMistakes, RandomTokensGiveAResultOrAnError) {
  constexpr const char* kPieces[] = {
      "x",  "flag", "1",    "0",      "2.5",  "1j", "9223372036854775808",
      "(",  ")",    ")",    ",",      "-",    "+",  "*",
      "**", "//",   "%",    "<<",     ">>",   "<",  "==",
      "~",  "&",    "sin(", "where(", "abs(", ".",  "e",
      "_",  " ",    "\xE2", "\x88"};
  const Variables variables = some_variables();
  workloads::Random random(1);
  int results = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string formula;
    for (std::int64_t count = random.below(8); count > 0; --count)
      formula += kPieces[random.below(std::ssize(kPieces))];
    try {
      evaluate(formula, variables);
      ++results;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), ::testing::StartsWith("evaluate: ")) << formula;
    }
  }
  EXPECT_GT(results, 500);
}

}  // namespace
}  // namespace numkiln::testing
