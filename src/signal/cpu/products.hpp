#pragma once

#include <complex>
#include <cstdint>
#include <variant>

namespace numkiln::signal {

/// Factors for the two parts of a number, which scale it and may conjugate it.
template <class T>
struct Signs {
  T in = 1;
  T re_out = 1;
  T im_out = 1;
};

/// Each of `count` complex numbers times its factor. The steps count reals, and `to` may be `from`.
template <class T>
struct Products {
  const T* from;
  std::int64_t from_step;
  const std::complex<T>* factors;
  std::int64_t count;
  T* to;
  std::int64_t to_step;
  Signs<T> signs;
};

using AnyProducts = std::variant<Products<float>, Products<double>>;

void multiply(const AnyProducts& products);

}  // namespace numkiln::signal
