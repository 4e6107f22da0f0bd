#include <cfenv>
#include <numbers>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/memory_limit.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

struct Case {
  Shape shape;
  FftOptions options{};
  bool is_inverse = false;

  [[nodiscard]] int axis() const { return (options.axis + shape.size()) % shape.size(); }
  [[nodiscard]] std::int64_t length() const { return options.n.value_or(shape[axis()]); }

  [[nodiscard]] Array run(const Array& x, DeviceChoice device = {}) const {
    FftOptions poisoned = options;
    poisoned.execution = poisoning(std::move(device));
    return is_inverse ? ifft(x, poisoned) : fft(x, poisoned);
  }
};

std::ostream& operator<<(std::ostream& stream, const Case& test) {
  return stream << to_string(test.shape) << " to " << test.length() << " along " << test.axis()
                << (test.is_inverse ? ", inverse" : "")
                << (test.options.shift_output ? ", shifted" : "");
}

/// Against the definition in long double: at every element, or at a sample if that takes too long.
void expect_right(const Case& test, const Array& x, const Array& y) {
  constexpr std::int64_t kMostTerms = 400'000;
  const std::int64_t n = test.length();
  Shape shape = test.shape;
  shape[test.axis()] = n;
  ASSERT_EQ(y.shape(), shape) << test;
  const std::vector<Exact> in = values_of(x);
  const std::vector<Exact> out = values_of(y);
  ASSERT_TRUE(std::ranges::none_of(out, is_nan)) << test;
  std::vector<Exact> roots(n);
  for (std::int64_t k = 0; k < n; ++k)
    roots[k] =
        std::polar(1.0L, (test.is_inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / n);
  const bool divides =
      test.options.norm == (test.is_inverse ? FftNorm::kBackward : FftNorm::kForward);
  const long double power = divides ? -1 : 0;
  const long double scale =
      std::pow(static_cast<long double>(n), test.options.norm == FftNorm::kOrtho ? -0.5L : power);
  const std::int64_t inner = product(trailing(shape, test.axis() + 1));
  const std::int64_t given = test.shape[test.axis()];
  const std::int64_t terms = std::min(given, n);
  const std::int64_t count = std::min(y.size(), std::max<std::int64_t>(kMostTerms / n, 8));
  workloads::Random random(n);
  long double worst = 0;
  for (std::int64_t probe = 0; probe < count; ++probe) {
    const std::int64_t at = count == y.size() ? probe : random.below(y.size());
    const std::int64_t k = (at / inner % n + (test.options.shift_output ? n - n / 2 : 0)) % n;
    Exact sum = 0;
    for (std::int64_t j = 0; j < terms; ++j)
      sum += in[(at / inner / n * given + j) * inner + at % inner] * roots[j * k % n];
    worst = std::max(worst, std::abs(out[at] / scale - sum));
  }
  // The inputs lie within 1, so the results are about the root of their number.
  const double epsilon = y.dtype() == DType::kComplex64 ? 0x1p-24 : 0x1p-53;
  EXPECT_LE(worst, 16 * epsilon * std::sqrt(terms)) << test;
}

void check(const Case& test, DType dtype, Device device) {
  workloads::Random random(1);
  const Array x = uniform_array(dtype, test.shape, -1, 1, random);
  const Array y = test.run(asarray(x, device));
  EXPECT_EQ(y.dtype(), dtype);
  expect_right(test, x, y);
}

NUMKILN_ON_AND_WITH(Fft, cpu_and_cuda_targets, kComplexTypes);

TEST_P(Fft, TakesEveryShortLength) {
  // A GPU compiles a kernel for each.
  const int longest = device() == Device::cpu() ? 140 : 17;
  for (int n = 1; n <= longest; ++n)
    check({{n % 2 == 0 ? 37 : 2, n}, {}, n % 3 == 0}, dtype(), device());
}

TEST_P(Fft, TakesShortRowsOverManyBlocks) {
  for (const auto& [given, n] : {std::pair{13, 13}, {7, 60}, {200, 150}, {255, 255}, {256, 256}})
    check({{601, given}, {.n = n, .shift_output = true}, n % 3 == 0}, dtype(), device());
}

TEST_P(Fft, TakesLongLengthsOfEveryKind) {
  for (const int n : {143, 256, 424, 7000, 12000, 1000, 1009, 2187, 3072, 4096, 211, 2 * 223,
                      2 * 127 * 131, 8192, 15360, 16384, 65537, 3 << 16, 177147})
    check({{n < 5000 ? 19 : 2, n}, {}, n % 3 == 0}, dtype(), device());
}

TEST_P(Fft, TakesPrimeFactorsThatJustFitAButterfly) {
  for (const int n : {19, 47, 2 * 23, 17 * 64, 29 * 31, 37 * 40, 41 * 43, 47 * 128, 53 * 8})
    check({{n < 1000 ? 70 : 3, n}, {.shift_output = n % 4 == 0}, n % 2 == 1}, dtype(), device());
  check({{31 * 8, 21}, {.axis = 0}}, dtype(), device());
  check({{17 * 1024, 5}, {.axis = 0, .shift_output = true}}, dtype(), device());
}

TEST_P(Fft, TakesLengthsThatJustFillAConvolution) {
  for (const auto& [given, n] : {std::pair{12, 53},
                                 {13, 53},
                                 {96, 97},
                                 {1, 257},
                                 {705, 3392},
                                 {706, 3392},
                                 {4099, 4099},
                                 {8191, 8191},
                                 {2, 16381}})
    check({{5, given}, {.n = n, .shift_output = true}, given % 2 == 0}, dtype(), device());
}

TEST_P(Fft, PadsCutsScalesAndShifts) {
  workloads::Random random(2);
  for (const int n : {5, 12, 45, 223, 1024, 1215, 4096, 20000}) {
    for (int turn = 0; turn < 3; ++turn) {
      const std::int64_t given = turn == 0 ? n + 3 : 1 + random.below(n);
      check({{1 + 16 * turn, given},
             {.n = n, .norm = static_cast<FftNorm>(turn), .shift_output = true},
             n % 2 == 0},
            dtype(), device());
    }
  }
  for (const int given : {777, 50625})
    check({{2, given}, {.n = 50625, .shift_output = true}}, dtype(), device());
  for (const int n : {6, 223, 1024}) check({{3, 0}, {.n = n}}, dtype(), device());
}

TEST_P(Fft, TakesAnyAxis) {
  check({{60, 50}, {.axis = 0}}, dtype(), device());
  check({{3, 20, 7, 5}, {.n = 45, .axis = 1, .shift_output = true}, true}, dtype(), device());
  check({{2, 223, 33}, {.axis = -2, .shift_output = true}}, dtype(), device());
  check({{2048, 18}, {.axis = 0}}, dtype(), device());
  check({{8192, 5}, {.axis = 0}, true}, dtype(), device());
  check({{20011, 2, 3}, {.n = 20000, .axis = 0}}, dtype(), device());
  check({{2, 8192, 3}, {.axis = 1}, true}, dtype(), device());
  check({{1, 2, 77, 5}, {.n = 6000, .axis = 2, .shift_output = true}, true}, dtype(), device());
  check({{6561, 4}, {.axis = 0, .shift_output = true}}, dtype(), device());
  check({{19683, 4}, {.axis = 0}}, dtype(), device());
  check({{4099, 9}, {.axis = 0}, true}, dtype(), device());
  check({{2, 9000, 11}, {.n = 20011, .axis = 1, .shift_output = true}, true}, dtype(), device());
  check({{0, 4}, {.n = 8192, .axis = 0}}, dtype(), device());
  check({{70000, 3}, {.n = 1 << 17, .axis = 0, .shift_output = true}}, dtype(), device());
}

TEST_P(Fft, TakesAnyLayoutInAndOut) {
  workloads::Random random(3);
  for (const int n : {24, 223, 1024}) {
    for (int turn = 0; turn < 3; ++turn) {
      Case test{{3, 7, n}, {.shift_output = true}};
      const Array x = uniform_array(dtype(), test.shape, -1, 1, random);
      const Scrambled out = scramble(x, device(), random);
      const auto poison = std::ranges::count_if(values_of(out.whole), is_nan);
      test.options.out = out.view;
      const Array moved = turn == 0 ? misaligned(x, device()) : scramble(x, device(), random).view;
      EXPECT_EQ(test.run(moved).data(), out.view.data());
      expect_right(test, x, out.view);
      EXPECT_EQ(std::ranges::count_if(values_of(out.whole), is_nan), poison);
    }
  }
}

TEST_P(Fft, WorksInPlace) {
  workloads::Random random(4);
  for (const int n : {24, 223, 1024, 1 << 17}) {
    Case test{{n < 5000 ? 21 : 2, n}, {.shift_output = true}};
    const Array x = uniform_array(dtype(), test.shape, -1, 1, random);
    const Array resident = make_array(dtype(), test.shape, values_of(x), device());
    test.options.out = resident;
    EXPECT_EQ(test.run(resident).data(), resident.data());
    expect_right(test, x, resident);
  }
}

TEST_P(Fft, WorksInPlaceOnSomeColumnsOfAMatrix) {
  workloads::Random random(7);
  for (const int last : {4, 41}) {
    const Array x = uniform_array(dtype(), {4200, last + 1}, -1, 1, random);
    const Array resident = make_array(dtype(), x.shape(), values_of(x), device());
    const Array some = slice(resident, 1, 1, last);
    const Case test{some.shape(), {.axis = 0, .out = some}, true};
    expect_right(test, slice(x, 1, 1, last), test.run(some));
    for (const int other : {0, last})
      EXPECT_TRUE(identical(slice(resident, 1, other, other + 1), slice(x, 1, other, other + 1)));
  }
}

TEST_P(Fft, TakesLongColumnsInAnyLayoutAndFewAtATime) {
  workloads::Random random(8);
  const Case test{{2, 6000, 3}, {.axis = 1, .shift_output = true}};
  const Array x = uniform_array(dtype(), test.shape, -1, 1, random);
  // That leaves scratch for two or three columns.
  runtime::set_memory_limit(4 * kMiB);
  for (int turn = 0; turn < 6; ++turn)
    expect_right(test, x, test.run(scramble(x, device(), random).view));
  runtime::set_memory_limit(0);
}

TEST_P(Fft, RunsAwayFromItsInput) {
  workloads::Random random(5);
  const Case test{{300, 4500}, {.n = 512, .axis = 0}};
  const Array x = uniform_array(component_type(dtype()), test.shape, -1, 1, random);
  const Array y = test.run(x, device());
  EXPECT_EQ(y.device(), Device::cpu());
  EXPECT_EQ(y.dtype(), dtype());
  expect_right(test, x, y);
}

TEST_P(Fft, InvertsTwoOnesPaddedToFour) {
  const Array y = ifft(make_array(dtype(), {2}, {1, 1}, device()), {.n = 4});
  EXPECT_TRUE(identical(y, make_array(dtype(), {4}, {0.5, {0.25, 0.25}, 0, {0.25, -0.25}})));
}

TEST_P(Fft, KeepsANanToItsRow) {
  std::vector<Exact> values(3 * 24, 1);
  values[30] = NAN;
  const std::vector<Exact> y = values_of(fft(make_array(dtype(), {3, 24}, values, device())));
  for (int at = 0; at < 3 * 24; ++at) EXPECT_EQ(is_nan(y[at]), at / 24 == 1) << at;
}

TEST_P(Fft, TakesMoreRowsThanAGridDimension) { check({{70001, 24}}, dtype(), device()); }

TEST(FftCall, GivesTheSameBitsAtAnyThreadCountAndRounding) {
  workloads::Random random(6);
  for (const Shape& shape : {Shape{999, 96}, {40, 3000}, {2, 1 << 17}, {50, 1013}}) {
    const Array x = uniform_array(DType::kComplex64, shape, -1, 1, random);
    cpu::set_thread_count(5);
    std::fesetround(FE_UPWARD);
    const Array first = fft(x);
    std::fesetround(FE_TONEAREST);
    cpu::set_thread_count(1);
    EXPECT_TRUE(identical(fft(x), first));
  }
  cpu::set_thread_count(0);
}

TEST(FftCall, NamesWhatIsWrong) {
  const Array x = poisoned(DType::kComplex64, {2, 4}, Device::cpu());
  EXPECT_THAT([&] { fft(x, {.n = 0}); },
              fails_with<ArgumentError>("fft: n must be 1 or more, but is 0"));
  EXPECT_THAT([&] { ifft(x, {.axis = 2}); },
              fails_with<ArgumentError>("ifft: x must have an axis 2, but has shape (2, 4)"));
  EXPECT_THAT([&] { fft(slice(x, 1, 0, 0)); }, fails_with<ArgumentError>("must have elements"));
  EXPECT_THAT([&] { fft(x, {.n = 8, .out = x}); },
              fails_with<ArgumentError>("out must have shape (2, 8)"));
  EXPECT_THAT([&] { fft(slice(x, 1, 0, 3), {.out = slice(x, 1, 1, 4)}); },
              fails_with<ArgumentError>("may share memory"));
  EXPECT_THAT([&] { fft(x, {.n = std::int64_t{1} << 62}); },
              fails_with<OutOfMemoryError>("larger than any memory"));
  EXPECT_EQ(fft(slice(x, 0, 0, 0)).shape(), (Shape{0, 4}));
}

}  // namespace
}  // namespace numkiln::testing
