#pragma once

// The operators and functions that a formula may use.

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "expression/builder.hpp"

namespace numkiln::expression {

/// A value of a formula. Only a complex one has an imaginary part.
struct Quantity {
  Quantity() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a real value is a quantity
  Quantity(Value real) : re(real) {}
  Quantity(Value real, Value imaginary) : re(real), im(imaginary) {}

  [[nodiscard]] bool is_complex() const { return im.builder != nullptr; }
  [[nodiscard]] DType dtype() const {
    if (!is_complex()) return re.type;
    return re.type == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128;
  }

  Value re;
  Value im;
};

/// How NumPy brings the arguments of a function to one type.
enum class Typing : std::uint8_t {
  /// Their common type.
  kCommon,
  /// The same, but booleans become int8.
  kNumeric,
  /// The same, but booleans are refused.
  kSigned,
  /// The narrowest real or complex type that holds them.
  kInexact,
  /// Integers and booleans become float64.
  kQuotient,
  /// Only integers and booleans.
  kBits,
  /// Only integers, and booleans as int8.
  kShift,
  // These have rules of their own.
  kComparison,
  kPower,
  kWhere,
  kCast,
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the tables
struct Function {
  /// Each is given its first argument again in place of those that it lacks.
  using OfReals = Value (*)(Value, Value, Value);
  using OfComplex = Quantity (*)(const Quantity&, const Quantity&);
  using OfPlain = WideNumber (*)(const WideNumber&, const WideNumber&);

  std::string_view name;
  int arity;
  Typing typing;
  /// Also for integers and booleans.
  OfReals real = nullptr;
  /// Null if it takes no complex numbers.
  OfComplex complex = nullptr;
  /// Python's own arithmetic, under which plain numbers stay plain. A function has none.
  OfPlain plain = nullptr;
  /// For kCast.
  DType target = DType::kBool;
};

/// The type in which a function works on arguments of a common type. Throws DTypeError, with a bare
/// complaint, if it does not take them.
DType working_type(const Function& function, const CommonType& common);

/// These are null if there is none.
const Function* find_operator(std::string_view symbol, int arity);
const Function* find_function(std::string_view name);

std::vector<std::string_view> function_names();

}  // namespace numkiln::expression
