#include "numkiln/tile_matrix.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "core/triplets.hpp"
#include "runtime/placement.hpp"
#include "spamm/arguments.hpp"
#include "spamm/arithmetic.hpp"
#include "spamm/cluster/exchange.hpp"
#include "spamm/conversions.hpp"

namespace numkiln {
namespace tiled {
namespace {

constexpr std::string_view kName = "TileMatrix";
const Execution kAtHome{};

/// `make` gives the matrix on the worker of an errand, in a type.
template <class Make>
TileMatrix construct(const Shape& shape, const Array& values, const TileMatrixOptions& options,
                     const Make& make) {
  require_real_matrix(kName, "the matrix", shape, values.dtype());
  require_not_negative(kName, "tolerance", options.tolerance);
  const DType dtype = as_inexact(values.dtype());
  const Device device = runtime::choose_device(kName, options.execution.device, values.device(),
                                               [&] { return gpu_iterates_faster(shape, dtype); });
  const runtime::Errand errand(kName, options.execution, values.device(), device);
  TileMatrix matrix = deliver_packed(kName, errand, make(errand, dtype), errand.worker().device(),
                                     options.execution.stream);
  errand.report(1);
  return matrix;
}

TileMatrix from_matrix(const AnyMatrix& matrix, const TileMatrixOptions& options) {
  return construct(shape_of(matrix), values_of(matrix), options,
                   [&](const runtime::Errand& errand, DType dtype) {
                     return bring_packed(kName, "the matrix", errand, matrix, dtype,
                                         options.tolerance);
                   });
}

/// Calls `work` with an errand on the matrix's own device, and the matrix on that.
template <class Work>
auto at_home(const TileMatrix& matrix, const Work& work) {
  const runtime::Errand errand(kName, kAtHome, matrix.device(), matrix.device());
  return work(errand, bring(errand, Access::of(matrix), matrix.dtype()));
}

TileMatrix map(const TileMatrix& matrix, double factor, Reading reading,
               const Ranks& ranks = Ranks::alone()) {
  return at_home(matrix, [&](const runtime::Errand& errand, const Matrix& own) {
    return deliver_packed(kName, errand, sum(errand, {{own, factor, reading}}, 0, ranks),
                          own.device(), nullptr);
  });
}

TileMatrix add(const TileMatrix& left, double sign, const TileMatrix& right) {
  if (left.shape() != right.shape()) {
    throw ArgumentError(concat(kName, ": the terms of a sum must have one shape, but have ",
                               left.shape(), " and ", right.shape()));
  }
  runtime::require_one_device(kName, "one", Access::of(left).values, "the other",
                              Access::of(right).values);
  const DType dtype = promote(left.dtype(), right.dtype());
  const runtime::Errand errand(kName, kAtHome, left.device(), left.device());
  const Matrix total = sum(errand, {{bring(errand, Access::of(left), dtype)},
                                    {bring(errand, Access::of(right), dtype), sign}});
  return deliver_packed(kName, errand, total, left.device(), nullptr);
}

}  // namespace

TileMatrix from_entries(const Triplets& given, const TileMatrixOptions& options,
                        const Ranks& ranks) {
  Triplets entries = checked(kName, given);
  if (!ranks.is_alone()) {
    require_real_matrix(kName, "the matrix", entries.shape, entries.values.dtype());
    ranks.require_same(
        kName, {{"the shape", concat(entries.shape)}, {"tolerance", concat(options.tolerance)}});
    const DType dtype = ranks.common_type(entries.values.dtype(), entries.values.size() == 0);
    entries = own_entries({kName, kAtHome, Device::cpu(), Device::cpu()}, entries,
                          as_inexact(dtype), ranks);
  }
  return construct(entries.shape, entries.values, options,
                   [&](const runtime::Errand& errand, DType dtype) {
                     const Matrix matrix = from_triplets(errand, entries, dtype);
                     require_finite(kName, "the matrix", matrix);
                     return truncate(errand, matrix, options.tolerance, ranks).matrix;
                   });
}

double trace_of(const TileMatrix& matrix, const Ranks& ranks) {
  if (matrix.shape()[0] != matrix.shape()[1]) {
    throw ArgumentError(concat("trace: the matrix must be square, but has shape ", matrix.shape()));
  }
  return at_home(matrix, [&](const runtime::Errand& errand, const Matrix& own) {
    return trace(errand, own, ranks);
  });
}

TileMatrix transpose_of(const TileMatrix& matrix, const Ranks& ranks) {
  return map(matrix, 1, Reading::kTransposed, ranks);
}

Triplets tile_norms(const AnyMatrix& matrix) {
  const Array& values = values_of(matrix);
  const runtime::Errand errand(kName, kAtHome, values.device(), values.device());
  const DType dtype = as_inexact(values.dtype());
  return tile_norms(
      errand, is_dense(matrix)
                  ? measure_dense(errand, errand.bring_strided(values, dtype), false).finish(errand)
                  : bring(errand, Access::of(std::get<TileMatrix>(matrix)), dtype));
}

}  // namespace tiled

TileMatrix::TileMatrix(const Array& dense, const TileMatrixOptions& options)
    : TileMatrix(tiled::from_matrix(dense, options)) {}

TileMatrix::TileMatrix(const Triplets& entries, const TileMatrixOptions& options)
    : TileMatrix(tiled::from_entries(entries, options)) {}

TileMatrix::TileMatrix(const TileMatrix& other, const TileMatrixOptions& options)
    : TileMatrix(tiled::from_matrix(other, options)) {}

const Shape& TileMatrix::shape() const { return matrix_->shape; }
DType TileMatrix::dtype() const { return matrix_->dtype(); }
Device TileMatrix::device() const { return matrix_->device(); }
std::int64_t TileMatrix::tile_count() const { return count_present(matrix_->pattern->blocks); }
Array TileMatrix::norms() const { return tiled::tile_norms(*this).to_dense(); }
double TileMatrix::norm() const { return matrix_->pattern->norm(); }

double TileMatrix::trace() const { return tiled::trace_of(*this); }

TileMatrix TileMatrix::transposed() const { return tiled::transpose_of(*this); }

Array TileMatrix::to_dense(const ToDenseOptions& options) const {
  const Execution& execution = options.execution;
  runtime::Errand errand("to_dense", execution,
                         runtime::one_device("to_dense", execution.device, device()), device());
  Array dense = tiled::deliver_dense(errand, tiled::bring(errand, *matrix_, dtype()), options.out);
  errand.report(1);
  return dense;
}

Triplets TileMatrix::to_triplets() const {
  const runtime::Errand host(tiled::kName, tiled::kAtHome, Device::cpu(), Device::cpu());
  return tiled::nonzero_entries(tiled::bring(host, *matrix_, dtype()));
}

TileMatrix operator+(const TileMatrix& left, const TileMatrix& right) {
  return tiled::add(left, 1, right);
}

TileMatrix operator-(const TileMatrix& left, const TileMatrix& right) {
  return tiled::add(left, -1, right);
}

TileMatrix operator*(double factor, const TileMatrix& matrix) {
  if (!std::isfinite(factor)) {
    throw ArgumentError(concat(tiled::kName, ": a factor must be finite, but is ", factor));
  }
  return tiled::map(matrix, factor, tiled::Reading::kPlain);
}

}  // namespace numkiln
