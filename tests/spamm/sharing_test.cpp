#include "support/sharing.hpp"

#include <atomic>

#include "core/arithmetic.hpp"
#include "core/triplets.hpp"
#include "core/views.hpp"
#include "spamm/arguments.hpp"
#include "spamm/cluster/product.hpp"
#include "spamm/portions.hpp"
#include "spamm/problems.hpp"
#include "spamm/product.hpp"
#include "workloads/decay.hpp"

namespace numkiln::testing {
namespace {

using workloads::Decay;
using workloads::decaying_matrix;
using workloads::Random;

NUMKILN_IN_EACH_WAY(SharedProducts);
NUMKILN_ON_RANKS(MatricesOnRanks);

/// Its last rows have far more tiles than the others.
Array lopsided(DType dtype, const Shape& shape, Random& random) {
  Plain matrix(decaying_matrix(dtype, shape, Decay::kBanded, 6, random));
  for (std::int64_t row = shape[0] * 3 / 4; row < shape[0]; ++row) {
    for (std::int64_t column = 0; column < shape[1]; ++column)
      matrix(row, column) = random.uniform<double>(-1) / 8;
  }
  return matrix.to_array(dtype);
}

void expect_within_report(const Array& c, const SpammReport& report, const Array& a,
                          const Array& b) {
  const auto [exact, rounding] = dense_product(Plain(a), Plain(b), a.dtype());
  EXPECT_LE((Plain(c) - exact).norm(), report.error_bound + rounding);
  const Verdict verdict = judge(Plain(a), Plain(b), report.threshold);
  EXPECT_EQ(report.kept, verdict.kept);
  EXPECT_GE(report.error_bound, verdict.bound);
  EXPECT_LT(report.kept, report.products);
}

const Problem& molecule() {
  static const Problem kProblem = [] {
    Random random(1);
    return make_problem({.order = 270, .occupied = 100}, random);
  }();
  return kProblem;
}

TEST_P(SharedProducts, StayWithinTheirReport) {
  Random random(2);
  for (const DType dtype : kTileTypes) {
    limit_memory(3 * size_of(dtype) * kMiB / 2);
    const Array a = lopsided(dtype, {533, 300}, random);
    const Array b = decaying_matrix(dtype, {300, 410}, Decay::kBanded, 9, random);
    const SpammOptions options{.tolerance = 0.01, .execution = execution()};
    const auto [dense, report] = spamm(a, b, options);
    expect_within_report(dense.value_or(Array()), report, a, b);
    const auto [tiles, same] = spamm(TileMatrix(a), TileMatrix(b), options);
    ASSERT_TRUE(tiles);
    expect_within_report(tiles->to_dense(), same, a, b);
  }
}

TEST_P(SharedProducts, ALongSumGoesInParts) {
  Random random(8);
  for (const DType dtype : kTileTypes) {
    limit_memory(size_of(dtype) * kMiB);
    const Array a = decaying_matrix(dtype, {130, 4000}, Decay::kScattered, 12, random);
    const Array b = decaying_matrix(dtype, {4000, 70}, Decay::kScattered, 12, random);
    const auto [c, report] = spamm(a, b, {.tolerance = 0.01, .execution = execution()});
    expect_within_report(c.value_or(Array()), report, a, b);
  }
}

TEST_P(SharedProducts, IteratesMayFillInBeyondTheLimit) {
  constexpr std::int64_t kOrder = 2048;
  Plain chain(kOrder, kOrder);
  for (std::int64_t site = 0; site < kOrder; ++site) {
    chain(site, site) = site % 2 == 0 ? 0.01 : -0.01;
    if (site > 0) chain(site, site - 1) = chain(site - 1, site) = 1;
  }
  if (accelerator() == Device::cpu()) GTEST_SKIP() << "no limit is enforced on the CPU";
  // The first estimate is 48 MiB, and an iterate comes to 16.
  limit_memory(100 * kMiB);
  const DensityReport report = density_matrix(TileMatrix(chain.to_array(DType::kFloat32)),
                                              {kOrder / 2, 0.01, {}, execution()})
                                   .report;
  EXPECT_NEAR(report.trace, kOrder / 2.0, 0.1);
}

TEST_P(SharedProducts, SpreadNaNAndTakeEmptyMatricesAndThoseOnADevice) {
  Random random(3);
  const Array a = decaying_matrix(DType::kFloat32, {300, 300}, Decay::kBanded, 2, random);
  a.mutable_data<float>()[290 * 300] = NAN;
  const SpammOptions options{.tolerance = 1, .execution = execution()};
  const Array resident = asarray(a, accelerator());
  const Array c = spamm(resident, resident, options).c.value_or(Array());
  EXPECT_EQ(c.device(), accelerator());
  EXPECT_EQ(std::ranges::count_if(values_of(c), is_nan), 2 * 300 - 1);
  const Array zeros =
      spamm(Array::empty(DType::kFloat32, {5, 0}), Array::empty(DType::kFloat32, {0, 4}), options)
          .c.value_or(Array());
  EXPECT_EQ(values_of(zeros), std::vector<Exact>(20));
}

TEST_P(SharedProducts, ServeTheIterations) {
  limit_memory(12 * kMiB);
  const Problem& problem = molecule();
  const auto [p, report] =
      density_matrix(problem.h.to_array(DType::kFloat64), problem.s.to_array(DType::kFloat64),
                     {100, 1e-6, {}, execution()});
  EXPECT_LE((Plain(p) - problem.p).norm(), 1e-6);
}

TEST(Portions, CountKeptProductsAndHoldOnlyTheTilesThatThoseRead) {
  Random random(4);
  const Execution execution;
  const runtime::Errand host("test", execution, Device::cpu(), Device::cpu());
  const TileMatrix matrix(
      decaying_matrix(DType::kFloat32, {1024, 1024}, Decay::kBanded, 30, random));
  const tiled::Matrix& a = tiled::Access::of(matrix);
  tiled::Plan plan = survey_packed(host, a, a, {tiled::Rule::Kind::kThreshold, 1});
  allocate_product(host, a, a, plan);
  const tiled::Portions portions(host, a, a, plan);
  EXPECT_EQ(portions.products_before(portions.count()), plan.report.kept);
  const auto starts = portions.cut(0, portions.count(), 2 * kMiB);
  ASSERT_GT(starts.size(), 3);
  for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
    std::int64_t bytes = 0;
    for (const Array& array : portions.take(host, starts[at], starts[at + 1]))
      bytes += array.size() * size_of(array.dtype());
    EXPECT_LE(bytes, 2 * kMiB / tiled::kCopiesOfFactor);
  }
}

mpi::TileMatrix share(const mpi::Communicator& world, const Array& dense,
                      const TileMatrixOptions& options) {
  const Triplets all = nonzeros_of(dense);
  return {world,
          {all.shape, uneven_share(world, all.rows), uneven_share(world, all.columns),
           uneven_share(world, all.values)},
          options};
}

/// Gathers the rows of every rank.
class Whole {
 public:
  explicit Whole(const Shape& shape) : plain(shape[0], shape[1]) {}

  void take(const mpi::TileMatrix& matrix) {
    const Plain own(matrix.own().to_dense());
    const auto [first, end] = matrix.rows();
    for (std::int64_t row = 0; row < own.rows(); ++row) {
      for (std::int64_t column = 0; column < own.columns(); ++column) {
        if (first <= row && row < end) {
          plain(row, column) = own(row, column);
        } else {
          ASSERT_EQ(own(row, column), 0);
        }
      }
    }
  }

  Plain plain;
};

/// Runs `check` with the usual cost of moving a tile, and with none, so that ranks help each other
/// even with these small matrices. Returns the bytes that `check` counted, in that order.
std::pair<std::int64_t, std::int64_t> without_and_with_help(
    const std::function<std::int64_t()>& check) {
  tiled::set_products_for_one_move(0);
  const std::int64_t helped = check();
  tiled::set_products_for_one_move(tiled::kProductsForOneMove);
  return {check(), helped};
}

std::int64_t bytes_sent_by(const mpi::Communicator& world) {
  return runtime::Ranks::of(world).traffic().bytes_sent;
}

TEST_P(MatricesOnRanks, AProductStaysWithinTheReportOfTheWhole) {
  Random random(5);
  const std::array<SpammOptions, 3> rules{
      {{.tolerance = 0.01}, {.threshold = 1e-3}, {.keep = 0.2}}};
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const DType dtype = kTileTypes[at];
    const Array a = lopsided(dtype, {533, 400}, random);
    const Array b = decaying_matrix(dtype, {400, 270}, Decay::kBanded, 9, random);
    const auto [usual, helped] = without_and_with_help([&] {
      Whole c({533, 270});
      std::vector<SpammReport> reports(rank_count());
      std::atomic<std::int64_t> sent = 0;
      run([&](const mpi::Communicator& world) {
        const TileMatrixOptions placed{.execution = execution()};
        const auto [own, report] =
            mpi::spamm(share(world, a, placed), share(world, b, placed), rules.at(at));
        ASSERT_TRUE(own);
        EXPECT_EQ(own->device(), device());
        c.take(*own);
        reports[world.rank()] = report;
        sent += bytes_sent_by(world);
      });
      expect_within_report(c.plain.to_array(dtype), reports[0], a, b);
      EXPECT_EQ(reports.back().error_bound, reports[0].error_bound);
      EXPECT_LE(reports[0].error_bound, rules.at(at).tolerance.value_or(INFINITY));
      return sent.load();
    });
    EXPECT_EQ(helped > usual, rank_count() > 1);
  }
}

TEST_P(MatricesOnRanks, IdleRanksHelpOnlyWhereTheProductsPayForTheMoves) {
  if (rank_count() == 1 || rank_count() > 3) GTEST_SKIP() << "the sizes suit 2 or 3 ranks";
  for (const auto& [order, pays] : {std::pair{128, false}, std::pair{768, true}}) {
    // Rank 0 has all the entries of a and b, so another sends tiles only if it helps.
    Random random(8);
    const Array dense =
        decaying_matrix(DType::kFloat32, {order, order}, Decay::kBanded, order, random);
    const Triplets entries = nonzeros_of(dense);
    const Shape shape{std::int64_t{order} * rank_count(), std::int64_t{order} * rank_count()};
    Array c;
    std::int64_t sent = 0;
    run([&](const mpi::Communicator& world) {
      const mpi::TileMatrix a(
          world,
          {shape, uneven_share(world, entries.rows), uneven_share(world, entries.columns),
           uneven_share(world, entries.values)},
          {.execution = execution()});
      const std::int64_t before = bytes_sent_by(world);
      const auto square = mpi::spamm(a, a, {.tolerance = 0}).c;
      if (world.rank() == 1) sent = bytes_sent_by(world) - before;
      if (world.rank() == 0 && square)
        c = slice(slice(square->own().to_dense(), 0, 0, order), 1, 0, order);
    });
    EXPECT_EQ(sent > std::int64_t{order} * order, pays) << sent;
    const auto [exact, rounding] = dense_product(Plain(dense), Plain(dense), DType::kFloat32);
    EXPECT_LE((Plain(c) - exact).norm(), rounding);
  }
}

TEST_P(MatricesOnRanks, HaveTheArithmeticOfTheWhole) {
  Random random(6);
  const Array a = lopsided(DType::kFloat64, {400, 400}, random);
  const Array wide = lopsided(DType::kFloat64, {130, 600}, random);
  Whole sum(a.shape());
  Whole turned({600, 130});
  Whole truncated(a.shape());
  run([&](const mpi::Communicator& world) {
    const mpi::TileMatrix own = share(world, a, {.execution = execution()});
    EXPECT_NEAR(own.norm(), Plain(a).norm(), 1e-10);
    EXPECT_NEAR(own.trace(), Plain(a).trace(), 1e-10);
    sum.take(2 * own - own.transposed() + own);
    turned.take(share(world, wide, {.execution = execution()}).transposed());
    truncated.take(share(world, a, {0.05, execution()}));
  });
  EXPECT_LE((sum.plain - (3 * Plain(a) - Plain(a).transposed())).norm(), 1e-13);
  EXPECT_EQ((turned.plain - Plain(wide).transposed()).norm(), 0);
  EXPECT_EQ((truncated.plain - Plain(TileMatrix(a, {.tolerance = 0.05}).to_dense())).norm(), 0);
}

TEST_P(MatricesOnRanks, TheIterationsMeetTheirTolerance) {
  const Problem& problem = molecule();
  const auto [usual, helped] = without_and_with_help([&] {
    std::atomic<std::int64_t> sent = 0;
    Whole z({270, 270});
    Whole p({270, 270});
    Whole again({270, 270});
    run([&](const mpi::Communicator& world) {
      const mpi::TileMatrix h =
          share(world, problem.h.to_array(DType::kFloat64), {.execution = execution()});
      const mpi::TileMatrix s =
          share(world, problem.s.to_array(DType::kFloat64), {.execution = execution()});
      const mpi::TileMatrix root = mpi::inverse_sqrt(s, {1e-9}).z;
      z.take(root);
      const auto [density, report] = mpi::density_matrix(h, s, {100, 1e-6});
      p.take(density);
      EXPECT_NEAR(report.trace, 100, 1e-5);
      again.take(mpi::density_matrix(h, {100, 1e-6, root}).p);
      sent += bytes_sent_by(world);
    });
    EXPECT_LE((z.plain - problem.z).norm(), 1e-9);
    EXPECT_LE((p.plain - problem.p).norm(), 1e-6);
    EXPECT_EQ((p.plain - p.plain.transposed()).norm(), 0);
    EXPECT_LE((again.plain - problem.p).norm(), 1e-6);
    return sent.load();
  });
  EXPECT_EQ(helped > usual, rank_count() > 1);
}

/// The most that a rank sends for the square of a band, with as many rows on each.
std::int64_t bytes_for_square(int ranks, double tolerance) {
  Random random(7);
  const std::int64_t order = std::int64_t{384} * ranks;
  const Array band = decaying_matrix(DType::kFloat32, {order, order}, Decay::kBanded, 10, random);
  std::vector<std::int64_t> sent(ranks);
  on_ranks(ranks, [&](const mpi::Communicator& world) {
    const mpi::TileMatrix a = share(world, band, {.tolerance = 1e-9});
    const std::int64_t before = bytes_sent_by(world);
    mpi::spamm(a, a, {.threshold = tolerance});
    sent[world.rank()] = bytes_sent_by(world) - before;
  });
  return std::ranges::max(sent);
}

TEST(MatricesOnManyRanks, OnlyTheTilesOfKeptProductsTravel) {
  const std::int64_t few = bytes_for_square(4, 1e-4);
  EXPECT_LE(bytes_for_square(8, 1e-4), few + few / 10);
  EXPECT_LE(bytes_for_square(4, 10), few / 2);
}

TEST(MatricesOnManyRanks, BadInputOnOneIsTheErrorOfAll) {
  on_ranks(3, [](const mpi::Communicator& world) {
    const bool is_odd = world.rank() == 2;
    const auto entry = [&](std::int64_t order, std::int64_t row, double value) {
      const Array index = make_array(DType::kInt64, {1}, {Exact(row)});
      return mpi::TileMatrix(
          world, {{order, order}, index, index, make_array(DType::kFloat64, {1}, {value})});
    };
    EXPECT_THAT([&] { entry(300, is_odd ? 300 : 0, 1); }, fails_with<ArgumentError>("(on rank 2)"));
    EXPECT_THAT([&] { entry(300, 0, is_odd ? NAN : 1); },
                fails_with<ArgumentError>("must be finite"));
    EXPECT_THAT([&] { entry(is_odd ? 301 : 300, 0, 1); },
                fails_with<ArgumentError>("the shape must be the same"));
    const mpi::TileMatrix a = entry(300, 299, 1);
    EXPECT_EQ(a.trace(), 3);
    EXPECT_THAT([&] { mpi::spamm(a, a, {.tolerance = is_odd ? 1 : 2}); },
                fails_with<ArgumentError>("tolerance must be the same"));
    EXPECT_THAT([&] { return is_odd ? a.norm() : a.trace(); },
                fails_with<ArgumentError>("the call must be the same"));
    EXPECT_THAT([&] { mpi::inverse_sqrt(a, {1e-3}); },
                fails_with<LinAlgError>("positive definite"));
    const Execution impatient{.progress = [&](double) { return !is_odd; }};
    EXPECT_THAT([&] { mpi::density_matrix(-a, {1, 1e-3, {}, impatient}); },
                fails_with<CancelledError>("(on rank 2)"));
  });
}

}  // namespace
}  // namespace numkiln::testing
