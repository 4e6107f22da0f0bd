#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "numkiln/export.hpp"

namespace numkiln {

/// The type of an array's elements.
enum class DType : std::uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

/// NumPy's name for the type, such as "complex64".
NUMKILN_API std::string_view name_of(DType dtype);

/// The bytes in one element.
NUMKILN_API std::int64_t size_of(DType dtype);

/// The DType of a C++ type.
template <class T>
consteval DType dtype_of() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<Plain> && sizeof(T) == 1) {
    return std::is_signed_v<Plain> ? DType::kInt8 : DType::kUInt8;
  } else if constexpr (std::is_integral_v<Plain> && sizeof(T) == 2) {
    return std::is_signed_v<Plain> ? DType::kInt16 : DType::kUInt16;
  } else if constexpr (std::is_integral_v<Plain> && sizeof(T) == 4) {
    return std::is_signed_v<Plain> ? DType::kInt32 : DType::kUInt32;
  } else if constexpr (std::is_integral_v<Plain> && sizeof(T) == 8) {
    return std::is_signed_v<Plain> ? DType::kInt64 : DType::kUInt64;
  } else if constexpr (std::is_same_v<Plain, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<Plain, double>) {
    return DType::kFloat64;
  } else if constexpr (std::is_same_v<Plain, std::complex<float>>) {
    return DType::kComplex64;
  } else {
    static_assert(std::is_same_v<Plain, std::complex<double>>, "no DType matches this type");
    return DType::kComplex128;
  }
}

}  // namespace numkiln
