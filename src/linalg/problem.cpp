#include "linalg/problem.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/shapes.hpp"

namespace numkiln::linalg {

Problem describe(const runtime::Part& part, const Task& task, const Roles& roles) {
  const auto find = [](const std::vector<Array>& arrays, int role) {
    return role < 0 ? nullptr : &arrays[static_cast<std::size_t>(role)];
  };
  const Array& a = part.inputs.front();
  const Array* const b = find(part.inputs, roles.b);
  const int rank = part.items.size();

  Problem problem{a.dtype(), task, {}};
  Systems& systems = problem.systems;
  const std::array<std::pair<Operand*, const Array*>, 9> operands{{
      {&systems.a, &a},
      {&systems.b, b},
      {&systems.x, find(part.outputs, roles.x)},
      {&systems.factors, find(part.outputs, roles.factors)},
      {&systems.pivots,
       task.factors ? find(part.outputs, roles.pivots) : find(part.inputs, roles.given_pivots)},
      {&systems.orders, find(part.inputs, roles.orders)},
      {&systems.sign, find(part.outputs, roles.sign)},
      {&systems.logarithm, find(part.outputs, roles.logarithm)},
      {&systems.info, find(part.outputs, roles.info)},
  }};

  Shape batch = part.items;
  std::array<Strides, operands.size()> batch_strides;
  std::size_t present = 0;
  for (const auto& [operand, array] : operands) {
    if (array != nullptr) batch_strides[present++] = leading(array->strides(), rank);
  }
  merge_axes(batch, std::span(batch_strides).first(present));

  const Strides* merged = batch_strides.data();
  for (const auto& [operand, array] : operands) {
    if (array == nullptr) continue;
    operand->data = const_cast<void*>(array->data());
    operand->row_stride = array->rank() > rank ? array->strides()[rank] : 0;
    operand->column_stride = array->rank() > rank + 1 ? array->strides()[rank + 1] : 0;
    std::ranges::copy(*merged++, operand->batch_strides);
  }
  if (task.trans != Transpose::kNone) std::swap(systems.a.row_stride, systems.a.column_stride);

  systems.count = static_cast<int>(product(batch));
  systems.rows = static_cast<int>(a.shape()[rank]);
  systems.order = static_cast<int>(a.shape()[rank + 1]);
  if (task.inverts) systems.right_hand_sides = systems.order;
  if (b != nullptr) systems.right_hand_sides = b->rank() > rank + 1 ? b->shape()[rank + 1] : 1;
  systems.batch_rank = batch.size();
  for (int axis = 0; axis < batch.size(); ++axis) {
    systems.batch_extents[axis] = static_cast<int>(batch[axis]);
  }
  systems.first_failure = static_cast<UInt64*>(part.summary.mutable_data());
  systems.least_share = task.rcond * task.rcond;
  return problem;
}

bool is_packed(const Systems& systems, const Operand& operand, Int64 rows, Int64 columns) {
  return !operand.is_pointer_array && systems.batch_rank == 1 &&
         (systems.count == 1 || operand.batch_strides[0] == rows * columns) &&
         (rows == 1 || operand.row_stride == columns) &&
         (columns == 1 || operand.column_stride == 1);
}

}  // namespace numkiln::linalg
