#include "workloads/random.hpp"

#include <algorithm>

namespace numkiln::workloads {

Array uniform_array(DType dtype, const Shape& shape, double low, double high, Random& random) {
  Array array = Array::empty(dtype, shape);
  visit_inexact(dtype, [&]<class T>(T) {
    using Real = RealOf<T>;
    std::generate_n(
        static_cast<Real*>(array.mutable_data()), array.size() * (kIsComplex<T> ? 2 : 1),
        [&] { return static_cast<Real>(low + (high - low) * random.uniform<double>()); });
  });
  return array;
}

}  // namespace numkiln::workloads
