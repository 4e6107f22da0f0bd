// Each function against the C library's in long double.

#include <bit>
#include <cmath>
#include <numbers>

#include "support/arrays.hpp"
#include "support/targets.hpp"
#include "support/ulps.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_ON_AND_WITH(FormulaAccuracy, every_target, kRealTypes);

using Wide = long double;

struct RealCase {
  const char* formula;
  Wide (*exact)(Wide, Wide);
  /// The bounds in ulp that CUDA and OpenCL document, where they exceed 4.
  double cuda = 4;
  double opencl = 4;
};

#define OF_ONE(name) #name "(x)", [](Wide x, Wide) { return std::name(x); }
#define OF_TWO(name) #name "(x, y)", [](Wide x, Wide y) { return std::name(x, y); }

Wide log_gamma_of_size(Wide x, Wide /*y*/) {
  int sign = 0;
  return lgammal_r(std::abs(x), &sign);
}

constexpr RealCase kRealCases[] = {
    {OF_ONE(sin)},
    {OF_ONE(cos)},
    {OF_ONE(tan), 4, 5},
    {OF_ONE(asin)},
    {OF_ONE(acos)},
    {OF_ONE(atan), 4, 5},
    {OF_ONE(sinh)},
    {OF_ONE(cosh)},
    {OF_ONE(tanh), 4, 5},
    {OF_ONE(asinh)},
    {OF_ONE(acosh)},
    {OF_ONE(atanh), 4, 5},
    {OF_ONE(exp)},
    {OF_ONE(exp2)},
    {OF_ONE(expm1)},
    {OF_ONE(log)},
    {OF_ONE(log2)},
    {OF_ONE(log10)},
    {OF_ONE(log1p)},
    {OF_ONE(cbrt)},
    {OF_ONE(erf), 4, 16},
    {OF_ONE(erfc), 5, 16},
    {OF_ONE(tgamma), 10, 16},
    {OF_TWO(atan2), 4, 6},
    {OF_TWO(hypot)},
    {OF_TWO(pow), 4, 16},
    {"x**3", [](Wide x, Wide) { return x * x * x; }},
    {"x**4", [](Wide x, Wide) { return x * x * x * x; }},
    // Neither bounds it for all negative arguments, and OpenCL not at all.
    {"lgamma(abs(x))", log_gamma_of_size, 6, 64}};

#undef OF_ONE
#undef OF_TWO

/// Special values, numbers of every size, and those at which functions are hard.
Array arguments(DType dtype, std::uint64_t seed) {
  constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
  const std::vector<Wide> special{0,  -0.0L, 1,    -1,        2,          -2,           3,
                                  -3, 0.5,   -0.5, kInfinity, -kInfinity, std::nanl("")};
  workloads::Random random(seed);
  std::vector<Exact> values;
  // Two seeds give every pair of the special values.
  for (const Wide first : special) {
    for (const Wide second : special) values.emplace_back(seed % 2 == 0 ? first : second);
  }
  while (values.size() < 8000) {
    const Wide unit = random.uniform<double>(-1);
    const auto small = static_cast<int>(random.below(40));
    values.emplace_back(dtype == DType::kFloat32
                            ? std::bit_cast<float>(static_cast<std::uint32_t>(random.bits()))
                            : std::bit_cast<double>(random.bits()));
    for (const Wide size : {1, 5, 40, 110, 760}) values.emplace_back(unit * size);
    values.emplace_back(std::ldexp(unit, 2 * small - 40));
    values.emplace_back(1 + std::ldexp(unit, -small));
    values.emplace_back(std::numbers::pi_v<Wide> / 2 *
                        static_cast<Wide>(random.below(std::int64_t{2} << small)));
  }
  return make_array(dtype, {std::ssize(values)}, values);
}

TEST_P(FormulaAccuracy, RealFunctionsHoldOverTheirWholeDomains) {
  const Variables variables{{"x", arguments(dtype(), 1)}, {"y", arguments(dtype(), 2)}};
  const std::vector<Exact> x = values_of(*variables[0].second.array());
  const std::vector<Exact> y = values_of(*variables[1].second.array());
  for (const RealCase& function : kRealCases) {
    const std::vector<Exact> results =
        values_of(evaluate(function.formula, variables, {.execution = poisoning(device())}));
    const double bounds[] = {4, function.cuda, function.opencl};
    for (std::size_t at = 0; at < x.size(); ++at) {
      const Wide exact = function.exact(x[at].real(), y[at].real());
      const Wide result = results[at].real();
      // PoCL's tgamma drops the sign where even long double underflows.
      const bool loses_sign =
          exact == 0 && std::abs(x[at].real()) < 100 && std::signbit(result) != std::signbit(exact);
      if (ulps(result, exact, dtype()) <= bounds[static_cast<int>(device().kind())] && !loses_sign)
        continue;
      ADD_FAILURE() << std::setprecision(18) << function.formula << " at " << x[at].real() << ", "
                    << y[at].real() << " is " << result << ", not " << exact;
      break;
    }
  }
}

struct ComplexCase {
  const char* formula;
  Exact (*exact)(Exact);
  /// Whether it is tried with parts of every size, and not only where it cannot overflow.
  bool any_size = false;
};

constexpr ComplexCase kComplexCases[] = {
    {"abs(z)", [](Exact z) -> Exact { return std::abs(z); }, true},
    {"angle(z)", [](Exact z) -> Exact { return std::arg(z); }, true},
    {"sqrt(z)", [](Exact z) { return std::sqrt(z); }, true},
    {"log(z)", [](Exact z) { return std::log(z); }, true},
    {"log10(z)", [](Exact z) { return std::log10(z); }},
    {"exp(z)", [](Exact z) { return std::exp(z); }},
    {"sin(z)", [](Exact z) { return std::sin(z); }},
    {"cos(z)", [](Exact z) { return std::cos(z); }},
    {"tan(z)", [](Exact z) { return std::tan(z); }},
    {"sinh(z)", [](Exact z) { return std::sinh(z); }},
    {"tanh(z)", [](Exact z) { return std::tanh(z); }},
    {"z**-3", [](Exact z) { return Exact(1) / (z * z * z); }},
    {"z**(0.1 + 0.1j)", [](Exact z) { return std::pow(z, Exact(0.1, 0.1)); }}};

TEST_P(FormulaAccuracy, ComplexFunctionsAreCloseInNorm) {
  const bool single = dtype() == DType::kFloat32;
  const double tolerance = 8 * (single ? 0x1p-23 : 0x1p-52);
  for (const ComplexCase& function : kComplexCases) {
    workloads::Random random(3);
    std::vector<Exact> values;
    while (values.size() < 2000) {
      const Exact unit(random.uniform<std::complex<double>>(-1));
      const int exponent =
          static_cast<int>(single ? random.below(253) - 126 : random.below(2045) - 1022);
      values.push_back(unit * (function.any_size ? std::ldexp(1.0L, exponent) : 30));
      values.push_back(unit * 3.0L);
      values.push_back(1.0L + unit * 1e-3L);
    }
    const Array z = make_array(promote(dtype(), DType::kComplex64), {std::ssize(values)}, values);
    values = values_of(z);
    const std::vector<Exact> results =
        values_of(evaluate(function.formula, {{"z", z}}, {.execution = poisoning(device())}));
    for (std::size_t at = 0; at < values.size(); ++at) {
      ASSERT_TRUE(close({results[at]}, {function.exact(values[at])}, tolerance))
          << function.formula << " at " << values[at];
    }
  }
}

TEST_P(FormulaAccuracy, AComplexExponentialKeepsItsLimits) {
  constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
  const DType type = promote(dtype(), DType::kComplex64);
  // Its modulus overflows, but neither of its parts.
  const Exact large(dtype() == DType::kFloat32 ? 89 : 710, 0.75);
  const Array z =
      make_array(type, {4}, {{kInfinity, 0}, {-kInfinity, kInfinity}, {1000, 0}, large});
  const std::vector<Exact> results =
      values_of(evaluate("exp(z)", {{"z", z}}, {.execution = poisoning(device())}));
  EXPECT_THAT(std::span(results).first(3),
              ::testing::ElementsAre(Exact(kInfinity), Exact(0), Exact(kInfinity)));
  EXPECT_TRUE(close({results[3]}, {std::exp(large)}, dtype() == DType::kFloat32 ? 1e-6 : 2e-15));
}

TEST_P(FormulaAccuracy, TheSineOfAMillion) {
  const Array sine = evaluate("sin(x)", {{"x", make_array(dtype(), {1}, {1e6}, device())}});
  EXPECT_NEAR(static_cast<double>(values_of(sine)[0].real()), -0.3499935, 1e-7);
}

TEST_P(FormulaAccuracy, AProductIsRoundedBeforeItIsAdded) {
  // The square is 1 + 2 d + d d, and only a fused operation would keep the last term.
  const Wide d = dtype() == DType::kFloat32 ? 0x1p-13L : 0x1p-28L;
  const Variables variables{{"x", make_array(dtype(), {1}, {1 + d}, device())},
                            {"y", make_array(dtype(), {1}, {1 + 2 * d}, device())}};
  for (const char* formula : {"x * x - y", "-y + x**2"}) {
    EXPECT_EQ(values_of(evaluate(formula, variables))[0], Exact(0)) << formula;
  }
}

}  // namespace
}  // namespace numkiln::testing
