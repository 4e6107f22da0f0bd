#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <complex>
#include <vector>

#include "numkiln/numkiln.hpp"
#include "workloads/random.hpp"

namespace numkiln::testing {

/// Holds every value of every type that the tests use.
using Exact = std::complex<long double>;

/// A row-major array of `dtype` on `device`. Real types take the real parts.
Array make_array(DType dtype, const Shape& shape, const std::vector<Exact>& values,
                 Device device = Device::cpu());

/// The elements in row-major order, read one by one without the library's copies.
std::vector<Exact> values_of(const Array& array);
std::vector<int> integers_of(const Array& array);

/// All bits set: NaN in every real or complex type, and -1 as an integer.
Array poisoned(DType dtype, const Shape& shape, Device device);

/// Makes a call write its results to poisoned memory.
Execution poisoning(DeviceChoice device = {});

/// The elements of a host array in another layout on `device`: the axes in a random order, some
/// reversed, with gaps and an offset. The gaps are poisoned.
struct Scrambled {
  Array view;
  /// All of the memory, as one axis.
  Array whole;
};
Scrambled scramble(const Array& host, Device device, workloads::Random& random);

/// The same elements, one byte off their alignment.
Array misaligned(const Array& host, Device device);

bool is_nan(Exact value);

/// Whether the arrays have one type and shape, and equal elements. NaN equals NaN.
::testing::AssertionResult identical(const Array& actual, const Array& expected);

/// Whether no element is further from the expected one than `tolerance` times the largest.
::testing::AssertionResult close(const std::vector<Exact>& actual,
                                 const std::vector<Exact>& expected, double tolerance);

/// Matches a function that throws an `E` whose message holds `text`.
template <class E>
auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<E>(::testing::HasSubstr(text));
}

}  // namespace numkiln::testing
