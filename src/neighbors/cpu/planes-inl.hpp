// Turns rows of points into planes, one for each axis.

#if defined(NUMKILN_NEIGHBORS_CPU_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_PLANES_INL
#undef NUMKILN_NEIGHBORS_CPU_PLANES_INL
#else
#define NUMKILN_NEIGHBORS_CPU_PLANES_INL
#endif

#include "core/arithmetic.hpp"
#include "neighbors/cpu/keys-inl.hpp"
#include "runtime/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

inline constexpr Int64 kAheadBytes = 4096;

#if HWY_TARGET != HWY_SCALAR
/// `for_each_axis` for rows of at least 128 bits.
template <int Vectors, class T, class Put>
HWY_INLINE void for_each_axis_by_blocks(const T* rows, int dimension, const Put& put) {
  namespace blocks = cpu::HWY_NAMESPACE;
  constexpr int kWidth = blocks::kBlock<T>;
  const Reals<T> d;
  const Int64 step = Int64{kLanes<T>} * dimension;
  // The processor does not foresee a walk down the columns, so it is told of the rows to come.
  const T* coming = rows + std::max<Int64>(Vectors * step, kAheadBytes / sizeof(T));
  const auto put_block = [&](int axis, int skipped) HWY_ATTR __attribute__((always_inline)) {
    for (int v = 0; v < Vectors; ++v, coming += kWidth * kLanes<T>) {
      for (int at = 0; at < kWidth * kLanes<T>; at += kCacheLine / sizeof(T))
        __builtin_prefetch(coming + at);
      const auto places = blocks::EvenPlaces<const T>{rows, dimension} + (v * step + axis);
      hn::Vec<Reals<T>> square[kWidth];
      for (int i = 0; i < kWidth; ++i) square[i] = blocks::gather_blocks(d, places.from_lane(i), 0);
      blocks::transpose_blocks(d, square);
      for (int i = 0; i < kWidth; ++i) {
        if (i >= skipped) put(v, axis + i, square[i]);
      }
    }
  };
  int axis = 0;
  for (; axis + kWidth <= dimension; axis += kWidth) put_block(axis, 0);
  // The last block overlaps the one before.
  if (axis < dimension) put_block(dimension - kWidth, axis + kWidth - dimension);
}
#endif

/// Calls `put(v, axis, coordinates)` with the axes in order, for `Vectors` vectors of rows. Each of
/// those may then add to a sum of its own, which hides the latency of the others.
template <int Vectors, class T, class Put>
HWY_INLINE void for_each_axis(const T* rows, int dimension, const Put& put) {
#if HWY_TARGET != HWY_SCALAR
  if (dimension > 3) return for_each_axis_by_blocks<Vectors>(rows, dimension, put);
#endif
  const Reals<T> d;
  for (int v = 0; v < Vectors; ++v, rows += Int64{kLanes<T>} * dimension) {
    hn::Vec<Reals<T>> few[3];
    if (dimension == 2) {
      hn::LoadInterleaved2(d, rows, few[0], few[1]);
      for (int axis = 0; axis < 2; ++axis) put(v, axis, few[axis]);
    } else if (dimension == 3) {
      hn::LoadInterleaved3(d, rows, few[0], few[1], few[2]);
      for (int axis = 0; axis < 3; ++axis) put(v, axis, few[axis]);
    } else {
      // Here there is one axis, or one lane.
      for (int axis = 0; axis < dimension; ++axis) put(v, axis, hn::LoadU(d, rows + axis));
    }
  }
}

/// Fills `width` places of the planes, a multiple of the lanes, with `count` rows. Invalid points
/// and the places left over go to infinity. Returns whether all rows were valid.
template <class T>
HWY_INLINE bool fill_planes(const T* rows, int dimension, Int64 count, Int64 width, T* planes,
                            Int64 stride) {
  const Reals<T> d;
  auto poison = hn::Zero(d);
  Int64 at = 0;
  for (; at + kLanes<T> <= count; at += kLanes<T>) {
    for_each_axis<1>(rows + at * dimension, dimension,
                     [&](int /*v*/, int axis, auto coordinates) HWY_ATTR {
                       poison = hn::Or(poison, hn::Sub(coordinates, coordinates));
                       hn::StoreU(coordinates, d, planes + axis * stride + at);
                     });
  }
  bool all_valid = hn::AllTrue(d, hn::Eq(poison, hn::Zero(d)));
  for (at = all_valid ? at : 0; at < count; ++at) {
    const T* const row = rows + at * dimension;
    const bool valid = is_valid(row, dimension);
    for (int axis = 0; axis < dimension; ++axis) {
      planes[axis * stride + at] = valid ? row[axis] : kInfinity<T>;
    }
    all_valid = all_valid && valid;
  }
  for (int axis = 0; count < width && axis < dimension; ++axis) {
    std::fill(planes + axis * stride + count, planes + axis * stride + width, kInfinity<T>);
  }
  return all_valid;
}

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
