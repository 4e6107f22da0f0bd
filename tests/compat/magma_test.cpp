// These run on the GPU if there is one, and else on the CPU.

#include <numeric>
#include <random>

#include "magma_support.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::internal::CaptureStderr;
using ::testing::internal::GetCapturedStderr;
using Matrices = std::vector<Matrix>;

/// More than a warp or a vector holds, and a multiple of neither.
constexpr int kCount = 35;
/// Orders and right-hand sides that reach each kernel.
const std::vector<std::pair<int, int>> kShapes{{1, 1}, {6, 1}, {6, 5}, {17, 2}, {40, 3}, {117, 2}};

template <class Make>
Matrices batch_of(const Make& make) {
  Matrices matrices;
  for (int index = 0; index < kCount; ++index) matrices.push_back(make(index));
  return matrices;
}

/// Each system's pivots, and one more that stays poisoned.
class Pivots {
 public:
  explicit Pivots(int steps) : values_(kCount * (steps + 1)) {
    magma_iset_pointer(pointers(), values_.data(), 1, 0, 0, steps + 1, kCount, nullptr);
  }

  [[nodiscard]] int** pointers() const { return pointers_.data(); }
  [[nodiscard]] std::vector<int> values() const { return values_.values(); }

 private:
  Resident<int> values_;
  Resident<int*> pointers_{kCount};
};

class Batched : public ::testing::TestWithParam<Type> {
 protected:
  void SetUp() override { magma_queue_create(0, &queue); }
  void TearDown() override { magma_queue_destroy(queue); }

  Matrix random(int rows, int columns) {
    Matrix matrix(rows, columns);
    std::uniform_real_distribution<float> part(-1, 1);
    for (Exact& element : matrix.elements)
      element = {part(engine), type.size > type.real_size ? part(engine) : 0};
    return matrix;
  }

  /// Well conditioned, with pivots that no rounding can change.
  Matrices general(int rows, int columns) {
    return batch_of([&](int) {
      Matrix matrix = random(rows, columns);
      std::vector<int> order(rows);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, engine);
      for (int step = 0; step < std::min(rows, columns); ++step)
        matrix(order[step], step) += 2 * rows + 2;
      return matrix;
    });
  }

  Matrices positive(int order) {
    const Matrices roots = general(order, order);
    return batch_of([&](int at) { return product(MagmaConjTrans, roots[at], roots[at]); });
  }

  void expect_close(const Matrices& actual, const Matrices& expected) const {
    const long double tolerance = type.real_size == 4 ? 4e-6 : 8e-15;
    for (std::size_t index = 0; index < expected.size(); ++index) {
      for (std::size_t at = 0; at < expected[index].elements.size(); ++at) {
        const Exact got = actual[index].elements[at];
        const Exact wanted = expected[index].elements[at];
        ASSERT_TRUE(wanted == kUntouched
                        ? got == wanted
                        : abs(got - wanted) <= tolerance * std::max(abs(wanted), 1.0L))
            << "matrix " << index << ", element " << at << ": " << got << " for " << wanted;
      }
    }
  }

  void expect_lu(const Stack& factors, const Pivots& pivots, const Matrices& a) const {
    std::vector<int> expected_pivots;
    expect_close(factors.values(), batch_of([&](int at) {
                   Matrix lu = exact_lu(a[at], expected_pivots);
                   expected_pivots.push_back(-1);
                   return lu;
                 }));
    EXPECT_EQ(pivots.values(), expected_pivots);
  }

  [[nodiscard]] Stack right_hand_sides(const Matrices& a, const Matrices& x,
                                       magma_trans_t trans = MagmaNoTrans) const {
    return {type, batch_of([&](int at) { return product(trans, a[at], x[at]); })};
  }

  /// System 1 has failed at its third step.
  void expect_one_failure(const Resident<int>& info, const Stack& b, Matrices x) const {
    std::vector<int> expected(kCount);
    expected[1] = 3;
    EXPECT_EQ(info.values(), expected);
    Matrices solved = b.values();
    for (const Exact element : solved[1].elements)
      EXPECT_TRUE(std::isnan(element.real()) || element == kUntouched);
    solved.erase(solved.begin() + 1);
    x.erase(x.begin() + 1);
    expect_close(solved, x);
  }

  const Type& type = GetParam();
  magma_queue_t queue = nullptr;
  std::mt19937 engine{1};
};

INSTANTIATE_TEST_SUITE_P(Magma, Batched, ::testing::ValuesIn(kTypes),
                         [](const auto& test) { return test.param.letter; });

TEST_P(Batched, GesvLeavesFactorsThatGetrsUsesInEachForm) {
  for (const auto& [n, nrhs] : kShapes) {
    SCOPED_TRACE(n);
    const Matrices a = general(n, n);
    const Matrices x = batch_of([&](int) { return random(n, nrhs); });
    const Stack lu(type, a);
    const Stack b = right_hand_sides(a, x);
    const Pivots pivots(n);
    const Resident<int> info(kCount);
    ASSERT_EQ(type.gesv(n, nrhs, lu.pointers(), lu.ld(), pivots.pointers(), b.pointers(), b.ld(),
                        info.data(), kCount, queue),
              0);
    EXPECT_THAT(info.values(), Each(0));
    expect_close(b.values(), x);
    for (const magma_trans_t trans : {MagmaNoTrans, MagmaTrans, MagmaConjTrans}) {
      const Stack c = right_hand_sides(a, x, trans);
      ASSERT_EQ(type.getrs(trans, n, nrhs, lu.pointers(), lu.ld(), pivots.pointers(), c.pointers(),
                           c.ld(), kCount, queue),
                0);
      expect_close(c.values(), x);
    }
    expect_lu(lu, pivots, a);
  }
}

TEST_P(Batched, GetrfFactorsSquareTallAndWideMatrices) {
  for (const auto& [m, n] : {std::pair{6, 6}, {7, 3}, {3, 7}, {1, 4}, {40, 17}, {17, 40}}) {
    SCOPED_TRACE(m);
    const Matrices a = general(m, n);
    const Stack lu(type, a);
    const Pivots pivots(std::min(m, n));
    const Resident<int> info(kCount);
    ASSERT_EQ(
        type.getrf(m, n, lu.pointers(), lu.ld(), pivots.pointers(), info.data(), kCount, queue), 0);
    EXPECT_THAT(info.values(), Each(0));
    expect_lu(lu, pivots, a);
  }
}

TEST_P(Batched, CholeskyUsesOnlyItsTriangle) {
  for (const auto& [n, nrhs] : kShapes) {
    const Matrices a = positive(n);
    const Matrices x = batch_of([&](int) { return random(n, nrhs); });
    for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) {
      SCOPED_TRACE(::testing::Message() << "order " << n << ", uplo " << uplo);
      const Matrices halves = batch_of([&](int at) { return stored_as(uplo, a[at]); });
      const Matrices factors =
          batch_of([&](int at) { return stored_as(uplo, exact_cholesky(a[at])); });
      const Stack at_once(type, halves);
      const Stack in_steps(type, halves);
      const Stack b = right_hand_sides(a, x);
      const Stack c = right_hand_sides(a, x);
      const Resident<int> info(2 * kCount);
      ASSERT_EQ(type.posv(uplo, n, nrhs, at_once.pointers(), at_once.ld(), b.pointers(), b.ld(),
                          info.data(), kCount, queue),
                0);
      ASSERT_EQ(type.potrf(uplo, n, in_steps.pointers(), in_steps.ld(), info.data() + kCount,
                           kCount, queue),
                0);
      ASSERT_EQ(type.potrs(uplo, n, nrhs, in_steps.pointers(), in_steps.ld(), c.pointers(), c.ld(),
                           kCount, queue),
                0);
      EXPECT_THAT(info.values(), Each(0));
      for (const Stack* const stack : {&at_once, &in_steps}) expect_close(stack->values(), factors);
      for (const Stack* const stack : {&b, &c}) expect_close(stack->values(), x);
    }
  }
}

TEST_P(Batched, ASystemThatFailsGetsItsInfoAndNan) {
  Matrices a = positive(6);
  for (int row = 0; row < 6; ++row) a[1](row, 2) = a[1](2, row) = 0;
  const Matrices x = batch_of([&](int) { return random(6, 1); });
  for (const bool is_positive : {false, true}) {
    const Stack factors(type, a);
    const Stack b = right_hand_sides(a, x);
    const Pivots pivots(6);
    const Resident<int> info(kCount);
    EXPECT_EQ(is_positive ? type.posv(MagmaLower, 6, 1, factors.pointers(), factors.ld(),
                                      b.pointers(), b.ld(), info.data(), kCount, queue)
                          : type.gesv(6, 1, factors.pointers(), factors.ld(), pivots.pointers(),
                                      b.pointers(), b.ld(), info.data(), kCount, queue),
              0);
    expect_one_failure(info, b, x);
  }
}

TEST_P(Batched, EmptyWorkOnlyClearsInfo) {
  const Resident<int> info(8);
  int* const at = info.data();
  const std::vector codes{type.gesv(0, 1, {}, 1, nullptr, {}, 1, at, 1, queue),
                          type.gesv(2, 0, {}, 2, nullptr, {}, 2, at + 1, 1, queue),
                          type.getrf(0, 2, {}, 1, nullptr, at + 2, 1, queue),
                          type.getrf(2, 0, {}, 2, nullptr, at + 3, 1, queue),
                          type.posv(MagmaLower, 0, 1, {}, 1, {}, 1, at + 4, 1, queue),
                          type.posv(MagmaLower, 2, 0, {}, 2, {}, 2, at + 5, 1, queue),
                          type.potrf(MagmaUpper, 0, {}, 1, at + 6, 1, queue),
                          type.gesv(2, 1, {}, 2, nullptr, {}, 2, at + 7, 0, queue),
                          type.getrs(MagmaTrans, 2, 0, {}, 2, nullptr, {}, 2, 1, queue),
                          type.potrs(MagmaLower, 0, 1, {}, 1, {}, 1, 1, queue)};
  EXPECT_THAT(codes, Each(0));
  EXPECT_THAT(info.values(), ElementsAre(0, 0, 0, 0, 0, 0, 0, -1));
}

TEST_P(Batched, EachBadArgumentHasItsCodeAndIsReported) {
  const Stack stack(type, Matrices(kCount, Matrix(2, 2, kUntouched)));
  const Pivots pivots(2);
  const Resident<int> info(1);
  int bad = 0;
  const auto size = [&](int position) { return position == bad ? -1 : 1; };
  const auto ld = [&](int position) { return position == bad ? 0 : 1; };
  const auto array = [&](int position) { return position == bad ? Pointer() : stack.pointers(); };
  const auto rows = [&](int position) { return position == bad ? nullptr : pivots.pointers(); };
  const auto status = [&](int position) { return position == bad ? nullptr : info.data(); };
  const auto uplo = [&] { return bad == 1 ? MagmaFull : MagmaLower; };
  const auto trans = [&] { return bad == 1 ? magma_trans_t{} : MagmaTrans; };
  const auto expect_codes = [&](const std::string& name, const std::vector<int>& numbers,
                                const std::function<int()>& call) {
    for (bad = 1; bad <= std::ssize(numbers); ++bad) {
      const int number = numbers[bad - 1];
      CaptureStderr();
      EXPECT_EQ(call(), -number) << name;
      EXPECT_THAT(GetCapturedStderr(),
                  HasSubstr(type.letter + name + "_batched: argument " + std::to_string(number)));
    }
  };
  expect_codes("gesv", {1, 2, 3, 4, 5, 6, 6, 8, 9}, [&] {
    return type.gesv(size(1), size(2), array(3), ld(4), rows(5), array(6), ld(7), status(8),
                     size(9), queue);
  });
  expect_codes("getrf", {1, 2, 3, 4, 5, 6, 7}, [&] {
    return type.getrf(size(1), size(2), array(3), ld(4), rows(5), status(6), size(7), queue);
  });
  expect_codes("getrs", {1, 2, 3, 4, 5, 6, 7, 8, 9}, [&] {
    return type.getrs(trans(), size(2), size(3), array(4), ld(5), rows(6), array(7), ld(8), size(9),
                      queue);
  });
  expect_codes("posv", {1, 2, 3, 4, 5, 6, 7, 8, 9}, [&] {
    return type.posv(uplo(), size(2), size(3), array(4), ld(5), array(6), ld(7), status(8), size(9),
                     queue);
  });
  expect_codes("potrf", {1, 2, 3, 4, 5, 6}, [&] {
    return type.potrf(uplo(), size(2), array(3), ld(4), status(5), size(6), queue);
  });
  expect_codes("potrs", {1, 2, 3, 4, 5, 6, 7, 8}, [&] {
    return type.potrs(uplo(), size(2), size(3), array(4), ld(5), array(6), ld(7), size(8), queue);
  });
  EXPECT_THAT(info.values(), Each(-1));
  EXPECT_THAT(pivots.values(), Each(-1));
  EXPECT_THAT(stack.values().front().elements, Each(kUntouched));
}

}  // namespace
}  // namespace numkiln::testing
