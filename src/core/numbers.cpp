#include "core/numbers.hpp"

#include <bit>
#include <cstring>

#include "core/dtypes.hpp"

namespace numkiln {

static_assert(std::endian::native == std::endian::little, "a number lies at the start of a word");

WideNumber WideNumber::of(const Number& number) {
  return std::visit(
      []<class T>(T value) {
        if constexpr (std::is_same_v<T, bool>) {
          return boolean(value);
        } else if constexpr (std::is_integral_v<T>) {
          return whole(value);
        } else if constexpr (kIsComplex<T>) {
          return complex(value);
        } else {
          return real(value);
        }
      },
      number.value());
}

WideNumber WideNumber::of(const Array& array) {
  if (array.dtype() == DType::kBool) return boolean(*static_cast<const char*>(array.data()) != 0);
  return visit_dtype(array.dtype(), [&]<class T>(T value) {
    std::memcpy(&value, array.data(), sizeof value);
    return of(Number(value));
  });
}

DType WideNumber::default_type() const { return promote(DType::kBool, kind); }

bool WideNumber::fits(DType dtype) const {
  if (is_inexact(dtype)) return is_complex(dtype) || kind != Kind::kComplex;
  if (!is_whole()) return false;
  const Int128 count = dtype == DType::kBool ? 2 : Int128{1} << (8 * size_of(dtype));
  const Int128 lowest = kind_of(dtype) == DTypeKind::kSigned ? -count / 2 : 0;
  return integer >= lowest && integer < lowest + count;
}

std::uint64_t WideNumber::bits(DType dtype, bool imaginary) const {
  const double part = imaginary ? value.imag() : value.real();
  switch (component_type(dtype)) {
    case DType::kFloat32: return std::bit_cast<std::uint32_t>(static_cast<float>(part));
    case DType::kFloat64: return std::bit_cast<std::uint64_t>(part);
    default:
      return static_cast<std::uint64_t>(integer) & (~std::uint64_t{0} >> (64 - 8 * size_of(dtype)));
  }
}

DType promote(DType dtype, WideNumber::Kind kind) {
  switch (kind) {
    case WideNumber::Kind::kBool: return dtype;
    case WideNumber::Kind::kInteger: return dtype == DType::kBool ? DType::kInt64 : dtype;
    case WideNumber::Kind::kReal: return as_inexact(dtype);
    default: return promote(as_inexact(dtype), DType::kComplex64);
  }
}

void CommonType::add(DType dtype) {
  with_float32_ = promote(with_float32_, dtype);
  has_inexact_ |= is_inexact(dtype);
  dtype_ = has_inexact_ ? with_float32_ : promote(dtype_, dtype);
}

DType CommonType::get_inexact() const {
  return has_inexact_ || get() != dtype_ ? as_inexact(get()) : with_float32_;
}

}  // namespace numkiln
