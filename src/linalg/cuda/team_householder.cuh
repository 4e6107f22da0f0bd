#pragma once

// Householder's QR with column pivoting, for a team. The norms of the columns are summed afresh in
// the pass that updates them, which costs little and cannot drift. The matrix is first
// scaled by a power of two, so that no square overflows.

#include "linalg/cuda/team_reflect.cuh"

namespace numkiln::linalg {

/// Steps of the smallest orders are unrolled, which makes the bounds of their loops constants.
inline constexpr int kUnrolledSteps = kFixedOrder > 0 && kFixedOrder <= 8 ? kFixedOrder : 1;

/// The place, from `begin` on, of the largest of the squared norms.
__forceinline__ Candidate find_largest(const Workspace& work, int begin) {
  Candidate own{0, begin};
  for (int column = begin + member_index() % kGroupLanes; column < work.order();
       column += kGroupLanes) {
    const SizeBits size = ordered_bits(fabs(work.squared_norms()[column]));
    if (size > own.size) own = {size, column};
  }
  return best_of<kGroupLanes>(own);
}

/// In every lane of the crew.
__forceinline__ Real largest_in(const Workspace& work, int column, bool is_there) {
  Real largest = 0;
  for_each_chunk(0, is_there ? work.chunks() : 0, [&](int chunk) {
    const WideChunk entries = work.chunks_of(column)[chunk];
    largest = fmax(largest, largest_magnitude<1>(entries.values));
  });
  // In a temporary array, NVRTC 13.0 would leave the imaginary part unset.
  const Number own = Number{largest};
  const Number all[1] = {own};
  return largest_magnitude<kCrewLanes>(all);
}

/// Notes the scale of the matrix. The norms lend their room to the largest entry of each column.
__forceinline__ void choose_scale(const Workspace& work) {
  for_each_column(0, work.order(), [&](int column, bool is_there) {
    const Real largest = largest_in(work, column, is_there);
    if (is_there && leads_crew()) work.squared_norms()[column] = largest;
  });
  await_team();
  const Real power = normalizer(size_from(find_largest(work, 0).size));
  if (member_index() == 0) work.weights()[work.order()] = Number{power};
  await_team();
}

/// Scales the right-hand sides that need it, and notes the factors.
__forceinline__ void moderate_right_hand_sides(const Workspace& work, int columns) {
  for_each_column(work.order(), work.order() + columns, [&](int column, bool is_there) {
    const Real moderation = moderation_for(largest_in(work, column, is_there));
    if (is_there && leads_crew()) work.moderations()[column - work.order()] = moderation;
    if (!is_there || moderation == 1) return;
    for_each_chunk(0, work.chunks(),
                   [&](int chunk) { scale_all(work.chunks_of(column)[chunk].values, moderation); });
  });
  await_team();
}

__forceinline__ void scale_matrix(const Workspace& work) {
  const Real power = work.power();
  for_each_column(0, work.order(), [&](int column, bool is_there) {
    rewrite(work, column, is_there, 0, 0,
            [&](int, WideChunk& entries) { scale_all(entries.values, power); });
  });
  await_team();
}

__forceinline__ Number reflector_entry(int row, int k, Number below) {
  return select(row > k, below, identity(row, k));
}

/// Brings the longest column that is left to place `k`, and reflects it onto its head. Returns
/// the weight.
__forceinline__ Number make_reflector(const Workspace& work, int k, Candidate longest, Real least) {
  Number* const chosen = work.column(longest.place);
  const Reflector reflector(chosen[k], size_from(longest.size), least);
  await_team();

  for_each_index(work.padded_rows(), [&](int row) {
    const Number entry = chosen[row];
    const Number below = reflector.divisor.divide(entry);
    chosen[row] = work.column(k)[row];
    work.column(k)[row] = select(row == k, reflector.diagonal, select(row > k, below, entry));
    work.column(work.reflector())[row] = reflector_entry(row, k, below);
  });
  if (member_index() == 0) {
    work.weights()[k] = reflector.weight;
    swap_if(true, work.sources()[k], work.sources()[longest.place]);
  }
  await_team();
  return reflector.weight;
}

/// Leaves R and the reflectors as LAPACK does. The first `columns` right-hand sides ride along.
__forceinline__ void factor_by_householder(const Workspace& work, int columns, Real least_share) {
  for_each_index(work.order(), [&](int column) { work.sources()[column] = column; });
  choose_scale(work);
  scale_matrix(work);
  Real least = 0;
#pragma unroll kUnrolledSteps
  for (int k = 0; k < work.order(); ++k) {
    const Candidate longest = find_largest(work, k);
    if (k == 0) least = least_share * size_from(longest.size);
    reflect(work, k, make_reflector(work, k, longest, least), k + 1, work.order() + columns);
  }
}

/// Multiplies the right-hand sides by Q^H.
__forceinline__ void reflect_right_hand_sides(const Workspace& work, int columns) {
#pragma unroll 1
  for (int k = 0; k < work.order(); ++k) {
    for_each_index(work.padded_rows(), [&](int row) {
      work.column(work.reflector())[row] = reflector_entry(row, k, work.column(k)[row]);
    });
    await_team();
    reflect(work, k, work.weights()[k], work.order(), work.order() + columns);
  }
}

}  // namespace numkiln::linalg
