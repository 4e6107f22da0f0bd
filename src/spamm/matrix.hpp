#pragma once

// A matrix as tiles with norms, on the worker of an errand, and the ways to make one.

#include <initializer_list>
#include <memory>
#include <optional>

#include "spamm/backends.hpp"
#include "spamm/pattern.hpp"
#include "spamm/records.hpp"

namespace numkiln::tiled {

/// It is whole, with every tile present, or has a pattern. Copies share their data.
struct Matrix {
  Shape shape;
  /// The dense matrix, perhaps padded with zeros, or else its tiles (count, 32, 32).
  Array values;
  Records<Block> blocks;
  Records<double> norms;
  /// Empty if it is whole.
  Records<Int64> starts;
  /// The blocks and starts, for the host. Null if it is whole.
  std::shared_ptr<const Pattern> pattern;
  Traits traits;

  [[nodiscard]] DType dtype() const { return values.dtype(); }
  [[nodiscard]] Device device() const { return values.device(); }
  [[nodiscard]] Index index() const;
  [[nodiscard]] Operand operand() const;
};

/// The addresses of the tiles in `values`, which is dense or packed.
Tiles tiles_in(const Array& values, const Shape& shape);

/// A matrix whose norms are on their way.
class Measurement {
 public:
  /// Queues `combination`, whose target is `matrix`, and completes it with what is measured.
  Measurement(const runtime::Errand& errand, Matrix matrix, Combination combination);

  /// Waits.
  Matrix finish(const runtime::Errand& errand);

 private:
  Matrix matrix_;
  Records<Extremes> extremes_;
  Records<Block> fetched_blocks_;
};

/// A dense matrix on the worker, as a whole one. With `for_product`, it is copied and padded to
/// whole tiles if a product could not read it where it lies.
Measurement measure_dense(const runtime::Errand& errand, const Array& dense, bool for_product);

/// Room for the tiles of a pattern, and its index. The values and norms are unset.
Matrix allocate_matrix(const runtime::Errand& errand, DType dtype, const Shape& shape,
                       Pattern pattern);

/// The same without the room.
Matrix index_only(const runtime::Errand& errand, DType dtype, const Shape& shape, Pattern pattern);

/// Finds the norms of a matrix from `allocate_matrix` whose tiles have been written.
Matrix with_norms(const runtime::Errand& errand, const Matrix& matrix);

/// Only queues `combination`, for the tiles that `blocks` stores in its target.
void store_unmeasured(const runtime::Errand& errand, DType dtype, Combination combination,
                      const Records<Block>& blocks);

/// A matrix with a pattern, from any device, on the worker and as `dtype`, which is no narrower.
Matrix bring(const runtime::Errand& errand, const Matrix& matrix, DType dtype);

}  // namespace numkiln::tiled
