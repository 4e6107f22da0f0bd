#pragma once

// What the library knows about element types beyond their names and sizes.

#include <complex>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "core/text.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/error.hpp"

namespace numkiln {

inline constexpr std::size_t kDTypeCount = static_cast<std::size_t>(DType::kComplex128) + 1;

/// NumPy's letter for a family of types.
enum class DTypeKind : char {
  kBool = 'b',
  kSigned = 'i',
  kUnsigned = 'u',
  kReal = 'f',
  kComplex = 'c',
};

DTypeKind kind_of(DType dtype);
std::optional<DType> find_dtype(DTypeKind kind, std::int64_t size);

inline bool is_complex(DType dtype) { return kind_of(dtype) == DTypeKind::kComplex; }
inline bool is_real(DType dtype) { return kind_of(dtype) == DTypeKind::kReal; }
inline bool is_inexact(DType dtype) { return is_real(dtype) || is_complex(dtype); }
inline bool is_integer(DType dtype) {
  return kind_of(dtype) == DTypeKind::kSigned || kind_of(dtype) == DTypeKind::kUnsigned;
}

/// The bytes in a real number or in one part of a complex one.
inline std::int64_t component_size(DType dtype) {
  return is_complex(dtype) ? size_of(dtype) / 2 : size_of(dtype);
}

/// The type of one part of a complex number; any other type itself.
inline DType component_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

/// The type in which NumPy combines arrays of two types.
DType promote(DType left, DType right);

/// As in numpy.linalg, integers and booleans count as float64.
inline DType as_inexact(DType dtype) { return is_inexact(dtype) ? dtype : DType::kFloat64; }

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<std::complex<T>> = true;

/// T itself, or the type of its parts if it is complex.
template <class T>
using RealOf = decltype(std::real(T{}));

/// Calls `visitor(T{})` with float for float32, and else with double.
template <class Visitor>
decltype(auto) visit_real(DType dtype, const Visitor& visitor) {
  return dtype == DType::kFloat32 ? visitor(float{}) : visitor(double{});
}

/// Calls `visitor(T{})` for the C++ type of float32, float64, complex64 or complex128.
template <class Visitor>
decltype(auto) visit_inexact(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::kFloat32: return visitor(float{});
    case DType::kFloat64: return visitor(double{});
    case DType::kComplex64: return visitor(std::complex<float>{});
    case DType::kComplex128: return visitor(std::complex<double>{});
    default: throw DTypeError(concat("no arithmetic is done in ", dtype));
  }
}

/// Calls `visitor(T{})` for the C++ type of `dtype`. float16 has none, and throws.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::kBool: return visitor(bool{});
    case DType::kInt8: return visitor(std::int8_t{});
    case DType::kInt16: return visitor(std::int16_t{});
    case DType::kInt32: return visitor(std::int32_t{});
    case DType::kInt64: return visitor(std::int64_t{});
    case DType::kUInt8: return visitor(std::uint8_t{});
    case DType::kUInt16: return visitor(std::uint16_t{});
    case DType::kUInt32: return visitor(std::uint32_t{});
    case DType::kUInt64: return visitor(std::uint64_t{});
    default: return visit_inexact(dtype, visitor);
  }
}

}  // namespace numkiln
