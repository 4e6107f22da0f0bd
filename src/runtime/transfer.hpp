#pragma once

#include "numkiln/array.hpp"

namespace numkiln::runtime {

/// Copies between arrays of one shape and type, on any devices, and returns when that is done. It
/// follows the work on `stream`, which is that of the first of the two that is on a CUDA GPU.
void transfer(const Array& from, const Array& to, void* stream);

/// A row-major copy on `device`, even if the array is there already.
Array copy_to(const Array& array, Device device, void* stream);

}  // namespace numkiln::runtime
