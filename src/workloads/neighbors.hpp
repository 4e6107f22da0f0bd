#pragma once

#include <cstdint>

#include "numkiln/array.hpp"

namespace numkiln::workloads {

/// How much further than they should be the Euclidean neighbours in `indices` are, at most, as a
/// share of the distance that a plain scan in long double gives their rank. It is infinite for a
/// missing or repeated one. `checked` queries are taken, from all over. The arrays are row-major,
/// on the host, and of two axes.
double largest_excess(const Array& points, const Array& queries, const Array& indices,
                      std::int64_t checked);

/// What rounding in the points' type can explain.
double excess_limit(const Array& points);

}  // namespace numkiln::workloads
