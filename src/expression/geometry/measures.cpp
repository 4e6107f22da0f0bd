#include "expression/geometry/measures.hpp"

#include <numeric>

#include "expression/values.hpp"

namespace numkiln::expression {
namespace {

enum SumIndex : std::uint8_t { kPowerA, kSquaresA, kPowerB, kSquaresB, kProducts };

/// The bits of an exponent field, in the integers as wide as `real`.
Value exponent(Value real, int field) {
  const int mantissa_bits = real.type == DType::kFloat32 ? 23 : 52;
  return real.builder->constant(bits_type(real.type, DTypeKind::kSigned),
                                static_cast<std::uint64_t>(field) << mantissa_bits);
}

int exponent_of_infinity(Value real) { return real.type == DType::kFloat32 ? 255 : 2047; }

Value bits_of(Value real) { return reinterpret(real, bits_type(real.type, DTypeKind::kSigned)); }

/// The largest power of two that one of the numbers reaches, kept where its reciprocal is normal.
Value leading_power(const Vector& numbers) {
  const Value model = numbers.front();
  const int all_ones = exponent_of_infinity(model);
  Value largest = exponent(model, 1);
  for (const Value number : numbers)
    largest = maximum(largest, bits_of(number) & exponent(model, all_ones));
  return reinterpret(minimum(largest, exponent(model, all_ones - 2)), model.type);
}

Vector over_power(Vector numbers, Value power) {
  const Value reciprocal =
      reinterpret(exponent(power, exponent_of_infinity(power) - 1) - bits_of(power), power.type);
  for (Value& number : numbers) number = number * reciprocal;
  return numbers;
}

Vector products(Vector a, const Vector& b) {
  for (std::size_t at = 0; at < a.size(); ++at) a[at] = a[at] * b[at];
  return a;
}

Value total(const Vector& terms) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms.front(),
                         [](Value sum, Value term) { return sum + term; });
}

}  // namespace

Sums sum_coordinates(Measure measure, std::span<const Vector> vectors) {
  if (measure == Measure::kDistance) {
    Vector difference = vectors[0];
    for (std::size_t at = 0; at < difference.size(); ++at)
      difference[at] = difference[at] - vectors[1][at];
    return sum_coordinates(Measure::kNorm, {&difference, 1});
  }
  Sums sums;
  std::vector<Vector> scaled;
  for (const Vector& vector : vectors) {
    sums.push_back(leading_power(vector));
    scaled.push_back(over_power(vector, sums.back()));
    sums.push_back(total(products(scaled.back(), scaled.back())));
  }
  if (measure == Measure::kCosine) sums.push_back(total(products(scaled[0], scaled[1])));
  return sums;
}

Sums merge_sums(Measure measure, std::span<const Vector> sums) {
  Sums merged;
  std::vector<Vector> ratios;
  for (int power = kPowerA; power + 1 < sum_count(measure); power += 2) {
    merged.push_back(leading_power(sums[power]));
    ratios.push_back(over_power(sums[power], merged.back()));
    merged.push_back(total(products(products(sums[power + 1], ratios.back()), ratios.back())));
  }
  if (measure == Measure::kCosine)
    merged.push_back(total(products(products(sums[kProducts], ratios[0]), ratios[1])));
  return merged;
}

Value finish(Measure measure, const Sums& sums) {
  if (measure != Measure::kCosine) return sqrt(sums[kSquaresA]) * sums[kPowerA];
  // With one root, a vector has a cosine of exactly 1 with itself.
  return minimum(maximum(sums[kProducts] / sqrt(sums[kSquaresA] * sums[kSquaresB]), -1), 1);
}

}  // namespace numkiln::expression
