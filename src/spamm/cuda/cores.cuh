#pragma once

// Three ways for a warp to multiply its 16 x 8 piece of each of 16 output tiles, over half of the
// depth of a step. A lane holds two neighbouring columns of two rows that lie eight apart.

#include "runtime/device/tensor_doubles.cuh"
#include "spamm/cuda/elements.cuh"

namespace numkiln::tiled {

inline constexpr auto kCore = static_cast<Core>(constants::kCore);
inline constexpr int kRowBytes = row_bytes(kCore, sizeof(T));
inline constexpr int kTileBytes = kTile * kRowBytes;

inline constexpr int kPieceRows = 16;
inline constexpr int kPieceColumns = 8;
inline constexpr int kHalfDepth = kTile / 2;
inline constexpr int kQuad = 4;

using Sums = Wide[kFan][kFan][4];

/// `a` and `b` address the warp's rows and columns in the first tiles of a stage.
struct Piece {
  const char* a;
  const char* b;

  template <class Value>
  __forceinline__ const Value& in_a(int tile, int row, int column) const {
    return *reinterpret_cast<const Value*>(a + tile * kTileBytes + row * kRowBytes +
                                           column * sizeof(T));
  }
  template <class Value>
  __forceinline__ const Value& in_b(int tile, int row, int column) const {
    return *reinterpret_cast<const Value*>(b + tile * kTileBytes + row * kRowBytes +
                                           column * sizeof(T));
  }
};

/// Loads the fragments of the tiles that are used, and multiplies those whose product passed.
/// `between` runs once the first loads are on their way.
template <class Fragments, class Between>
__forceinline__ void multiply_fragments(const Piece& piece, int depth, unsigned products,
                                        Sums& sums, const Between& between) {
  typename Fragments::Right right[kFan];
#pragma unroll
  for (int j = 0; j < kFan; ++j) {
    if (products & column_mask(j)) Fragments::load(piece, j, depth, right[j]);
  }
#pragma unroll
  for (int i = 0; i < kFan; ++i) {
    typename Fragments::Left left;
    if (products & row_mask(i)) Fragments::load(piece, i, depth, left);
    between(i);
    if ((products & row_mask(i)) == 0) continue;
#pragma unroll
    for (int j = 0; j < kFan; ++j) {
      if (has_tile(products, i * kFan + j)) Fragments::multiply(left, right[j], sums[i][j]);
    }
  }
}

/// float64 on tensor cores.
struct TensorDoubles {
  struct Left {
    /// (depth, row).
    double values[4][2];
  };
  struct Right {
    double values[4];
  };

  static __forceinline__ void load(const Piece& piece, int tile, int depth, Left& left) {
#pragma unroll
    for (int at = 0; at < 8; ++at) {
      left.values[at / 2][at % 2] = piece.in_a<double>(
          tile, lane_index() / kQuad + at % 2 * 8, depth + at / 2 * kQuad + lane_index() % kQuad);
    }
  }
  static __forceinline__ void load(const Piece& piece, int tile, int depth, Right& right) {
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      right.values[at] =
          piece.in_b<double>(tile, depth + at * kQuad + lane_index() % kQuad, lane_index() / kQuad);
    }
  }
  static __forceinline__ void multiply(const Left& left, const Right& right, double (&sums)[4]) {
    const auto& a = left.values;
    const auto& b = right.values;
    if constexpr (constants::kCapability >= 90) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
          "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
          : "d"(a[0][0]), "d"(a[0][1]), "d"(a[1][0]), "d"(a[1][1]), "d"(a[2][0]), "d"(a[2][1]),
            "d"(a[3][0]), "d"(a[3][1]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
    } else {
#pragma unroll
      for (int at = 0; at < 8; ++at) {
        device::add_product_8x4(a[at / 2][at % 2], b[at / 2], sums[at % 2 * 2],
                                sums[at % 2 * 2 + 1]);
      }
    }
  }
};

/// float16 on tensor cores, summed in float32.
struct TensorHalves {
  struct Left {
    unsigned pairs[4];
  };
  struct Right {
    unsigned pairs[2];
  };

  static __forceinline__ void load(const Piece& piece, int tile, int depth, Left& left) {
    const T& row = piece.in_a<T>(tile, lane_index() % 16, depth + lane_index() / 16 * 8);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(left.pairs[0]), "=r"(left.pairs[1]), "=r"(left.pairs[2]),
                   "=r"(left.pairs[3])
                 : "r"(shared_address(&row))
                 : "memory");
  }
  static __forceinline__ void load(const Piece& piece, int tile, int depth, Right& right) {
    const T& row = piece.in_b<T>(tile, depth + lane_index() % 16, 0);
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(right.pairs[0]), "=r"(right.pairs[1])
                 : "r"(shared_address(&row))
                 : "memory");
  }
  static __forceinline__ void multiply(const Left& left, const Right& right, float (&sums)[4]) {
    const auto& a = left.pairs;
    if constexpr (constants::kCapability >= 80) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
          "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(right.pairs[0]), "r"(right.pairs[1]));
    } else {
#pragma unroll
      for (int at = 0; at < 2; ++at) {
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[2 * at]), "r"(a[2 * at + 1]), "r"(right.pairs[at]));
      }
    }
  }
};

/// Plain fused multiply-adds, 32 bytes of depth at a time.
struct Fmas {
  static constexpr int kDepth = 32 / sizeof(Wide);
  static constexpr int kRun = device::kWidestChunk / sizeof(Wide);

  struct Left {
    Wide rows[2][kDepth];
  };
  struct Right {
    Chunk<Wide, 2> rows[kDepth];
  };

  static __forceinline__ void load(const Piece& piece, int tile, int depth, Left& left) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      device::read_chunks<kRun>(left.rows[row],
                                &piece.in_a<Wide>(tile, lane_index() / kQuad + 8 * row, depth));
    }
  }
  static __forceinline__ void load(const Piece& piece, int tile, int depth, Right& right) {
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      right.rows[k] = piece.in_b<Chunk<Wide, 2>>(tile, depth + k, lane_index() % kQuad * 2);
    }
  }
  static __forceinline__ void multiply(const Left& left, const Right& right, Wide (&sums)[4]) {
    // Summed from zero first, it rounds less than one long sum.
    Wide parts[4] = {};
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
#pragma unroll
      for (int at = 0; at < 4; ++at) {
        parts[at] = fma(left.rows[at / 2][k], right.rows[k].values[at % 2], parts[at]);
      }
    }
#pragma unroll
    for (int at = 0; at < 4; ++at) sums[at] += parts[at];
  }
};

/// Calls `between(0)` to `between(3)` on the way.
template <class Between, class Number>
__forceinline__ void multiply_half(const Piece& piece, int depth, unsigned products,
                                   Number (&sums)[kFan][kFan][4], const Between& between) {
  if constexpr (kCore == Core::kTensorDoubles) {
    multiply_fragments<TensorDoubles>(piece, depth, products, sums, between);
  } else if constexpr (kCore == Core::kTensorHalves) {
    multiply_fragments<TensorHalves>(piece, depth, products, sums, between);
  } else {
#pragma unroll
    for (int i = 0; i < kFan; ++i) between(i);
#pragma unroll 1
    for (int first = depth; first < depth + kHalfDepth; first += Fmas::kDepth) {
      multiply_fragments<Fmas>(piece, first, products, sums, [](int) {});
    }
  }
}

}  // namespace numkiln::tiled
