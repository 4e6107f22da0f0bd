#include "spamm/matrix.hpp"

#include <bit>

#include "core/arithmetic.hpp"
#include "core/views.hpp"

namespace numkiln::tiled {

Tiles tiles_in(const Array& values, const Shape& shape) {
  void* const data = const_cast<void*>(values.data());
  if (values.rank() != 2) return {data, shape[0], shape[1], 0, 0, true};
  return {data, values.shape()[0], values.shape()[1], values.strides()[0], values.strides()[1],
          false};
}

Index Matrix::index() const {
  return {blocks.data(), norms.data(), starts.data(), blocks_along(shape[1])};
}

Operand Matrix::operand() const { return {index(), tiles_in(values, shape)}; }

Measurement::Measurement(const runtime::Errand& errand, Matrix matrix, Combination combination)
    : matrix_(std::move(matrix)) {
  runtime::Context& worker = errand.worker();
  const auto extremes = Records<Extremes>::zeros(worker, 1);
  if (combination.target.data == nullptr)
    combination.target = {nullptr, matrix_.shape[0], matrix_.shape[1], 0, 0, true};
  combination.is_whole = matrix_.pattern == nullptr;
  combination.block_count = matrix_.blocks.count();
  combination.blocks = matrix_.blocks.data();
  combination.norms = matrix_.norms.data();
  combination.extremes = extremes.data();
  if (combination.block_count > 0) {
    errand.run([&](auto& context) { combine(context, matrix_.dtype(), combination); });
  }
  extremes_ = extremes.fetch(worker);
  if (matrix_.pattern) fetched_blocks_ = matrix_.blocks.fetch(worker);
}

Matrix Measurement::finish(const runtime::Errand& errand) {
  errand.worker().wait();
  matrix_.traits.largest = std::bit_cast<double>(extremes_.data()->largest_bits);
  matrix_.traits.is_finite = extremes_.data()->has_other_norms == 0;
  if (matrix_.pattern) {
    const std::span<const Block> blocks = fetched_blocks_.span();
    matrix_.pattern = std::make_shared<Pattern>(Pattern{
        {blocks.begin(), blocks.end()}, matrix_.pattern->starts, matrix_.pattern->stored_tiles});
  }
  return std::move(matrix_);
}

Measurement measure_dense(const runtime::Errand& errand, const Array& dense, bool for_product) {
  runtime::Context& worker = errand.worker();
  const Shape& shape = dense.shape();
  const Traits traits{Int64{blocks_along(shape[0])} * blocks_along(shape[1]),
                      tiles_along(shape[0]) * tiles_along(shape[1])};
  Matrix matrix{
      shape,   dense, {worker, traits.blocks}, {worker, traits.blocks * kTilesInBlock}, {},
      nullptr, traits};
  Combination copy = Combination::copy_of({{}, tiles_in(dense, shape)});
  if (for_product && !errand.run([&](auto& context) { return reads_in_place(context, dense); })) {
    // Rows that start at a multiple of 128 bytes take the fewest requests.
    const Array padded = worker.allocate(
        dense.dtype(), {round_up(shape[0], kTile), round_up(shape[1], std::int64_t{2} * kTile)});
    matrix.values = slice(padded, 1, 0, round_up(shape[1], kTile));
    copy.target = tiles_in(matrix.values, shape);
  }
  return {errand, std::move(matrix), copy};
}

Matrix index_only(const runtime::Errand& errand, DType dtype, const Shape& shape, Pattern pattern) {
  runtime::Context& worker = errand.worker();
  const Traits traits{std::ssize(pattern.blocks), pattern.stored_tiles};
  // The braces fix the order, so the pattern is moved last.
  return {shape,
          worker.allocate(dtype, {0, kTile, kTile}),
          {errand, pattern.blocks},
          {worker, traits.blocks * kTilesInBlock},
          {errand, pattern.starts},
          std::make_shared<Pattern>(std::move(pattern)),
          traits};
}

Matrix allocate_matrix(const runtime::Errand& errand, DType dtype, const Shape& shape,
                       Pattern pattern) {
  Matrix matrix = index_only(errand, dtype, shape, std::move(pattern));
  matrix.values = errand.worker().allocate(dtype, {matrix.traits.tiles, kTile, kTile});
  return matrix;
}

Matrix with_norms(const runtime::Errand& errand, const Matrix& matrix) {
  return Measurement(errand, matrix, Combination::copy_of(matrix.operand())).finish(errand);
}

void store_unmeasured(const runtime::Errand& errand, DType dtype, Combination combination,
                      const Records<Block>& blocks) {
  combination.block_count = blocks.count();
  combination.blocks = blocks.data();
  errand.run([&](auto& context) { combine(context, dtype, combination); });
}

Matrix bring(const runtime::Errand& errand, const Matrix& matrix, DType dtype) {
  runtime::Context& worker = errand.worker();
  Matrix brought = matrix;
  brought.values = errand.bring(matrix.values, dtype);
  if (matrix.device() == worker.device()) {
    matrix.blocks.adopt(worker);
    matrix.norms.adopt(worker);
    matrix.starts.adopt(worker);
    return brought;
  }
  const std::vector<double> norms =
      matrix.norms.read(*runtime::open_context(matrix.device(), nullptr));
  brought.blocks = {errand, matrix.pattern->blocks};
  brought.norms = {errand, norms};
  brought.starts = {errand, matrix.pattern->starts};
  worker.wait();
  return brought;
}

}  // namespace numkiln::tiled
