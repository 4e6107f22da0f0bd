#pragma once

// What is done for one element, as straight-line code on real numbers, integers and booleans.
// Formulas, complex numbers and geometry are all written in it, so a back end knows only these
// operations.

#include <array>
#include <cstdint>
#include <vector>

#include "numkiln/dtype.hpp"

namespace numkiln::expression {

enum class Op : std::uint8_t {
  // `immediate` is the bits; the position among the scalars; and for the rest the component.
  kConstant,
  kScalar,
  kLoad,
  /// From a table, at an index that is in range.
  kGather,
  kStore,
  /// Makes the call fail if its argument is true.
  kRefuse,

  /// A real number becomes an integer only if that can hold it.
  kConvert,
  kReinterpret,
  kSelect,
  // Integers wrap around.
  kAdd,
  kSubtract,
  kMultiply,
  /// These two are C's. An integer divisor is neither 0 nor -1.
  kDivide,
  kRemainder,
  /// These two give NaN for NaN.
  kMinimum,
  kMaximum,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,

  // For integers. A shift is by less than the width, and a power's exponent counts as unsigned.
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kWholePower,

  // For real numbers.
  kNegate,
  kAbs,
  kCopySign,
  kSqrt,
  kFloor,
  kCeil,
  kTrunc,
  kRint,
  /// All elements have one exponent. As in NumPy, 2, 0.5 and -1 give a product, root and quotient.
  kSharedPower,
  /// `immediate` is a MathFunction.
  kMath,
};

inline constexpr int kNoValue = -1;

/// Its position in the code names its value.
struct Instruction {
  Op op;
  DType type;
  std::array<int, 3> arguments{kNoValue, kNoValue, kNoValue};
  /// The array of a load, gather or store.
  int port = 0;
  std::uint64_t immediate = 0;

  friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

/// An array as the code sees it.
struct Port {
  DType type;
  /// The numbers of an element, which lie side by side: 2 for a complex number, 3 for a point.
  int width = 1;
  /// Whether each element has a row of them along the array's last axis.
  bool is_table = false;
};

struct Routine {
  /// The inputs, then the outputs.
  std::vector<Port> ports;
  int input_count = 0;
  /// What depends on scalars alone. The host runs it, once for each call.
  std::vector<Instruction> prologue;
  /// The values of the prologue that are the scalars of the body.
  std::vector<int> shared;
  /// Its stores come last. An output has one component, or the two of a complex number in order.
  std::vector<Instruction> body;
  bool body_can_refuse = false;
};

}  // namespace numkiln::expression
