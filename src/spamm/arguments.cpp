#include "spamm/arguments.hpp"

#include <limits>

#include "core/dtypes.hpp"
#include "runtime/cpu/processor.hpp"
#include "spamm/arithmetic.hpp"
#include "spamm/conversions.hpp"

namespace numkiln::tiled {

const Shape& shape_of(const AnyMatrix& matrix) {
  return std::visit([](const auto& form) -> const Shape& { return form.shape(); }, matrix);
}

const Array& values_of(const AnyMatrix& matrix) {
  const auto* const dense = std::get_if<Array>(&matrix);
  return dense != nullptr ? *dense : Access::of(std::get<TileMatrix>(matrix)).values;
}

double tiles_of(const AnyMatrix& matrix) {
  const Shape& shape = shape_of(matrix);
  return static_cast<double>(is_dense(matrix) ? tiles_along(shape[0]) * tiles_along(shape[1])
                                              : values_of(matrix).shape()[0]);
}

void require_real_matrix(std::string_view function, std::string_view name, const Shape& shape,
                         DType dtype) {
  constexpr std::int64_t kMostExtent = std::numeric_limits<int>::max() - kBlock;
  if (is_complex(dtype)) {
    throw DTypeError(concat(function, ": ", name, " must be real, but holds ", dtype));
  }
  if (shape.size() != 2) {
    throw ArgumentError(concat(function, ": ", name, " must be a matrix, but has shape ", shape));
  }
  if (std::max(shape[0], shape[1]) > kMostExtent) {
    throw ArgumentError(concat(function, ": ", name, " must have at most ", kMostExtent,
                               " rows and columns, but has shape ", shape));
  }
}

void require_not_negative(std::string_view function, std::string_view name, double value) {
  if (value >= 0) return;
  throw ArgumentError(concat(function, ": ", name, " must be 0 or more, but is ", value));
}

void require_finite(std::string_view function, std::string_view name, const Matrix& matrix) {
  if (matrix.traits.is_finite) return;
  throw ArgumentError(concat(function, ": ", name, " must be finite in ", matrix.dtype(),
                             ", but holds NaN or infinity, or a tile whose norm overflows"));
}

Matrix bring_packed(std::string_view function, std::string_view name, const runtime::Errand& errand,
                    const AnyMatrix& matrix, DType dtype, double tolerance) {
  if (const auto* const tiles = std::get_if<TileMatrix>(&matrix)) {
    return truncate(errand, bring(errand, Access::of(*tiles), dtype), tolerance).matrix;
  }
  const Matrix whole =
      measure_dense(errand, errand.bring_strided(std::get<Array>(matrix), dtype), false)
          .finish(errand);
  require_finite(function, name, whole);
  return pack(errand, whole, tolerance);
}

TileMatrix deliver_packed(std::string_view function, const runtime::Errand& errand,
                          const Matrix& matrix, Device home, void* stream) {
  require_finite(function, "the result", matrix);
  const Matrix compacted = compact(errand, matrix);
  errand.worker().wait();
  if (compacted.device() == home) return Access::make(compacted);
  const Execution execution{.stream = stream};
  return Access::make(bring({function, execution, home, home}, compacted, compacted.dtype()));
}

Array deliver_dense(runtime::Errand& errand, const Matrix& matrix,
                    const std::optional<Array>& out) {
  write_dense(errand, matrix, errand.add_result(matrix.dtype(), matrix.shape, out));
  return errand.finish()[0];
}

runtime::Cost cost_of(double products, double tiles, DType dtype) {
  const double flops = products * 2 * kTile * kTileSize;
  const double bytes = tiles * kTileSize * static_cast<double>(size_of(dtype));
  return {1, flops, bytes};
}

bool gpu_is_faster(double products, double tiles, DType dtype) {
  return runtime::gpu_is_faster(cost_of(products, tiles, dtype), cpu::core_count());
}

bool gpu_iterates_faster(const Shape& shape, DType dtype) {
  // Round figures for a molecule in three dimensions.
  constexpr double kProducts = 40;
  constexpr double kMostTilesInRow = 64;
  const auto rows = static_cast<double>(tiles_along(shape[0]));
  const double in_row = std::min(static_cast<double>(tiles_along(shape[1])), kMostTilesInRow);
  return gpu_is_faster(kProducts * rows * in_row * in_row, 3 * rows * in_row, dtype);
}

}  // namespace numkiln::tiled
