#pragma once

// Wide loads from rows, where their length and alignment allow.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// The coordinates in one load. It divides the dimension.
inline constexpr int kPack = constants::kPack;

struct alignas(kPack * sizeof(T)) Pack {
  T coordinates[kPack];
};

__forceinline__ Pack load_pack(const T* first) { return *reinterpret_cast<const Pack*>(first); }

}  // namespace numkiln::neighbors
