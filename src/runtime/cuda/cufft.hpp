#pragma once

// cuFFT, which is opened on first use.

#include "runtime/context.hpp"

namespace numkiln::cuda {

/// As Context::transform_rows. The GPU must be current.
void run_cufft(runtime::Context& context, const Array& x, const Array& y, bool is_inverse);

}  // namespace numkiln::cuda
