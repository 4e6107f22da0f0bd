#pragma once

// The operations of a routine on a block of elements, for this processor's instruction set.

#include <array>
#include <cstdint>

#include "expression/routine.hpp"

namespace numkiln::expression {

/// One operation on contiguous numbers. The result may be exactly one of the arguments.
struct Step {
  using Function = void (*)(void* result, const void* a, const void* b, const void* c,
                            std::int64_t count, void* callee);

  Function function = nullptr;
  /// The function of a maths library that it calls.
  void* callee = nullptr;
};

/// For an operation from kConvert on. `first_type` is that of its first argument.
Step find_step(const Instruction& instruction, DType first_type);

/// Rows of elements that lie in an array. The steps are in bytes.
struct Tile {
  char* first;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step;
  std::int64_t column_step;

  [[nodiscard]] std::int64_t count() const { return rows * columns; }
  /// Whether elements of `size` bytes lie without gaps.
  [[nodiscard]] bool is_contiguous(std::int64_t size) const {
    return column_step == size && (rows == 1 || row_step == columns * size);
  }
};

/// Move numbers of `size` bytes between a tile and contiguous memory.
struct Movers {
  void (*pack)(const Tile& from, void* to);
  void (*unpack)(const void* from, const Tile& to);
  /// All numbers of each element, to rows that are `pitch` bytes apart.
  void (*split)(const Tile& from, int width, void* to, std::int64_t pitch);
  /// The reverse, for the parts of complex numbers.
  void (*join)(const void* real, const void* imaginary, const Tile& to);
  /// Each element lies `indices[i] * step` bytes beyond its place in the tile.
  void (*gather32)(const Tile& from, const void* indices, std::int64_t step, void* to);
  void (*gather64)(const Tile& from, const void* indices, std::int64_t step, void* to);
};

Movers find_movers(std::int64_t size);

}  // namespace numkiln::expression
