#pragma once

// Load and store for threads that share one system, whose shape they need not know in advance.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// Calls `write(row, column, read(row, column))` for every entry, with neighbouring members on
/// neighbouring entries. Each makes `Batch` reads before it writes, so that they are in flight
/// together.
template <int Members, Layout Walk, int Batch = 4, class Read, class Write>
__forceinline__ void transfer(int member, int rows, int columns, Read read, Write write) {
  constexpr bool kByColumns = Walk == Layout::kByColumns;
  const int lines = kByColumns ? columns : rows;
  const int length = kByColumns ? rows : columns;
  if (length == 0) return;
  const int line_step = Members / length;
  const int place_step = Members % length;
  int line = member / length;
  int place = member % length;
#pragma unroll 1
  while (line < lines) {
    decltype(read(0, 0)) values[Batch]{};
    int at_line[Batch];
    int at_place[Batch];
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      at_line[i] = line;
      at_place[i] = place;
      if (line < lines) values[i] = kByColumns ? read(place, line) : read(line, place);
      place += place_step;
      line += line_step + (place >= length ? 1 : 0);
      place -= place >= length ? length : 0;
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      if (at_line[i] >= lines) continue;
      write(kByColumns ? at_place[i] : at_line[i], kByColumns ? at_line[i] : at_place[i],
            values[i]);
    }
  }
}

/// Copies `*from(row, column)` to `*to(row, column)` where `is_given(row, column)`, and zeros
/// elsewhere. With `ToShared` all copies are in flight at once, until `await_copies`.
template <class Value, int Members, Layout Walk, bool ToShared, class IsGiven, class From, class To>
__forceinline__ void start_loading(int member, int rows, int columns, IsGiven is_given, From from,
                                   To to) {
  if constexpr (ToShared) {
    transfer<Members, Walk, 1>(
        member, rows, columns, is_given, [&](int row, int column, bool given) {
          if (given) copy_to_shared<sizeof(Value)>(to(row, column), from(row, column));
          if (!given) *to(row, column) = Value{};
        });
  } else {
    transfer<Members, Walk, (sizeof(Value) > 8 ? 4 : 8)>(
        member, rows, columns,
        [&](int row, int column) { return is_given(row, column) ? *from(row, column) : Value{}; },
        [&](int row, int column, Value value) { *to(row, column) = value; });
  }
}

/// Of the indices below `end`, the first for which `holds`, counted from 1; else 0. A group of
/// `Width` lanes finds it.
template <int Width, class Holds>
__forceinline__ int first_where(int end, Holds holds) {
  unsigned earliest = 0;
  for (int index = threadIdx.x % Width; index < end; index += Width) {
    if (holds(index)) earliest = max(earliest, ~static_cast<unsigned>(index));
  }
  return static_cast<int>(~group_max<Width>(earliest) + 1);
}

/// A row or column that may become the pivot.
struct Candidate {
  SizeBits size;
  int place;
};

/// The largest of a group's candidates, and the first of equals.
template <int Width>
__forceinline__ Candidate best_of(Candidate own) {
  const SizeBits size = group_max<Width>(own.size);
  const unsigned earliest = own.size == size ? ~static_cast<unsigned>(own.place) : 0;
  return {size, static_cast<int>(~group_max<Width>(earliest))};
}

}  // namespace numkiln::linalg
