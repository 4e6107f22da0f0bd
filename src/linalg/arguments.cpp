#include "linalg/arguments.hpp"

#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"

namespace numkiln::linalg {

Arguments::Arguments(std::string_view function, std::string_view name, const Array& matrices)
    : function_(function), dtype_(matrices.dtype()) {
  const Shape& shape = matrices.shape();
  const int rank = matrices.rank();
  if (rank < 2 || shape[rank - 1] != shape[rank - 2]) {
    throw ArgumentError(concat(function, ": ", name,
                               " must be square in its last two axes, but has shape ", shape));
  }
  order_ = shape[rank - 1];
  entries_.reserve(3);
  add({name, &matrices, 2, false});
}

void Arguments::add_pivots(const Array& pivots) {
  if (!is_integer(pivots.dtype())) {
    throw DTypeError(concat(function_, ": pivots must be integers, but are ", pivots.dtype()));
  }
  if (pivots.rank() < 1 || pivots.shape()[pivots.rank() - 1] != order_) {
    throw ArgumentError(concat(function_, ": pivots must have shape (..., ", order_,
                               "), but has shape ", pivots.shape()));
  }
  add({"pivots", &pivots, 1, true});
}

void Arguments::add_right_hand_sides(const Array& b, bool vector) {
  is_vector_ = vector || b.rank() == 1;
  const int item_rank = is_vector_ ? 1 : 2;
  if (b.rank() < item_rank || b.shape()[b.rank() - item_rank] != order_) {
    const bool looks_like_vectors = b.rank() > 1 && b.shape()[b.rank() - 1] == order_;
    throw ArgumentError(concat(function_, ": b must have shape (..., ", order_,
                               is_vector_ ? ")" : ", k)", " to match ", entries_[0].name, " ",
                               entries_[0].array->shape(), ", but has shape ", b.shape(),
                               looks_like_vectors ? "; for a batch of vectors, set vector" : ""));
  }
  right_hand_sides_ = is_vector_ ? 1 : b.shape()[b.rank() - 1];
  add({"b", &b, item_rank, false});
}

void Arguments::add(const Entry& entry) {
  const Array& array = *entry.array;
  if (array.dtype() == DType::kFloat16) {
    throw DTypeError(concat(function_, ": ", entry.name,
                            " must be in single or double precision, but is float16"));
  }
  if (!entry.is_indices) dtype_ = promote(dtype_, as_inexact(array.dtype()));
  const Shape own_batch = leading(array.shape(), array.rank() - entry.item_rank);
  const auto common = broadcast(batch_, own_batch);
  if (!common) {
    throw ArgumentError(concat(function_, ": the batch axes must broadcast, but ", entry.name,
                               " has ", own_batch, " against ", batch_));
  }
  batch_ = *common;
  entries_.push_back(entry);
}

Shape Arguments::solution_shape() const {
  return join(batch_, is_vector_ ? Shape{order_} : Shape{order_, right_hand_sides_});
}

std::vector<runtime::Input> Arguments::inputs() const {
  std::vector<runtime::Input> inputs;
  inputs.reserve(entries_.size());
  for (const auto& [name, array, item_rank, is_indices] : entries_) {
    const Shape shape = join(batch_, trailing(array->shape(), array->rank() - item_rank));
    if (!checked_bytes(dtype_, shape)) {
      throw OutOfMemoryError(
          concat(function_, ": the batch ", batch_, " is larger than any memory"));
    }
    inputs.push_back({name, broadcast_to(*array, shape), is_indices ? DType::kInt32 : dtype_});
  }
  return inputs;
}

}  // namespace numkiln::linalg
