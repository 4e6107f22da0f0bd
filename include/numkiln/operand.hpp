#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include "numkiln/array.hpp"

namespace numkiln {

/// A plain number. Like one of Python in NumPy, it has a kind but no precision: it takes that of
/// the arrays that it meets. For a number with a precision, pass an array without axes.
class Number {
 public:
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  // NOLINTBEGIN(google-explicit-constructor): a call reads `{"a", 2.5}`
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T value) : value_(widened(value)) {}
  template <class T>
  Number(std::complex<T> value) : value_(std::complex<double>(value)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Value& value() const { return value_; }

 private:
  template <class T>
  static Value widened(T value) {
    if constexpr (std::is_same_v<T, bool>) {
      return value;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(value);
    } else if constexpr (std::is_signed_v<T>) {
      return static_cast<std::int64_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }

  Value value_;
};

/// An array or a plain number.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Array array) : value_(std::move(array)) {}
  template <class T>
    requires std::is_convertible_v<T, Number>
  Operand(T number) : value_(Number(number)) {}
  // NOLINTEND(google-explicit-constructor)

  /// One of these two is null.
  [[nodiscard]] const Array* array() const { return std::get_if<Array>(&value_); }
  [[nodiscard]] const Number* number() const { return std::get_if<Number>(&value_); }

 private:
  std::variant<Array, Number> value_;
};

}  // namespace numkiln
