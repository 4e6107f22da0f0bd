#pragma once

#include <ostream>

#include "numkiln/array.hpp"

namespace numkiln::cli {

/// Prints a contiguous real or complex host array with all its digits, as numpy.loadtxt reads it:
/// the last axis along a line, and an empty line between matrices.
void print_array(std::ostream& stream, const Array& array);

}  // namespace numkiln::cli
