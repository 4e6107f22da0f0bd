// Strides, broadcasting, sizes and placement, on formulas whose values are exact.

#include <cmath>
#include <thread>

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "expression/evaluate.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_ON(FormulaLayouts, every_target);

/// Small whole numbers.
Array counting(DType dtype, const Shape& shape, int step = 1) {
  std::vector<Exact> values;
  values.reserve(product(shape));
  for (std::int64_t at = 0; at < product(shape); ++at) values.emplace_back(at * step % 101, at % 7);
  return make_array(dtype, shape, values);
}

/// x - 2 y, on the CPU, element by element.
Array reference(const Array& x, const Array& y, const Shape& shape) {
  std::vector<Exact> values = values_of(broadcast_to(x, shape));
  const std::vector<Exact> others = values_of(broadcast_to(y, shape));
  for (std::size_t at = 0; at < values.size(); ++at) values[at] -= 2.0L * others[at];
  return make_array(promote(x.dtype(), y.dtype()), shape, values);
}

constexpr const char* kFormula = "x - 2 * y";

TEST_P(FormulaLayouts, ExactlyTheElementsOfTheResultAreWritten) {
  for (const std::int64_t count : {0, 1, 3, 4, 255, 1000, 1001, 1027, 70'001}) {
    const Array x = counting(DType::kFloat32, {count});
    const Array whole = poisoned(DType::kFloat32, {count + 2000}, device());
    const Array out = slice(whole, 0, 1000, 1000 + count);
    evaluate(kFormula, {{"x", asarray(x, device())}, {"y", asarray(x, device())}}, {.out = out});
    ASSERT_TRUE(identical(out, reference(x, x, {count})));
    ASSERT_EQ(std::ranges::count_if(values_of(whole), is_nan), 2000);
  }
}

TEST_P(FormulaLayouts, AnyStridesAndBroadcastsGiveTheSameValues) {
  constexpr DType kTypes[] = {DType::kInt16, DType::kFloat32, DType::kFloat64, DType::kComplex64};
  workloads::Random random(1);
  for (int round = 0; round < (device() == Device::cpu() ? 300 : 16); ++round) {
    Shape shape;
    Shape other;
    for (std::int64_t axes = 1 + random.below(4); axes > 0; --axes) {
      shape.push_back(product(shape) < 100 && random.below(2) == 0
                          ? 4 * (1 + random.below(20)) + random.below(2)
                          : 1 + random.below(5));
      other.push_back(random.below(3) == 0 ? 1 : shape[shape.size() - 1]);
    }
    const Array x = counting(kTypes[random.below(4)], shape);
    const Array y = counting(kTypes[random.below(4)], other, 3);
    const Array expected = reference(x, y, shape);
    const auto place = [&](const Array& array) {
      return round % 3 == 0 ? asarray(array, device()) : scramble(array, device(), random).view;
    };
    const Array out = place(poisoned(expected.dtype(), shape, Device::cpu()));
    evaluate(kFormula, {{"x", place(x)}, {"y", place(y)}}, {.out = out});
    ASSERT_TRUE(identical(out, expected)) << "round " << round;
  }
}

TEST_P(FormulaLayouts, TransposedArraysGoByTiles) {
  for (const Shape& shape : {Shape{70, 45}, Shape{33, 3, 130}}) {
    const int last = shape.size() - 1;
    const Array x = counting(DType::kFloat32, shape);
    const Array y = counting(DType::kFloat32, swap_axes(x, 0, last).shape(), 3);
    const Array result = evaluate(
        kFormula, {{"x", asarray(x, device())}, {"y", swap_axes(asarray(y, device()), 0, last)}},
        {.execution = poisoning()});
    EXPECT_TRUE(identical(result, reference(x, swap_axes(y, 0, last), shape)));
  }
}

TEST_P(FormulaLayouts, TheResultMayReplaceAVariableButNotOverlapOne) {
  for (const DType dtype : {DType::kFloat32, DType::kComplex64}) {
    const Array y = counting(dtype, {5001}, 3);
    const Array x = asarray(counting(dtype, {5001}), device());
    evaluate(kFormula, {{"x", x}, {"y", asarray(y, device())}}, {.out = x});
    EXPECT_TRUE(identical(x, reference(counting(dtype, {5001}), y, {5001})));
    EXPECT_THAT([&] { evaluate("x", {{"x", slice(x, 0, 0, 10)}}, {.out = slice(x, 0, 1, 11)}); },
                fails_with<ArgumentError>("share memory with x"));
  }
}

TEST_P(FormulaLayouts, HostArraysTravelInPartsWithProgress) {
  const Shape shape{1500, 2000};
  const Array column = counting(DType::kFloat32, {1500, 1});
  const Array row = misaligned(counting(DType::kFloat64, {2000}, 3), Device::cpu());
  std::vector<double> shares;
  Execution execution = poisoning(device());
  execution.progress = [&](double share) {
    shares.push_back(share);
    return true;
  };
  const Array result = evaluate(kFormula, {{"x", column}, {"y", row}}, {.execution = execution});
  EXPECT_GT(shares.size(), 1);
  EXPECT_EQ(shares.back(), 1);
  for (const std::int64_t at : {0, 749, 750, 1499}) {
    EXPECT_TRUE(identical(slice(result, 0, at, at + 1),
                          reference(slice(column, 0, at, at + 1), row, {1, 2000})));
  }
}

TEST_P(FormulaLayouts, AnyByteButZeroIsTrue) {
  const std::vector<std::uint8_t> bytes{0, 1, 2, 255};
  const Array flags = asarray(Array::borrow(bytes.data(), DType::kBool, {4}), device());
  EXPECT_THAT(integers_of(evaluate("2 * b + ~b", {{"b", flags}})),
              ::testing::ElementsAre(1, 2, 2, 2));
}

TEST_P(FormulaLayouts, ANegativeIntegerPowerIsRefusedWhereverItIs) {
  std::vector<Exact> exponents(3000, 2);
  const auto raise = [&] {
    return evaluate("3**n", {{"n", make_array(DType::kInt32, {3000}, exponents, device())}});
  };
  EXPECT_THAT(integers_of(raise()), ::testing::Each(9));
  exponents[2345] = -1;
  EXPECT_THAT(raise, fails_with<ArgumentError>("negative integer power"));
  const Array n = make_array(DType::kInt32, {1}, {2}, device());
  EXPECT_THAT([&] { evaluate("n**k", {{"n", n}, {"k", -1}}); },
              fails_with<ArgumentError>("negative integer power"));
}

TEST_P(FormulaLayouts, TheMostArraysAndManyScalarsFit) {
  const Array x = asarray(counting(DType::kFloat32, {3, 10}), device());
  Variables variables;
  std::string formula = "0";
  for (int at = 0; at < expression::kMostArrays; ++at) {
    variables.emplace_back(concat("x", at), x);
    variables.emplace_back(concat("a", at), at);
    formula += concat(" + a", at, " * x", at);
  }
  const Array result = evaluate(formula, variables, {.execution = poisoning()});
  for (int at = 0; const Exact value : values_of(result)) EXPECT_EQ(value, Exact(63 * 32 * at++));
  variables.emplace_back("more", x);
  EXPECT_THAT([&] { evaluate(formula + " + more", variables); },
              fails_with<ArgumentError>("64 arrays at most"));
}

TEST_P(FormulaLayouts, AFormulaNearTheLimitsWorks) {
  std::string formula = "x";
  for (int level = 0; level < expression::kMostLevels; ++level)
    formula = concat(level % 8 == 0 ? "exp2(0 * x) + (" : "1 + (", formula, ")");
  int terms = 0;
  for (; formula.size() < 10'000; ++terms) formula += " + x";
  const Array result =
      evaluate(formula, {{"x", make_array(DType::kFloat32, {2}, {1, 2}, device())}});
  EXPECT_THAT(integers_of(result), ::testing::ElementsAre(257 + terms, 258 + 2 * terms));
}

TEST_P(FormulaLayouts, ThreadsGetTheSameBits) {
  workloads::Random random(2);
  const Variables variables{
      {"x", asarray(uniform_array(DType::kFloat32, {300'001}, -2e4, 2e4, random), device())}};
  cpu::set_thread_count(1);
  const Array expected = evaluate("sin(x)", variables);
  cpu::set_thread_count(5);
  std::vector<Array> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Array& result : results)
      threads.emplace_back([&] { result = evaluate("sin(x)", variables); });
  }
  cpu::set_thread_count(0);
  for (const Array& result : results) EXPECT_TRUE(identical(result, expected));
}

}  // namespace
}  // namespace numkiln::testing
