#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/device/copy_arguments.hpp"

namespace numkiln::cuda {

/// `aligned`: both arrays lie at multiples of their element sizes.
Kernel<device::CopyArguments> copy_kernel(DType from, DType to, bool aligned);

/// runtime::Context::copy by a kernel, for any strides and types.
void copy_by_kernel(Context& context, const Array& from, const Array& to);

}  // namespace numkiln::cuda
