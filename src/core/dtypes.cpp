#include "core/dtypes.hpp"

#include <algorithm>
#include <array>

namespace numkiln {
namespace {

struct Description {
  std::string_view name;
  DTypeKind kind;
  std::int64_t size;
};

// In the order of the enumeration.
constexpr std::array<Description, 14> kDescriptions{{
    {"bool", DTypeKind::kBool, 1},
    {"int8", DTypeKind::kSigned, 1},
    {"int16", DTypeKind::kSigned, 2},
    {"int32", DTypeKind::kSigned, 4},
    {"int64", DTypeKind::kSigned, 8},
    {"uint8", DTypeKind::kUnsigned, 1},
    {"uint16", DTypeKind::kUnsigned, 2},
    {"uint32", DTypeKind::kUnsigned, 4},
    {"uint64", DTypeKind::kUnsigned, 8},
    {"float16", DTypeKind::kReal, 2},
    {"float32", DTypeKind::kReal, 4},
    {"float64", DTypeKind::kReal, 8},
    {"complex64", DTypeKind::kComplex, 8},
    {"complex128", DTypeKind::kComplex, 16},
}};

const Description& describe(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= kDescriptions.size()) throw DTypeError(concat(index, " is not a DType"));
  return kDescriptions[index];
}

/// The bytes of the narrowest real type that holds every value, or of float64.
std::int64_t precision_of(DType dtype) {
  return is_inexact(dtype) ? component_size(dtype) : std::min<std::int64_t>(2 * size_of(dtype), 8);
}

DType promote_integers(DType left, DType right) {
  if (kind_of(left) == kind_of(right)) return size_of(left) > size_of(right) ? left : right;
  if (kind_of(left) == DTypeKind::kUnsigned) std::swap(left, right);
  return find_dtype(DTypeKind::kSigned, std::max(size_of(left), 2 * size_of(right)))
      .value_or(DType::kFloat64);
}

}  // namespace

std::string_view name_of(DType dtype) { return describe(dtype).name; }
std::int64_t size_of(DType dtype) { return describe(dtype).size; }
DTypeKind kind_of(DType dtype) { return describe(dtype).kind; }

std::optional<DType> find_dtype(DTypeKind kind, std::int64_t size) {
  for (std::size_t index = 0; index < kDescriptions.size(); ++index) {
    if (kDescriptions[index].kind == kind && kDescriptions[index].size == size) {
      return static_cast<DType>(index);
    }
  }
  return std::nullopt;
}

DType promote(DType left, DType right) {
  if (left == DType::kBool || right == DType::kBool) return left == DType::kBool ? right : left;
  if (is_integer(left) && is_integer(right)) return promote_integers(left, right);
  const std::int64_t precision = std::max(precision_of(left), precision_of(right));
  if (is_complex(left) || is_complex(right)) {
    return precision == 8 ? DType::kComplex128 : DType::kComplex64;
  }
  if (precision == 2) return DType::kFloat16;
  return precision == 8 ? DType::kFloat64 : DType::kFloat32;
}

}  // namespace numkiln
