#pragma once

// A matrix that a block shares, and the two pieces that all its algorithms are made of: a solve
// with a panel's triangle, and the update by a panel.

#include "linalg/cuda/row_operations.cuh"
#include "linalg/cuda/triangle.cuh"
#include "linalg/cuda/walk.cuh"

namespace numkiln::linalg {

inline constexpr int kWarps = constants::kWarps;
inline constexpr int kThreads = kWarps * kWarpSize;
inline constexpr int kPanel = constants::kPanel;
/// 0 for a matrix in scratch, whose pitch is not compiled in.
inline constexpr int kSharedPitch = constants::kSharedPitch;
inline constexpr bool kInSharedMemory = kSharedPitch > 0;
/// The columns of a matrix in scratch that are in shared memory at a time; 0 if none are.
inline constexpr int kSlab = constants::kSlab;

/// A row or a column of a panel.
using Strip = Number[kPanel];

/// Row-major, and padded with the identity. A `Pitch` of 0 is not compiled in. With `KeepsRows`, a
/// row stays where it came from.
template <int Pitch, bool KeepsRows = false>
struct MatrixOf {
  static constexpr bool kIsShared = Pitch > 0;

  Number* values;
  Int64 pitch = Pitch;
  /// The row that became each row.
  int* sources = nullptr;

  __forceinline__ int place_of(int row) const { return KeepsRows ? sources[row] : row; }
  __forceinline__ Number& operator()(int row, int column) const {
    if constexpr (kIsShared) {
      return values[row * Pitch + column];
    } else {
      return values[Int64{place_of(row)} * static_cast<int>(pitch) + column];
    }
  }
  __forceinline__ WideChunk& chunk(int row, int column) const {
    return reinterpret_cast<WideChunk&>((*this)(row, column));
  }
  __forceinline__ MatrixOf from_column(int column) const {
    return {values + column, pitch, sources};
  }

  template <int Length>
  __forceinline__ void read(Number (&strip)[Length], int row, int first) const {
    read_chunks<kChunkElements>(strip, &(*this)(row, first));
  }
  __forceinline__ void write(const Strip& strip, int row, int first) const {
    write_chunks<kChunkElements>(&(*this)(row, first), strip);
  }
};

inline constexpr bool kKeepsRows = kSlab > 0 && kIsLu&& kFactors;
using Matrix = MatrixOf<kSharedPitch, kKeepsRows>;

/// To whole panels, or whole slabs.
constexpr int padded(int size) {
  constexpr int kUnit = kSlab > 0 ? kSlab : kPanel;
  return (size + kUnit - 1) / kUnit * kUnit;
}
constexpr int chunks_for(int columns) { return (columns + kChunkElements - 1) / kChunkElements; }

__forceinline__ int thread_index() { return threadIdx.x; }

/// Whether a job for one warp falls to this one. They take turns, or the first warps of all blocks
/// would crowd one scheduler.
__forceinline__ bool has_turn(int job) {
  return kWarps == 1 || warp_index() == (blockIdx.x + job) % kWarps;
}

template <class Visit>
__forceinline__ void for_each_index(int first, int end, Visit visit) {
#pragma unroll 1
  for (int index = first + thread_index(); index < end; index += kThreads) visit(index);
}

/// Finishes an unknown of one triangle. Cholesky's upper triangle is stored as the adjoint of the
/// lower, with which it shares the diagonal.
template <bool Lower>
class Division {
 public:
  __forceinline__ explicit Division(Number diagonal)
      : divisor_(kIsCholesky && !Lower ? conjugate(diagonal) : diagonal) {}

  __forceinline__ Number operator()(Number value) const {
    return (Lower ? kUnitLower : kUnitUpper) ? value : divisor_.divide(value);
  }

 private:
  Divisor<Number> divisor_;
};

/// Solves with a triangle of the panel that starts at (first, first).
template <bool Lower, class M, int Length>
__forceinline__ void solve_with_panel(M a, int first, Number (&y)[Length]) {
  solve_triangle<Lower>(
      y, [&](int i, Number(&row)[Length]) { a.read(row, first + i, first); },
      [](int, Number diagonal, Number value) { return Division<Lower>(diagonal)(value); });
}

/// The same for `Length` entries of `y`, from (row, column) down.
template <bool Lower, int Length, class M>
__forceinline__ void solve_column(M a, int first, Matrix y, int row, int column) {
  // Or the compiler would hold the whole triangle in registers from one column to the next.
  asm volatile("" ::: "memory");
  Number own[Length];
#pragma unroll
  for (int k = 0; k < Length; ++k) own[k] = y(row + k, column);
  solve_with_panel<Lower>(a, first, own);
#pragma unroll
  for (int k = 0; k < Length; ++k) y(row + k, column) = own[k];
}

/// Subtracts from the rows of `target`, from `begin` up to `end`, the panel's columns of `a` times
/// the panel's rows of `target`. A thread keeps one chunk of each of the latter in registers and
/// goes up its columns. With `LowerOnly` it stops at the diagonal, which starts at (begin, 0).
template <bool LowerOnly = false, class M>
__forceinline__ void subtract_panel(M a, int first, M target, int begin, int end, int columns) {
  /// Rows in flight together. Scratch is further away.
  constexpr int kBatch = M::kIsShared ? 2 : 4;
  if (begin >= end || columns <= 0) return;
  const int across = min(chunks_for(columns), kThreads);
  const int down = kThreads / across;
  const int last = end - 1 - thread_index() / across;
  if (thread_index() >= across * down || last < begin) return;
#pragma unroll 1
  for (int column = thread_index() % across * kChunkElements; column < columns;
       column += across * kChunkElements) {
    WideChunk tops[kPanel];
#pragma unroll
    for (int k = 0; k < kPanel; ++k) tops[k] = target.chunk(first + k, column);
    const int highest = LowerOnly ? begin + column : begin;
#pragma unroll 1
    for (int row = last; row >= highest; row -= kBatch * down) {
      WideChunk values[kBatch]{};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (row - i * down >= highest) values[i] = target.chunk(row - i * down, column);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        Strip multipliers;
        a.read(multipliers, max(row - i * down, highest), first);
#pragma unroll
        for (int k = 0; k < kPanel; ++k) subtract_multiple(values[i], multipliers[k], tops[k]);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (row - i * down >= highest) target.chunk(row - i * down, column) = values[i];
      }
    }
  }
}

}  // namespace numkiln::linalg
