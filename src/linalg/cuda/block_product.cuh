#pragma once

// Products of any depth, for a block. A warp keeps a square of the result in registers. Every entry
// takes its terms one by one, in the order and with the roundings of a plain elimination, so a
// repeated row still cancels to zeros.

#include "linalg/cuda/block_matrix.cuh"
#include "runtime/device/tensor_doubles.cuh"

namespace numkiln::linalg {

/// From `begin` up to `end`.
struct Span {
  int begin;
  int end;
};

inline constexpr int kSquare = 16;
inline constexpr bool kHasTensorCores = sizeof(Real) == 8 && __CUDA_ARCH__ >= 800;

/// Lane 4g + t holds four columns of rows g and g + 8: chunk t of each, chunk t + 4, and so on.
class Square {
 public:
  /// It starts at the first of the columns, and may reach past their end.
  __forceinline__ Square(int top, Span columns) : top_(top), columns_(columns) {}

  /// Calls `visit(row, column, chunk)` for the lane's chunks.
  template <class Visit>
  __forceinline__ void for_each_chunk(Visit visit) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
#pragma unroll
      for (int q = 0; q < kChunks; ++q) {
        const int column = column_of(quad_lane(), q * kChunkElements);
        if (column < columns_.end) visit(row_of(i), column, chunks_[i][q]);
      }
    }
  }

  /// `depth` is a multiple of 8 long.
  __forceinline__ void subtract(Matrix left, Matrix right, Span depth) {
    const Number* const lefts[2]{&left(row_of(0), 0), &left(row_of(1), 0)};
    if constexpr (kHasTensorCores) {
      subtract_by_tensor_cores(lefts, right, depth);
    } else {
      subtract_by_lanes(lefts, right, depth);
    }
  }

 private:
  static constexpr int kChunks = 4 / kChunkElements;
  /// Loads are far away, so as many steps go together as the registers hold.
  static constexpr int kStepsInFlight = sizeof(Number) == 16 ? 1 : 2;

  static __forceinline__ int quad() { return lane_index() / 4; }
  static __forceinline__ int quad_lane() { return lane_index() % 4; }
  __forceinline__ int row_of(int i) const { return top_ + quad() + 8 * i; }
  __forceinline__ int column_of(int lane, int j) const {
    return columns_.begin + (j / kChunkElements * 4 + lane) * kChunkElements + j % kChunkElements;
  }
  __forceinline__ int within(int column) const {
    return column < columns_.end ? column : columns_.begin;
  }
  __forceinline__ Number& sum(int i, int j) {
    return chunks_[i][j / kChunkElements].values[j % kChunkElements];
  }

  __forceinline__ void subtract_by_lanes(const Number* const (&lefts)[2], Matrix right,
                                         Span depth) {
    constexpr int kStep = 2 * kChunkElements;
#pragma unroll kStepsInFlight
    for (int first = depth.begin; first < depth.end; first += kStep) {
      Number multipliers[2][kStep];
      WideChunk tops[kStep][kChunks];
#pragma unroll
      for (int i = 0; i < 2; ++i) read_chunks<kChunkElements>(multipliers[i], lefts[i] + first);
#pragma unroll
      for (int k = 0; k < kStep; ++k) {
#pragma unroll
        for (int q = 0; q < kChunks; ++q) {
          tops[k][q] = right.chunk(first + k, within(column_of(quad_lane(), q * kChunkElements)));
        }
      }
#pragma unroll
      for (int k = 0; k < kStep; ++k) {
#pragma unroll
        for (int q = 0; q < kChunks; ++q) {
          subtract_multiple(chunks_[0][q], multipliers[0][k], tops[k][q]);
          subtract_multiple(chunks_[1][q], multipliers[1][k], tops[k][q]);
        }
      }
    }
  }

  /// The parts of a complex number on the left count as two steps of the depth.
  template <class T>
  __forceinline__ void subtract_by_tensor_cores(const T* const (&lefts)[2], Matrix right,
                                                Span depth) {
    constexpr int kParts = sizeof(Number) / sizeof(Real);
    constexpr int kSteps = 2 * kParts;
#pragma unroll kStepsInFlight
    for (int first = depth.begin; first < depth.end; first += 8) {
      double multipliers[kSteps][2];
      T tops[kSteps][2];
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const int part = 4 * step + quad_lane();
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          multipliers[step][i] = reinterpret_cast<const Real*>(lefts[i] + first)[part];
          tops[step][i] =
              right(first + part / kParts, within(column_of(quad() / 2, 2 * i + quad() % 2)));
        }
      }
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
#pragma unroll
        for (int j = 0; j < 4; j += 2) {
          subtract_step(multipliers[step], tops[step][j / 2], sum(0, j), sum(0, j + 1), sum(1, j),
                        sum(1, j + 1));
        }
      }
    }
  }

  template <class T, class... Sums>
  static __forceinline__ void subtract_step(const double (&multipliers)[2], T top, Sums&... sums) {
    if constexpr (kIsComplex<T>) {
      const bool has_imaginary_part = quad_lane() % 2 == 1;
      add_product_16x4(multipliers, has_imaginary_part ? top.im : -top.re, sums.re...);
      add_product_16x4(multipliers, has_imaginary_part ? -top.re : -top.im, sums.im...);
    } else {
      add_product_16x4(multipliers, -top, sums...);
    }
  }

  int top_;
  Span columns_;
  WideChunk chunks_[2][kChunks]{};
};

/// Calls `write(row, column, read(row, column) - left(row, depth) right(depth, column))` for
/// chunks. The rows fill whole squares.
template <class Read, class Write>
__forceinline__ void subtract_products(Matrix left, Matrix right, Span rows, Span columns,
                                       Span depth, Read read, Write write) {
  const int down = (rows.end - rows.begin) / kSquare;
  const int across = (columns.end - columns.begin + kSquare - 1) / kSquare;
#pragma unroll 1
  for (int index = warp_index(); index < down * across; index += kWarps) {
    Square square(rows.begin + index / across * kSquare,
                  {columns.begin + index % across * kSquare, columns.end});
    square.for_each_chunk([&](int row, int column, WideChunk& sum) { sum = read(row, column); });
    square.subtract(left, right, depth);
    square.for_each_chunk(write);
  }
}

/// The same within `right`.
__forceinline__ void subtract_products(Matrix left, Matrix right, Span rows, Span columns,
                                       Span depth) {
  subtract_products(
      left, right, rows, columns, depth,
      [&](int row, int column) { return right.chunk(row, column); },
      [&](int row, int column, const WideChunk& sum) { right.chunk(row, column) = sum; });
}

}  // namespace numkiln::linalg
