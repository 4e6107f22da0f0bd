// One pass where a row or its convolution fits a block, and else cuFFT between two moves.

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/parts.hpp"
#include "signal/cuda/kernels.hpp"
#include "signal/factors.hpp"
#include "signal/transforms.hpp"

namespace numkiln::signal {
namespace {

/// Bounds the scratch, ours and cuFFT's.
constexpr std::int64_t kBytesInTurn = 256 * kMiB;

RowArguments arguments_of(const Transforms& work) {
  const int axes = work.y.rank() - 1;
  Shape shape = leading(work.y.shape(), axes);
  std::array strides{leading(work.x.strides(), axes), leading(work.y.strides(), axes)};
  merge_axes(shape, strides);
  RowArguments rows{.x = work.x.data(),
                    .y = work.y.mutable_data(),
                    .given = work.given(),
                    .length = work.length(),
                    .shift = work.shift,
                    .scale = work.scale,
                    .is_inverse = work.is_inverse,
                    .count = static_cast<unsigned>(work.count()),
                    .axes = shape.size(),
                    .extents = {},
                    .from = {work.x_step(), {}},
                    .to = {work.y_step(), {}},
                    .chirp = nullptr,
                    .filter = nullptr};
  for (int axis = 0; axis < shape.size(); ++axis) {
    rows.extents[axis] = static_cast<unsigned>(shape[axis]);
    rows.from.strides[axis] = strides[0][axis];
    rows.to.strides[axis] = strides[1][axis];
  }
  return rows;
}

void move(cuda::Context& context, const Transforms& work) {
  const RowArguments rows = arguments_of(work);
  const Launch launch = plan_move(work.y.dtype(), rows);
  context.launch(launch.kernel, launch.grid, rows);
}

/// Making the tables takes microseconds, so they are not kept.
void transform_by_chirp(cuda::Context& context, const ChirpPlan& plan, DType dtype,
                        RowArguments rows) {
  const Array chirp = context.allocate(dtype, {rows.length});
  const Array filter = context.allocate(dtype, {1, plan.size});
  rows.chirp = chirp.mutable_data();
  rows.filter = filter.mutable_data();
  context.launch(plan.make_tables.kernel, plan.make_tables.grid, rows);
  context.launch(plan.transform_filter.kernel, plan.transform_filter.grid,
                 arguments_of({filter, filter, false, 1.0 / plan.size}));
  context.launch(plan.convolve.kernel, plan.convolve.grid, rows);
}

bool cufft_reads(const Transforms& work) {
  return work.given() == work.length() && work.x.is_contiguous();
}

bool cufft_writes(const Transforms& work) { return work.shift == 0 && work.y.is_contiguous(); }

/// Whether cuFFT can take both arrays as they lie, as the columns of a matrix.
bool are_plain_columns(const RowArguments& rows) {
  return rows.axes == 1 && rows.count > 1 && rows.from.strides[0] == 1 && rows.to.strides[0] == 1 &&
         rows.from.step == rows.to.step && rows.to.step >= rows.count &&
         rows.given == rows.length && rows.shift == 0;
}

/// It has butterflies for small primes, which beat a convolution if no move is needed. And a block
/// would hold too few long columns to use whole sectors of memory.
bool cufft_is_faster(const Transforms& work, const RowArguments& rows, bool needs_chirp) {
  constexpr int kLargestQuickPrime = 47;
  constexpr std::int64_t kLongestColumns = 4096;
  const bool needs_no_move = cufft_reads(work) && cufft_writes(work) && work.scale == 1;
  const bool are_long_columns = rows.length > kLongestColumns && are_plain_columns(rows);
  return ((needs_chirp && needs_no_move) || are_long_columns) &&
         is_smooth(rows.length, kLargestQuickPrime);
}

/// The same elements in long rows, with as short steps as that allows.
Array in_long_rows(const Array& columns, std::int64_t count, std::int64_t step) {
  const std::int64_t length = columns.size() / count;
  if (step == count) return detail::ArrayAccess::view(columns, {1, columns.size()}, {0, 1}, 0);
  if (count < kMoveThreads) return columns;
  return detail::ArrayAccess::view(columns, {length, count}, {step, 1}, 0);
}

void transform_columns(cuda::Context& context, const Transforms& work) {
  context.transform_rows(work.x, work.y, work.is_inverse);
  if (work.scale == 1) return;
  const Array rows = in_long_rows(work.y, work.count(), work.y_step());
  move(context, {rows, rows, false, work.scale});
}

void transform_by_cufft(cuda::Context& context, const Transforms& work) {
  if (are_plain_columns(arguments_of(work))) return transform_columns(context, work);
  const bool can_read = cufft_reads(work);
  const bool can_write = cufft_writes(work);
  const Array y = can_write ? work.y : context.allocate(work.y.dtype(), work.y.shape());
  if (!can_read) move(context, {work.x, y});
  context.transform_rows(can_read ? work.x : y, y, work.is_inverse);
  if (!can_write || work.scale != 1) move(context, {y, work.y, false, work.scale, work.shift});
}

}  // namespace

void transform(cuda::Context& context, const Transforms& work) {
  const RowArguments rows = arguments_of(work);
  const DType dtype = work.y.dtype();
  const std::optional<Launch> fused = plan_fused(dtype, rows, context.properties());
  if (!cufft_is_faster(work, rows, !fused) || !context.can_transform_rows()) {
    if (fused) return context.launch(fused->kernel, fused->grid, rows);
    if (const auto plan = plan_chirp(dtype, rows, context.properties()))
      return transform_by_chirp(context, *plan, dtype, rows);
  }
  const runtime::Parts parts(
      leading(work.y.shape(), work.y.rank() - 1),
      ceil_div(runtime::scratch_bytes(kBytesInTurn), work.length() * size_of(dtype)));
  for (std::int64_t part = 0; part < parts.count(); ++part) {
    transform_by_cufft(context, {parts.of(work.x, part), parts.of(work.y, part), work.is_inverse,
                                 work.scale, work.shift});
  }
}

}  // namespace numkiln::signal
