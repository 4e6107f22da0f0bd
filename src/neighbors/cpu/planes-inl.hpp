// Turns rows of points into planes, one for each axis.

#if defined(NUMKILN_NEIGHBORS_CPU_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_PLANES_INL
#undef NUMKILN_NEIGHBORS_CPU_PLANES_INL
#else
#define NUMKILN_NEIGHBORS_CPU_PLANES_INL
#endif

#include "neighbors/cpu/keys-inl.hpp"
#include "runtime/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// One vector of each plane from as many rows. Returns zero in the lanes of valid points.
template <class T>
HWY_INLINE hn::Vec<Reals<T>> transpose_rows(const T* rows, int dimension, T* planes, Int64 stride) {
  const Reals<T> d;
  auto poison = hn::Zero(d);
  const auto put = [&](int axis, hn::Vec<Reals<T>> coordinates) HWY_ATTR {
    poison = hn::Or(poison, hn::Sub(coordinates, coordinates));
    hn::StoreU(coordinates, d, planes + axis * stride);
  };
  hn::Vec<Reals<T>> few[3];
  if (dimension == 1) {
    put(0, hn::LoadU(d, rows));
  } else if (dimension == 2) {
    hn::LoadInterleaved2(d, rows, few[0], few[1]);
    for (int axis = 0; axis < 2; ++axis) put(axis, few[axis]);
  } else if (dimension == 3) {
    hn::LoadInterleaved3(d, rows, few[0], few[1], few[2]);
    for (int axis = 0; axis < 3; ++axis) put(axis, few[axis]);
  } else {
#if HWY_TARGET == HWY_SCALAR
    for (int axis = 0; axis < dimension; ++axis) put(axis, hn::LoadU(d, rows + axis));
#else
    namespace blocks = cpu::HWY_NAMESPACE;
    constexpr int kWidth = blocks::kBlock<T>;
    for (int next = 0; next < dimension; next += kWidth) {
      // The last block may overlap the one before.
      const int axis = std::min(next, dimension - kWidth);
      const auto places = blocks::EvenPlaces<const T>{rows, dimension} + axis;
      hn::Vec<Reals<T>> square[kWidth];
      for (int i = 0; i < kWidth; ++i) square[i] = blocks::gather_blocks(d, places.from_lane(i), 0);
      blocks::transpose_blocks(d, square);
      for (int i = 0; i < kWidth; ++i) put(axis + i, square[i]);
    }
#endif
  }
  return poison;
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
    poison = hn::Or(poison, transpose_rows(rows + at * dimension, dimension, planes + at, stride));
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
