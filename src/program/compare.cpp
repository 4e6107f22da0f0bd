#include <cmath>
#include <complex>
#include <limits>

#include "core/dtypes.hpp"
#include "numkiln/program.hpp"
#include "runtime/transfer.hpp"

namespace numkiln {
namespace {

/// Holds every value of every type, 64-bit integers too.
using Exact = std::complex<long double>;
using Reader = Exact (*)(const void* elements, std::int64_t position);

Reader reader_of(DType dtype) {
  if (dtype == DType::kFloat16)
    throw DTypeError("compare: no array may hold float16; convert it to float32");
  return visit_dtype(dtype, []<class T>(T) -> Reader {
    return [](const void* elements, std::int64_t position) -> Exact {
      if constexpr (std::is_same_v<T, bool>) {
        return static_cast<const char*>(elements)[position] != 0 ? 1 : 0;
      } else {
        return static_cast<Exact>(static_cast<const T*>(elements)[position]);
      }
    };
  });
}

long double modulus(Exact value) {
  if (std::isnan(value.real()) || std::isnan(value.imag()))
    return std::numeric_limits<long double>::quiet_NaN();
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

}  // namespace

Comparison compare(const Array& actual, const Array& expected, const CompareOptions& options) {
  if (actual.shape() != expected.shape()) {
    throw ArgumentError(concat("compare: the shapes must be equal, but are ", actual.shape(),
                               " and, as expected, ", expected.shape()));
  }
  if (!std::isfinite(options.atol + options.rtol) || options.atol < 0 || options.rtol < 0) {
    throw ArgumentError("compare: atol and rtol must be finite and not negative");
  }
  const Reader read_actual = reader_of(actual.dtype());
  const Reader read_expected = reader_of(expected.dtype());
  const Array got = runtime::copy_to(actual, Device::cpu(), options.stream);
  const Array wanted = runtime::copy_to(expected, Device::cpu(), options.stream);

  Comparison comparison;
  for (std::int64_t position = 0, count = got.size(); position < count; ++position) {
    const Exact value = read_actual(got.data(), position);
    const Exact target = read_expected(wanted.data(), position);
    if (value == target) continue;
    const long double error = modulus(value - target);
    if (std::isnan(error) || error > comparison.largest_error)
      comparison.largest_error = static_cast<double>(error);
    if (std::isfinite(error) && error <= options.atol + options.rtol * modulus(target)) continue;
    if (comparison.mismatches++ == 0) comparison.first = position;
  }
  return comparison;
}

}  // namespace numkiln
