#pragma once

// A team applies one reflector to its columns, which is nearly all the work of a fit.

#include "linalg/cuda/reflector.cuh"
#include "linalg/cuda/row_operations.cuh"
#include "linalg/cuda/team.cuh"

namespace numkiln::linalg {

/// The chunks of a column that a lane has registers for. 0 if the columns are too long.
inline constexpr int kHeldChunks = constants::kHeldChunks;

__forceinline__ void note_norm(const Workspace& work, int column, bool is_there, Real norm) {
  if (column < work.order() && is_there && leads_crew()) work.squared_norms()[column] = norm;
}

/// Calls `change(chunk, entries)` on a column, from `first_chunk` on. For a
/// column of the matrix, notes the squared norm of its rows from `first_row` on.
template <class Change>
__forceinline__ void rewrite(const Workspace& work, int column, bool is_there, int first_chunk,
                             int first_row, Change change) {
  const Real norm =
      sum_chunks<Real>(is_there, first_chunk, work.chunks(), [&](int chunk, Real& sum) {
        WideChunk entries = work.chunks_of(column)[chunk];
        change(chunk, entries);
        work.chunks_of(column)[chunk] = entries;
#pragma unroll
        for (int i = 0; i < kChunkElements; ++i) {
          if (chunk * kChunkElements + i >= first_row) sum += squared(entries.values[i]);
        }
      });
  note_norm(work, column, is_there, norm);
}

__forceinline__ void subtract_inner_product(Number& sum, const WideChunk& u,
                                            const WideChunk& entries) {
#pragma unroll
  for (int i = 0; i < kChunkElements; ++i) {
    sum = subtract_product(sum, conjugate(u.values[i]), entries.values[i]);
  }
}

/// Reads each column, and the reflector with it, twice.
__forceinline__ void reflect_in_memory(const Workspace& work, int k, Number weight, int begin,
                                       int end) {
  const WideChunk* const reflector = work.chunks_of(work.reflector());
  const int first_chunk = k / kChunkElements;
  for_each_column(begin, end, [&](int column, bool is_there) {
    const auto negated =
        sum_chunks<Number>(is_there, first_chunk, work.chunks(), [&](int chunk, Number& sum) {
          subtract_inner_product(sum, WideChunk{reflector[chunk]},
                                 WideChunk{work.chunks_of(column)[chunk]});
        });
    const Number share = multiply(negated, scale(weight, -1));
    rewrite(work, column, is_there, first_chunk, k + 1, [&](int chunk, WideChunk& entries) {
      subtract_multiple(entries, share, WideChunk{reflector[chunk]});
    });
  });
}

/// Reads each column once, and the reflector once for all. As the rows run out, it hands over to
/// a version with fewer slots.
template <int Slots>
__forceinline__ void reflect_in_registers(const Workspace& work, int k, Number weight, int begin,
                                          int end) {
  constexpr int kVersions = 4;
  constexpr int kFullSlots = Slots - (kHeldChunks + kVersions - 1) / kVersions;
  if constexpr (kFullSlots > 0) {
    if (work.chunks() - k / kChunkElements <= kFullSlots * kCrewLanes) {
      return reflect_in_registers<kFullSlots>(work, k, weight, begin, end);
    }
  }
  const int first = k / kChunkElements + member_index() % kCrewLanes;
  const auto is_filled = [&](int slot) {
    return slot < kFullSlots || first + slot * kCrewLanes < work.chunks();
  };
  const auto read = [&](WideChunk(&held)[Slots], const WideChunk* column, bool is_there) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      held[slot] = {};
      if (is_there && is_filled(slot)) held[slot] = column[first + slot * kCrewLanes];
    }
  };

  WideChunk u[Slots];
  read(u, work.chunks_of(work.reflector()), true);
  for_each_column(begin, end, [&](int column, bool is_there) {
    WideChunk* const home = work.chunks_of(column);
    WideChunk entries[Slots];
    read(entries, home, is_there);
    // Two sums halve the chain of dependent instructions.
    Number negated[2]{};
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      subtract_inner_product(negated[slot % 2], u[slot], entries[slot]);
    }
    const Number share =
        multiply(group_sum<kCrewLanes>(plus(negated[0], negated[1])), scale(weight, -1));
    Real norms[2]{};
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      subtract_multiple(entries[slot], share, u[slot]);
      if (is_there && is_filled(slot)) home[first + slot * kCrewLanes] = entries[slot];
#pragma unroll
      for (int i = 0; i < kChunkElements; ++i) {
        if (slot > 0 || first * kChunkElements + i > k) {
          norms[slot % 2] = add_square(norms[slot % 2], entries[slot].values[i]);
        }
      }
    }
    note_norm(work, column, is_there, group_sum<kCrewLanes>(norms[0] + norms[1]));
  });
}

/// Applies I - weight u u^H, for the reflector u of step `k`, to the columns from `begin` up to
/// `end`, and notes their squared norms below row `k`.
template <int Held = kHeldChunks>
__forceinline__ void reflect(const Workspace& work, int k, Number weight, int begin, int end) {
  if constexpr (Held > 0) {
    reflect_in_registers<Held>(work, k, weight, begin, end);
  } else {
    reflect_in_memory(work, k, weight, begin, end);
  }
  await_team();
}

}  // namespace numkiln::linalg
