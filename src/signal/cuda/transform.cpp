// One pass where a row or its convolution fits a block, two for long columns, and else cuFFT
// between two moves.

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/function_ref.hpp"
#include "core/shapes.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/parts.hpp"
#include "signal/cuda/kernels.hpp"
#include "signal/cuda/split_columns.hpp"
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

void transform_by_cufft(cuda::Context& context, const Transforms& work) {
  const bool can_read = work.given() == work.length() && work.x.is_contiguous();
  const bool can_write = work.shift == 0 && work.y.is_contiguous();
  const Array y = can_write ? work.y : context.allocate(work.y.dtype(), work.y.shape());
  if (!can_read) move(context, {work.x, y});
  context.transform_rows(can_read ? work.x : y, y, work.is_inverse);
  if (!can_write || work.scale != 1) move(context, {y, work.y, false, work.scale, work.shift});
}

void transform_in_two_passes(cuda::Context& context, const Transforms& work,
                             const Strands& strands) {
  const DType dtype = work.y.dtype();
  const Array scratch = context.allocate(dtype, {work.y.size()});
  const auto passes = split_columns(arguments_of(work), strands.count, scratch.mutable_data());
  const auto [first, second] = plan_two_passes(dtype, strands, passes, context.properties());
  context.launch(first.kernel, first.grid, passes[0]);
  context.launch(second.kernel, second.grid, passes[1]);
}

void in_turns(const Transforms& work, FunctionRef<void(const Transforms&)> run) {
  const runtime::Parts parts(
      leading(work.y.shape(), work.y.rank() - 1),
      ceil_div(runtime::scratch_bytes(kBytesInTurn), work.length() * size_of(work.y.dtype())));
  for (std::int64_t part = 0; part < parts.count(); ++part)
    run({parts.of(work.x, part), parts.of(work.y, part), work.is_inverse, work.scale, work.shift});
}

}  // namespace

void transform(cuda::Context& context, const Transforms& work) {
  const RowArguments rows = arguments_of(work);
  const DType dtype = work.y.dtype();
  const cuda::Properties& gpu = context.properties();
  const std::optional<Launch> fused = plan_fused(dtype, rows, gpu);
  if (const auto strands =
          !fused || fused->wastes_sectors ? plan_strands(dtype, rows, gpu) : std::nullopt) {
    return in_turns(
        work, [&](const Transforms& part) { transform_in_two_passes(context, part, *strands); });
  }
  if (fused) return context.launch(fused->kernel, fused->grid, rows);
  if (const auto plan = plan_chirp(dtype, rows, gpu))
    return transform_by_chirp(context, *plan, dtype, rows);
  in_turns(work, [&](const Transforms& part) { transform_by_cufft(context, part); });
}

}  // namespace numkiln::signal
