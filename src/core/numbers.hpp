#pragma once

// Plain numbers, on their way to a type.

#include <algorithm>
#include <complex>
#include <cstdint>

#include "numkiln/operand.hpp"

namespace numkiln {

__extension__ using Int128 = __int128;

/// A Number with room for what arithmetic makes of it, such as 10**23.
struct WideNumber {
  enum class Kind : std::uint8_t { kBool, kInteger, kReal, kComplex };

  static WideNumber of(const Number& number);
  /// The first element of an array on the CPU.
  static WideNumber of(const Array& array);
  static WideNumber boolean(bool value) { return {Kind::kBool, value ? 1 : 0, value ? 1.0 : 0.0}; }
  static WideNumber whole(Int128 value) {
    return {Kind::kInteger, value, static_cast<double>(value)};
  }
  static WideNumber real(double value) { return {Kind::kReal, 0, value}; }
  static WideNumber complex(std::complex<double> value) { return {Kind::kComplex, 0, value}; }

  [[nodiscard]] bool is_whole() const { return kind <= Kind::kInteger; }
  /// The type that NumPy gives it alone.
  [[nodiscard]] DType default_type() const;
  /// Whether `dtype` holds it, but for rounding.
  [[nodiscard]] bool fits(DType dtype) const;
  /// The bytes of its real or imaginary part as `dtype` has them, from the low end of a word.
  [[nodiscard]] std::uint64_t bits(DType dtype, bool imaginary = false) const;

  Kind kind = Kind::kBool;
  /// Only if it is whole.
  Int128 integer = 0;
  std::complex<double> value;
};

/// The type in which NumPy combines arrays of one type with a plain number.
DType promote(DType dtype, WideNumber::Kind kind);

/// The type of some arrays and plain numbers together.
class CommonType {
 public:
  void add(DType dtype);
  void add(WideNumber::Kind kind) { kind_ = std::max(kind_, kind); }
  [[nodiscard]] DType get() const { return promote(dtype_, kind_); }
  /// The same for a function of real numbers, such as a sine. It is at least float32.
  [[nodiscard]] DType get_inexact() const;

 private:
  DType dtype_ = DType::kBool;
  /// int8 and uint16 make int32, and yet float32 holds both.
  DType with_float32_ = DType::kFloat32;
  bool has_inexact_ = false;
  WideNumber::Kind kind_ = WideNumber::Kind::kBool;
};

}  // namespace numkiln
