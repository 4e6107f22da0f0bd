// Normalises and wraps rows. cuda/prepare_rows.cuh does the same arithmetic.

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.hpp"
#include "neighbors/backends.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/cpu/prepare_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {
namespace {

/// By the bits, which the compiler can compare in vectors. A NaN wins.
template <class T>
HWY_INLINE T largest_in(const T* row, Int64 dimension) {
  hwy::MakeSigned<T> bits = 0;
  for (Int64 axis = 0; axis < dimension; ++axis)
    bits = std::max(bits, std::bit_cast<decltype(bits)>(std::abs(row[axis])));
  return std::bit_cast<T>(bits);
}

template <class T>
HWY_INLINE void divide(const T* from, Int64 dimension, T divisor, T* to) {
  for (Int64 axis = 0; axis < dimension; ++axis) to[axis] = from[axis] / divisor;
}

/// Dividing by the largest coordinate first keeps the squares in range. Zeros give 0 / 0.
template <int Rows, class T>
HWY_INLINE void normalise_together(const T* from, Int64 dimension, T* to) {
  for (Int64 at = 0; at < Rows * dimension; at += dimension)
    divide(from + at, dimension, largest_in(from + at, dimension), to + at);
  T squares[Rows] = {};
  for (Int64 axis = 0; axis < dimension; ++axis) {
    for (int row = 0; row < Rows; ++row) {
      const T coordinate = to[row * dimension + axis];
      squares[row] = std::fma(coordinate, coordinate, squares[row]);
    }
  }
  for (int row = 0; row < Rows; ++row, to += dimension)
    divide(to, dimension, std::sqrt(squares[row]), to);
}

void normalise(const Space& space, const void* from, Int64 rows, void* to) {
  // Each sum is a chain, and several hide each other's latency.
  constexpr int kTogether = 8;
  const Int64 dimension = space.dimension;
  visit_real(space.dtype, [&]<class T>(T) HWY_ATTR {
    const T* const source = static_cast<const T*>(from);
    T* const target = static_cast<T*>(to);
    Int64 row = 0;
    for (; row + kTogether <= rows; row += kTogether)
      normalise_together<kTogether>(source + row * dimension, dimension, target + row * dimension);
    for (; row < rows; ++row)
      normalise_together<1>(source + row * dimension, dimension, target + row * dimension);
  });
}

}  // namespace
}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::neighbors {
namespace {

HWY_EXPORT(normalise);

constexpr std::int64_t kGrainCoordinates = 8192;

/// Exact, which wrapping into [0, edge) would not be.
template <class T>
T wrap(T coordinate, T edge) {
  return std::abs(coordinate) <= edge / 2 ? coordinate : std::remainder(coordinate, edge);
}

}  // namespace

void prepare_rows(cpu::Context& context, const Space& space, const void* box, const Array& from,
                  const Array& to) {
  const std::int64_t dimension = space.dimension;
  visit_real(space.dtype, [&]<class T>(T) {
    const T* const edges = static_cast<const T*>(box);
    const T* const source = from.data<T>();
    T* const target = to.mutable_data<T>();
    const auto prepare = [&](std::int64_t begin, std::int64_t end) {
      const std::int64_t first = begin * dimension;
      if (edges == nullptr)
        return HWY_DYNAMIC_DISPATCH(normalise)(space, source + first, end - begin, target + first);
      for (std::int64_t at = first; at < end * dimension; at += dimension)
        std::transform(source + at, source + at + dimension, edges, target + at, wrap<T>);
    };
    context.parallel_for(from.size() / dimension, ceil_div(kGrainCoordinates, dimension), prepare);
  });
}

}  // namespace numkiln::neighbors
#endif
