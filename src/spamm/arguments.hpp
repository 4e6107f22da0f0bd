#pragma once

// What the fronts share. `function` is the public function, and `name` its argument.

#include <string_view>

#include "numkiln/cluster.hpp"
#include "runtime/cost_model.hpp"
#include "spamm/front.hpp"
#include "spamm/matrix.hpp"

namespace numkiln::tiled {

struct Access {
  static const Matrix& of(const TileMatrix& matrix) { return *matrix.matrix_; }
  static TileMatrix make(Matrix matrix) {
    return TileMatrix(std::make_shared<const Matrix>(std::move(matrix)));
  }
  static mpi::TileMatrix share(const mpi::Communicator& communicator, const TileMatrix& own) {
    return {communicator, own};
  }
};

const Shape& shape_of(const AnyMatrix& matrix);
/// An array with its type and device.
const Array& values_of(const AnyMatrix& matrix);
inline bool is_dense(const AnyMatrix& matrix) { return std::holds_alternative<Array>(matrix); }
/// Those that it stores, or would.
double tiles_of(const AnyMatrix& matrix);

void require_real_matrix(std::string_view function, std::string_view name, const Shape& shape,
                         DType dtype);
void require_not_negative(std::string_view function, std::string_view name, double value);
void require_finite(std::string_view function, std::string_view name, const Matrix& matrix);

/// A matrix with a pattern on the worker, without the tiles that are zero. It must be finite.
Matrix bring_packed(std::string_view function, std::string_view name, const runtime::Errand& errand,
                    const AnyMatrix& matrix, DType dtype, double tolerance = 0);

/// A result of the worker as a TileMatrix on `home`.
TileMatrix deliver_packed(std::string_view function, const runtime::Errand& errand,
                          const Matrix& matrix, Device home, void* stream);

/// The same as the errand's next result.
Array deliver_dense(runtime::Errand& errand, const Matrix& matrix,
                    const std::optional<Array>& out = {});

/// Of so many tile products, if so many tiles travel.
runtime::Cost cost_of(double products, double tiles, DType dtype);

/// For "auto": whether those end sooner on a GPU.
bool gpu_is_faster(double products, double tiles, DType dtype);

/// The same for the iterations on a matrix of this shape.
bool gpu_iterates_faster(const Shape& shape, DType dtype);

}  // namespace numkiln::tiled
