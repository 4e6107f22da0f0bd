// Inputs that other libraries got wrong, the ends of each type's range, and wrong calls.

#include <cmath>
#include <limits>

#include "core/float16.hpp"
#include "core/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "spamm/reference.hpp"
#include "support/targets.hpp"
#include "workloads/decay.hpp"

namespace numkiln::testing {
namespace {

using workloads::Decay;
using workloads::Random;

NUMKILN_ON_AND_WITH(SpammCases, cpu_and_cuda_targets, kTileTypes);
NUMKILN_ON(SpammRange, cpu_and_cuda_targets);

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Array filled(DType dtype, const Shape& shape, double value, Device device = Device::cpu()) {
  return make_array(dtype, shape, std::vector<Exact>(shape[0] * shape[1], value), device);
}

TEST_P(SpammCases, OnesAddUp) {
  const auto ones = [&](const Shape& shape) { return filled(dtype(), shape, 1, device()); };
  const SpammOptions options{.tolerance = 1e-3, .execution = poisoning()};
  EXPECT_TRUE(identical(spamm(ones({32, 48}), ones({48, 32}), options).c.value(),
                        filled(dtype(), {32, 32}, 48)));
  const Array square = ones({96, 96});
  for (const int threads : {1, 2, 5, 16}) {
    cpu::set_thread_count(threads);
    const Array c = spamm(square, square, options).c.value();
    cpu::set_thread_count(0);
    EXPECT_TRUE(identical(c, filled(dtype(), {96, 96}, 96)));
  }
}

TEST_P(SpammCases, ATileWithoutProductsIsZero) {
  Plain a(160, 160);
  for (std::int64_t row = 0; row < 160; ++row) a(row, row) = 1;
  const Plain identity = a;
  a(40, 0) = a(0, 159) = 1.0 / 1024;
  const Array operand = a.to_array(dtype(), device());
  const Array out = poisoned(dtype(), {160, 160}, device());
  EXPECT_EQ(spamm(operand, operand, {.threshold = 1, .out = out}).report.kept, 5);
  const Plain c(out);
  EXPECT_EQ(c(40, 0), 0);
  EXPECT_EQ((c - identity).norm(), 0);
  EXPECT_EQ(spamm(operand, operand, {.threshold = kInfinity, .out = out}).report.kept, 0);
  EXPECT_EQ(Plain(out).norm(), 0);
}

// A CPU writes a result of over 16 MiB past the caches, in whole lines. These rows start at every
// place in a line, and end in a block of one column. The product is that of a column and a row.
TEST_P(SpammCases, ALargeResultFillsItsRowsAndNoMore) {
  constexpr std::int64_t kColumns = 23 * 128 + 1;
  const std::int64_t rows = 17'000'000 / kColumns / size_of(dtype());
  const auto factor = [](std::int64_t at) {
    return static_cast<int>(at / 160 % 3 == 1 ? 0 : 1 + at % 37);
  };
  Plain a(rows, 1);
  Plain b(1, kColumns);
  for (std::int64_t row = 0; row < rows; ++row) a(row, 0) = factor(row);
  for (std::int64_t column = 0; column < kColumns; ++column) b(0, column) = factor(column);
  const Array whole = poisoned(dtype(), {rows + 2, kColumns}, device());
  const Array out = slice(whole, 0, 1, rows + 1);
  spamm(a.to_array(dtype(), device()), b.to_array(dtype(), device()), {.tolerance = 0, .out = out});

  const Array host = asarray(whole, Device::cpu());
  std::int64_t wrong = 0;
  visit_floating(dtype(), [&]<class T>(T) {
    const T* next = static_cast<const T*>(host.data());
    for (std::int64_t row = -1; row <= rows; ++row) {
      for (std::int64_t column = 0; column < kColumns; ++column) {
        const double value = widened(*next++);
        const bool is_outside = row < 0 || row == rows;
        wrong += is_outside ? !std::isnan(value) : value != factor(row) * factor(column);
      }
    }
  });
  EXPECT_EQ(wrong, 0);
}

TEST_P(SpammCases, SmallEntriesHaveANorm) {
  const Array small = filled(dtype(), {64, 64}, 1e-4, device());
  EXPECT_NEAR(TileMatrix(small).norm(), 64e-4, 1e-5);
  const auto [c, report] = spamm(small, filled(dtype(), {64, 64}, 100, device()), {.tolerance = 0});
  EXPECT_EQ(report.kept, 8);
  EXPECT_TRUE(close(values_of(c.value()), values_of(filled(dtype(), {64, 64}, 0.64)), 2e-3));
}

TEST_P(SpammCases, NanAndInfinitySpreadAsInADenseProduct) {
  Random random(1);
  for (const Shape& shape : {Shape{160, 160}, Shape{150, 150}}) {
    Plain a(decaying_matrix(dtype(), shape, Decay::kScattered, 4, random));
    Plain b(decaying_matrix(dtype(), shape, Decay::kScattered, 4, random));
    const Array finite = b.to_array(dtype(), device());
    const auto kinds = [](const Plain& matrix) {
      std::vector<Exact> values = values_of(matrix.to_array(DType::kFloat64));
      for (Exact& value : values) value = std::isfinite(value.real()) ? 0 : value;
      return make_array(DType::kFloat64, {matrix.rows(), matrix.columns()}, values);
    };
    a(3, 140) = kNan;
    a(70, 5) = std::numeric_limits<long double>::infinity();
    const Array left = a.to_array(dtype(), device());
    EXPECT_TRUE(identical(kinds(Plain(spamm(left, TileMatrix(finite), {.tolerance = 1}).c.value())),
                          kinds(a * b)));
    b(100, 149) = -std::numeric_limits<long double>::infinity();
    for (const SpammOptions& options :
         {SpammOptions{.tolerance = 1e30}, {.threshold = kInfinity}, {.keep = 0}, {.keep = 1}}) {
      const auto [c, report] = spamm(left, b.to_array(dtype(), device()), options);
      EXPECT_TRUE(identical(kinds(Plain(c.value())), kinds(a * b)));
      EXPECT_TRUE(std::isfinite(report.error_bound));
    }
    EXPECT_THAT([&] { TileMatrix{left}; }, fails_with<ArgumentError>("must be finite"));
  }
}

TEST_P(SpammCases, EmptyAndZeroMatrices) {
  for (const Shape& sizes : {Shape{0, 5, 3}, Shape{40, 0, 3}, Shape{4, 5, 0}, Shape{64, 64, 64}}) {
    const Array a = filled(dtype(), {sizes[0], sizes[1]}, 0, device());
    const Array b = filled(dtype(), {sizes[1], sizes[2]}, 0, device());
    const Array zeros = filled(dtype(), {sizes[0], sizes[2]}, 0);
    for (SpammOptions options : {SpammOptions{.tolerance = 1}, {.threshold = 0}, {.keep = 0.5}}) {
      options.execution = poisoning();
      EXPECT_TRUE(identical(spamm(a, b, options).c.value(), zeros));
      EXPECT_TRUE(identical(spamm(TileMatrix(a), b, options).c.value(), zeros));
      const auto [c, report] = spamm(TileMatrix(a), TileMatrix(b), options);
      EXPECT_TRUE(identical(c.value().to_dense({.execution = poisoning()}), zeros));
      EXPECT_EQ(report.error_bound, 0);
    }
  }
}

TEST_P(SpammRange, AlgebraicDecayAtAGuessedThreshold) {
  const Array a = asarray(algebraic_decay({1024, 1024}, {.c = 0.1, .v = 0.1}), device());
  const auto [c, report] = spamm(a, a, {.threshold = 1.45});
  EXPECT_EQ(report.kept, 8792);
  EXPECT_EQ(report.products, 32768);
  const Plain dense(spamm(a, a, {.threshold = 0}).c.value());
  EXPECT_NEAR(dense.norm(), 1422.3, 0.05);
  const double error = (Plain(c.value()) - dense).norm();
  EXPECT_NEAR(error, 996.6, 0.05);
  EXPECT_GE(report.error_bound, error);
}

// Scaling by powers of two is exact, so the same products pass and the result scales too.
TEST_P(SpammRange, NoScaleIsSpecial) {
  struct Scales {
    DType dtype;
    int a;
    int b;
  };
  Random random(2);
  const Plain a(decaying_matrix(DType::kFloat32, {192, 160}, Decay::kAlgebraic, 4, random));
  const Plain b(decaying_matrix(DType::kFloat32, {160, 100}, Decay::kAlgebraic, 4, random));
  const SpammReport plain =
      spamm(a.to_array(DType::kFloat64), b.to_array(DType::kFloat64), {.tolerance = 0.1}).report;
  for (const auto& [dtype, left, right] :
       {Scales{DType::kFloat64, -700, 700}, Scales{DType::kFloat64, -450, -450},
        Scales{DType::kFloat64, 480, 480}, Scales{DType::kFloat32, -110, 110},
        Scales{DType::kFloat32, 127, -100}, Scales{DType::kFloat32, -45, -45}}) {
    SCOPED_TRACE(concat(dtype, " times 2^", left, " and 2^", right));
    const double scale = std::ldexp(1.0, left + right);
    const auto [c, report] =
        spamm((std::ldexp(1.0L, left) * a).to_array(dtype, device()),
              (std::ldexp(1.0L, right) * b).to_array(dtype, device()), {.tolerance = 0.1 * scale});
    EXPECT_EQ(report.kept, plain.kept);
    EXPECT_NEAR(report.error_bound / scale, plain.error_bound, 1e-6);
    EXPECT_LE((1 / scale * Plain(c.value()) - a * b).norm(), plain.error_bound);
  }
}

TEST_P(SpammRange, ATinySkippedProductIsInTheBound) {
  Plain a(32, 64);
  a(0, 0) = 1;
  a(0, 32) = 1e-250L;
  const Array b = filled(DType::kFloat64, {64, 32}, 1, device());
  const SpammReport report =
      spamm(a.to_array(DType::kFloat64, device()), b, {.threshold = 1}).report;
  EXPECT_GE(report.error_bound, 32e-250);
  EXPECT_LT(report.error_bound, 1e-100);
}

TEST_P(SpammRange, TypesArePromoted) {
  const auto product = [&](DType left, DType right) {
    return spamm(filled(left, {3, 40}, 2, device()), filled(right, {40, 2}, 3, device()),
                 {.tolerance = 0})
        .c.value();
  };
  EXPECT_TRUE(
      identical(product(DType::kFloat16, DType::kFloat32), filled(DType::kFloat32, {3, 2}, 240)));
  EXPECT_TRUE(
      identical(product(DType::kInt32, DType::kInt8), filled(DType::kFloat64, {3, 2}, 240)));
}

TEST_P(SpammRange, ProgressEndsAtOneAndCanCancel) {
  const Array a = filled(DType::kFloat32, {200, 200}, 1, device());
  std::vector<double> shares;
  const auto note = [&](double share) {
    shares.push_back(share);
    return true;
  };
  spamm(a, a, {.keep = 1, .execution = {.progress = note}});
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  EXPECT_THROW(spamm(a, a, {.keep = 1, .execution = {.progress = [](double) { return false; }}}),
               CancelledError);
}

TEST(SpammErrors, SayWhatToChange) {
  const Array a = filled(DType::kFloat64, {4, 4}, 1);
  const auto call = [&](const Array& b, const SpammOptions& options) {
    return [=] { spamm(a, b, options); };
  };
  const auto wrong = fails_with<ArgumentError>;
  EXPECT_THAT(call(a, {}), wrong("exactly one of tolerance, threshold and keep"));
  EXPECT_THAT(call(a, {.tolerance = 1, .keep = 1}), wrong("but 2 are"));
  EXPECT_THAT(call(a, {.tolerance = -1}), wrong("tolerance must be 0 or more, but is -1"));
  EXPECT_THAT(call(a, {.threshold = kNan}), wrong("threshold must be 0 or more"));
  EXPECT_THAT(call(a, {.keep = 5}), wrong("keep must be a share from 0 to 1"));
  EXPECT_THAT(call(filled(DType::kFloat64, {5, 4}, 1), {.keep = 1}), wrong("(4, 4) and (5, 4)"));
  EXPECT_THAT(call(Array::empty(DType::kFloat64, {4}), {.keep = 1}), wrong("b must be a matrix"));
  EXPECT_THAT(call(filled(DType::kComplex64, {4, 4}, 1), {.keep = 1}),
              fails_with<DTypeError>("b must be real, but holds complex64"));
  EXPECT_THAT(call(a, {.keep = 1, .out = a}), wrong("out must lie apart from the inputs"));
  EXPECT_THAT(call(a, {.keep = 1, .out = filled(DType::kFloat32, {4, 4}, 0)}),
              fails_with<DTypeError>("out must hold float64"));
  const Array out = filled(DType::kFloat64, {4, 4}, 0);
  EXPECT_THAT(call(a, {.keep = 1, .dry_run = true, .out = out}), wrong("a dry run has none"));
  EXPECT_THAT([&] { spamm(TileMatrix(a), TileMatrix(a), {.keep = 1, .out = out}); },
              wrong("this one is a TileMatrix"));
}

}  // namespace
}  // namespace numkiln::testing
