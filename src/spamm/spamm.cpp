#include "numkiln/spamm.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "runtime/placement.hpp"
#include "runtime/results.hpp"
#include "spamm/arguments.hpp"
#include "spamm/cluster/product.hpp"
#include "spamm/conversions.hpp"
#include "spamm/portions.hpp"
#include "spamm/product.hpp"

namespace numkiln {
namespace tiled {
namespace {

constexpr std::string_view kName = "spamm";

Rule rule_of(const SpammOptions& options) {
  const int given =
      (options.tolerance ? 1 : 0) + (options.threshold ? 1 : 0) + (options.keep ? 1 : 0);
  if (given != 1) {
    throw ArgumentError(concat(kName,
                               ": exactly one of tolerance, threshold and keep must be given, but ",
                               given, " are"));
  }
  if (options.tolerance) {
    require_not_negative(kName, "tolerance", *options.tolerance);
    return {Rule::Kind::kTolerance, *options.tolerance};
  }
  if (options.threshold) {
    require_not_negative(kName, "threshold", *options.threshold);
    return {Rule::Kind::kThreshold, *options.threshold};
  }
  const double keep = options.keep.value_or(0);
  if (std::isnan(keep) || keep < 0 || keep > 1) {
    throw ArgumentError(concat(kName, ": keep must be a share from 0 to 1, but is ", keep));
  }
  return {Rule::Kind::kKeep, keep};
}

void check_operands(const AnyMatrix& a, const AnyMatrix& b, const SpammOptions& options) {
  require_real_matrix(kName, "a", shape_of(a), values_of(a).dtype());
  require_real_matrix(kName, "b", shape_of(b), values_of(b).dtype());
  if (shape_of(a)[1] != shape_of(b)[0]) {
    throw ArgumentError(concat(kName, ": a must have as many columns as b has rows, but they have ",
                               "shapes ", shape_of(a), " and ", shape_of(b)));
  }
  runtime::require_one_device(kName, "a", values_of(a), "b", values_of(b));
  if (!options.out) return;
  if (options.dry_run || !(is_dense(a) || is_dense(b))) {
    throw ArgumentError(
        concat(kName, ": out takes a dense result, but ",
               options.dry_run ? "a dry run has none" : "this one is a TileMatrix"));
  }
  runtime::require_apart(kName, *options.out, "a", values_of(a));
  runtime::require_apart(kName, *options.out, "b", values_of(b));
}

/// A matrix on its way to the worker.
class Arrival {
 public:
  Arrival(const runtime::Errand& errand, const AnyMatrix& matrix, DType dtype, bool for_product) {
    if (const auto* const dense = std::get_if<Array>(&matrix)) {
      measurement_ = measure_dense(errand, errand.bring_strided(*dense, dtype), for_product);
    } else {
      matrix_ = bring(errand, Access::of(std::get<TileMatrix>(matrix)), dtype);
    }
  }

  Matrix finish(const runtime::Errand& errand) {
    return measurement_ ? measurement_->finish(errand) : matrix_;
  }

 private:
  std::optional<Measurement> measurement_;
  Matrix matrix_;
};

/// NaN times an absent tile is NaN, so beside a matrix that is not finite every tile counts.
Matrix whole_beside(const runtime::Errand& errand, const Matrix& matrix, const Matrix& partner) {
  if (!matrix.pattern || partner.traits.is_finite) return matrix;
  const Array dense = errand.worker().allocate(matrix.dtype(), matrix.shape);
  write_dense(errand, matrix, dense);
  return measure_dense(errand, dense, true).finish(errand);
}

struct Planned {
  Matrix a;
  Matrix b;
  Plan plan;
};

Planned make_plan(const runtime::Errand& errand, const AnyMatrix& a, const AnyMatrix& b,
                  DType dtype, const Rule& rule, bool dry_run) {
  Arrival left(errand, a, dtype, !dry_run);
  const bool is_square = is_dense(a) && is_dense(b) &&
                         values_of(a).dtype() == values_of(b).dtype() &&
                         shape_of(a) == shape_of(b) && is_same_view(values_of(a), values_of(b));
  std::optional<Arrival> right;
  if (!is_square) right.emplace(errand, b, dtype, !dry_run);
  // The host lists the outputs while a GPU measures.
  std::optional<Records<Output>> all;
  if (is_dense(a) || is_dense(b)) {
    all.emplace(errand, all_outputs(Region::all_of(shape_of(a)[0], shape_of(b)[1])).outputs);
  }
  Matrix first = left.finish(errand);
  Matrix second = right ? right->finish(errand) : first;
  if (!all) return {first, second, survey_packed(errand, first, second, rule)};
  first = whole_beside(errand, first, second);
  second = whole_beside(errand, second, first);
  return {first, second,
          survey_outputs(errand, first.index(), second.index(), *all, 0, rule,
                         extent_of(first, second))};
}

/// For "auto". Unless even a dense product is too small for a GPU, the CPU plans it first.
bool prefers_gpu(const AnyMatrix& a, const AnyMatrix& b, DType dtype, const Rule& rule) {
  const Extent extent{tiles_along(shape_of(a)[0]), tiles_along(shape_of(a)[1]),
                      tiles_along(shape_of(b)[1]), 0};
  if (!gpu_is_faster(static_cast<double>(extent.products()), 0, dtype)) return false;
  const Execution silent;
  const Planned planned =
      make_plan({kName, silent, Device::cpu(), Device::cpu()}, a, b, dtype, rule, true);
  const Int64 tiles = planned.a.traits.tiles + planned.b.traits.tiles +
                      planned.plan.outputs.count() * kTilesInBlock;
  return gpu_is_faster(static_cast<double>(planned.plan.report.kept), static_cast<double>(tiles),
                       dtype);
}

/// What a GPU would hold for the whole product, at most.
double bytes_needed(const AnyMatrix& a, const AnyMatrix& b, DType dtype, const Rule& rule) {
  const auto bytes_with = [&](double product_tiles) {
    return cost_of(0, kCopiesOfFactor * (tiles_of(a) + tiles_of(b)) + product_tiles, dtype)
        .bytes_per_item;
  };
  if (is_dense(a) || is_dense(b))
    return bytes_with(
        static_cast<double>(tiles_along(shape_of(a)[0]) * tiles_along(shape_of(b)[1])));
  const Matrix& left = Access::of(std::get<TileMatrix>(a));
  const Matrix& right = Access::of(std::get<TileMatrix>(b));
  const Candidates reached = reachable_outputs(*left.pattern, *right.pattern,
                                               Region::all_of(left.shape[0], right.shape[1]),
                                               cutoff_for(rule, extent_of(left, right)));
  // The product may be compacted.
  return bytes_with(2 * kTilesInBlock * static_cast<double>(reached.outputs.size()));
}

SpammResult<AnyMatrix> multiply_across(const runtime::Errand& errand, const Ranks& ranks,
                                       const AnyMatrix& a, const AnyMatrix& b, DType dtype,
                                       const SpammOptions& options) {
  const Matrix right = bring_packed(kName, "b", errand, b, dtype);
  SharedProduct product(errand, ranks, bring_packed(kName, "a", errand, a, dtype), right,
                        rule_of(options));
  if (options.dry_run) {
    errand.report(1);
    return {std::nullopt, product.report()};
  }
  const Matrix c = with_norms(errand, product.compute(Progress::kReported));
  return {deliver_packed(kName, errand, c, values_of(a).device(), options.execution.stream),
          product.report()};
}

template <class Form>
SpammResult<Form> as(SpammResult<AnyMatrix> result) {
  if (!result.c) return {std::nullopt, result.report};
  return {std::get<Form>(*std::move(result.c)), result.report};
}

}  // namespace

SpammResult<AnyMatrix> multiply(const AnyMatrix& a, const AnyMatrix& b, const SpammOptions& options,
                                const Ranks& ranks) {
  const Rule rule = rule_of(options);
  check_operands(a, b, options);
  const DType dtype = as_inexact(promote(values_of(a).dtype(), values_of(b).dtype()));
  const Device home = values_of(a).device();
  const runtime::Workers workers = runtime::choose_workers(
      kName, options.execution.device, home,
      [&] { return !options.dry_run && prefers_gpu(a, b, dtype, rule); },
      [&] { return ranks.is_alone() ? bytes_needed(a, b, dtype, rule) : 0; });
  runtime::Errand errand(kName, options.execution, home, workers.device);
  if (!ranks.is_alone()) return multiply_across(errand, ranks, a, b, dtype, options);
  const std::optional<runtime::Crew> crew = workers.hire(kName, options.execution);
  auto [left, right, plan] = make_plan(errand, a, b, dtype, rule, options.dry_run);
  if (options.dry_run) {
    errand.report(1);
    return {std::nullopt, plan.report};
  }
  if (!is_dense(a) && !is_dense(b)) {
    const Matrix c = multiply_packed(errand, left, right, plan, Progress::kReported, crew);
    return {deliver_packed(kName, errand, with_norms(errand, c), home, options.execution.stream),
            plan.report};
  }
  list_steps(errand, left.index(), right.index(), plan);
  const Array& c = errand.add_result(dtype, {left.shape[0], right.shape[1]}, options.out);
  execute(errand, plan, left, right, tiles_in(c, c.shape()), Progress::kReported, crew);
  return {errand.finish()[0], plan.report};
}

}  // namespace tiled

SpammResult<Array> spamm(const Array& a, const Array& b, const SpammOptions& options) {
  return tiled::as<Array>(tiled::multiply(a, b, options));
}

SpammResult<Array> spamm(const TileMatrix& a, const Array& b, const SpammOptions& options) {
  return tiled::as<Array>(tiled::multiply(a, b, options));
}

SpammResult<Array> spamm(const Array& a, const TileMatrix& b, const SpammOptions& options) {
  return tiled::as<Array>(tiled::multiply(a, b, options));
}

SpammResult<TileMatrix> spamm(const TileMatrix& a, const TileMatrix& b,
                              const SpammOptions& options) {
  return tiled::as<TileMatrix>(tiled::multiply(a, b, options));
}

}  // namespace numkiln
