#include "runtime/cuda/copy.hpp"

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"

namespace numkiln::cuda {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kBlocksPerMultiprocessor = 32;

static_assert(device::kMaxAxes == Shape::kMaxRank);

}  // namespace

Kernel<device::CopyArguments> copy_kernel(DType from, DType to, bool aligned) {
  return {"runtime/device/copy.cuh",
          "strided_copy",
          {{"kFromKind", static_cast<int>(kind_of(from))},
           {"kFromSize", static_cast<int>(size_of(from))},
           {"kToKind", static_cast<int>(kind_of(to))},
           {"kToSize", static_cast<int>(size_of(to))},
           {"kAligned", aligned ? 1 : 0}}};
}

void copy_by_kernel(Context& context, const Array& from, const Array& to) {
  Shape shape = to.shape();
  std::array strides{from.strides(), to.strides()};
  merge_axes(shape, strides);
  device::CopyArguments arguments{};
  arguments.from = from.data();
  arguments.to = to.mutable_data();
  arguments.count = to.size();
  arguments.rank = shape.size();
  std::ranges::copy(shape, arguments.extents);
  std::ranges::copy(strides[0], arguments.from_strides);
  std::ranges::copy(strides[1], arguments.to_strides);

  const bool aligned = context.can_address(from) && context.can_address(to);
  const std::int64_t blocks =
      std::min(ceil_div(to.size(), kThreads),
               kBlocksPerMultiprocessor * context.properties().multiprocessors);
  context.launch(copy_kernel(from.dtype(), to.dtype(), aligned), {blocks, kThreads}, arguments);
}

}  // namespace numkiln::cuda
