#pragma once

// Measures points of one cloud, in their rows, for the query of a warp.

#include "neighbors/cuda/keys.cuh"
#include "neighbors/cuda/lists.cuh"
#include "neighbors/cuda/pack.cuh"

namespace numkiln::neighbors {

struct Measure {
  const Request& request;
  const T* cloud;
  unsigned points;
  const Query& query;
  unsigned self;
  List& list;

  /// Offers the list one point from each lane. An index past the cloud stands for none.
  __forceinline__ void offer_each(unsigned index) const {
    offer(index, index < points && index != self ? key_of(index) : ~Bits{0});
  }

  /// Offers it all from `begin` up to `end`, but for `offered`.
  __forceinline__ void offer_range(unsigned begin, unsigned end, unsigned offered = kNobody) const {
    // With few coordinates, several leaves are loaded together to hide the wait.
    constexpr int kLeaves = kDimension <= 4 ? 4 : kDimension <= 16 ? 2 : 1;
    end = min(end, points);
    for (unsigned first = begin; first < end; first += kLeaves * kLeaf) {
      Bits keys[kLeaves];
#pragma unroll
      for (int leaf = 0; leaf < kLeaves; ++leaf) {
        const unsigned index = first + leaf * kLeaf + lane_index();
        keys[leaf] = key_of(min(index, end - 1));
        if (index >= end || index == self || index == offered) keys[leaf] = ~Bits{0};
      }
#pragma unroll 1
      for (int leaf = 0; leaf < kLeaves; ++leaf) {
        offer(first + leaf * kLeaf + lane_index(), keys[0]);
#pragma unroll
        for (int next = 1; next < kLeaves; ++next) keys[next - 1] = keys[next];
      }
    }
  }

 private:
  __forceinline__ const T* row_of(unsigned index) const {
    return cloud + Int64{index} * kDimension;
  }

  /// An infinite key may be that of a valid point far away, or of an invalid one.
  __forceinline__ void offer(unsigned index, Bits key) const {
    if (key == device::ordered_bits(infinity()) && !is_valid(row_of(index))) key = ~Bits{0};
    list.offer({index, key});
  }

  __forceinline__ Bits key_of(unsigned index) const {
    return device::ordered_bits(key_of_row(request, query, row_of(index)));
  }
};

}  // namespace numkiln::neighbors
