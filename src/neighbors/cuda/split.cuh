#pragma once

// How a segment of points is ordered for a split. A poor choice would cost only time.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

class Split {
 public:
  /// Each lane of a warp gives a row of the segment.
  explicit __forceinline__ Split(const T* sample) {
    T longest = -1;
#pragma unroll kUnrolledAxes
    for (int axis = 0; axis < kDimension; ++axis) {
      const T value = __ldg(sample + axis);
      const T extent = warp_max(is_finite(value) ? value : -infinity()) -
                       warp_min(is_finite(value) ? value : infinity());
      if (extent > longest) {
        longest = extent;
        axis_ = axis;
      }
    }
    middle_ = warp_median(__ldg(sample + axis_));
    // Brings doubles of any size into the range of a float.
    if (sizeof(T) > sizeof(float) && longest > 0 && is_finite(T{0x1p100} / longest)) {
      scale_ = T{0x1p100} / longest;
    }
  }

  /// The leading bits of a float measured from the median. Unlike a grid over the whole range, they
  /// keep their use beside an outlier or a huge offset.
  __forceinline__ unsigned key_of(const T* row) const {
    // Adding zero makes one key of 0 and -0.
    return signed_order(static_cast<float>((__ldg(row + axis_) - middle_) * scale_) + 0.0F);
  }

 private:
  int axis_ = 0;
  T middle_;
  T scale_ = 1;
};

}  // namespace numkiln::neighbors
