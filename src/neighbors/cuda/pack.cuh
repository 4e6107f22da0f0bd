#pragma once

// Wide loads from rows, where their length and alignment allow.

#include "neighbors/cuda/keys.cuh"

namespace numkiln::neighbors {

/// The coordinates in one load. It divides the dimension.
inline constexpr int kPack = constants::kPack;

struct alignas(kPack * sizeof(T)) Pack {
  T coordinates[kPack];
};

__forceinline__ Pack load_pack(const T* first) { return *reinterpret_cast<const Pack*>(first); }

__forceinline__ T key_of_row(const Request& request, const Query& query, const T* row) {
  T key = 0;
#pragma unroll 16
  for (int first = 0; first < kDimension; first += kPack) {
    const Pack pack = load_pack(row + first);
#pragma unroll
    for (int at = 0; at < kPack; ++at) {
      key = add_axis(key, query[first + at], pack.coordinates[at], face_of(request, first + at));
    }
  }
  return key;
}

}  // namespace numkiln::neighbors
