#pragma once

namespace numkiln::linalg {

/// How a kernel walks an operand in global memory. Any operand can be walked by rows or by columns;
/// the right choice makes neighbouring lanes touch neighbouring addresses.
enum class Layout : unsigned char {
  /// Row-major systems back to back, from a multiple of 16 bytes on.
  kPacked,
  kByRows,
  kByColumns,
};

}  // namespace numkiln::linalg
