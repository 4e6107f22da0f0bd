// Normalises and wraps rows. cuda/prepare_rows.cuh does the same arithmetic.

#include <algorithm>
#include <cmath>
#include <span>

#include "core/arithmetic.hpp"
#include "neighbors/backends.hpp"
#include "runtime/cpu/context.hpp"

namespace numkiln::neighbors {
namespace {

constexpr std::int64_t kGrainCoordinates = 8192;

/// Dividing by the largest coordinate first keeps the squares in range. Zeros give 0 / 0.
template <class T>
void normalise(const T* from, std::span<T> to) {
  T largest = 0;
  for (std::size_t axis = 0; axis < to.size(); ++axis)
    largest = std::max(largest, std::abs(from[axis]));
  T squares = 0;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    to[axis] = from[axis] / largest;
    squares = std::fma(to[axis], to[axis], squares);
  }
  const T length = std::sqrt(squares);
  for (T& coordinate : to) coordinate /= length;
}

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
      for (std::int64_t at = begin * dimension; at < end * dimension; at += dimension) {
        if (edges == nullptr) {
          normalise(source + at, std::span(target + at, dimension));
          continue;
        }
        std::transform(source + at, source + at + dimension, edges, target + at, wrap<T>);
      }
    };
    context.parallel_for(from.size() / dimension, ceil_div(kGrainCoordinates, dimension), prepare);
  });
}

}  // namespace numkiln::neighbors
