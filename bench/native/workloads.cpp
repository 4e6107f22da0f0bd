// The generators and checks of the tests and the demo, for the Python harness.

#include <cstring>

#include "core/dtypes.hpp"
#include "workloads/linear_systems.hpp"

using numkiln::Array;
using numkiln::DType;

namespace {

/// By NumPy's letter: f, d, F or D.
DType dtype_of(char letter) {
  switch (letter) {
    case 'f': return DType::kFloat32;
    case 'd': return DType::kFloat64;
    case 'F': return DType::kComplex64;
    default: return DType::kComplex128;
  }
}

}  // namespace

extern "C" void fill_uniform(char type, std::int64_t count, void* numbers) {
  const Array made = numkiln::workloads::make_systems({dtype_of(type), count, 1, 0}).a;
  std::memcpy(numbers, made.data(), static_cast<std::size_t>(count * size_of(made.dtype())));
}

/// The largest residual of every `step`-th system, as a share of its limit.
extern "C" double residual_share(char type, int order, std::int64_t count, const void* a,
                                 const void* b, const void* x, std::int64_t step) {
  const DType dtype = dtype_of(type);
  const numkiln::workloads::LinearSystems systems{Array::borrow(a, dtype, {count, order, order}),
                                                  Array::borrow(b, dtype, {count, order, 1})};
  return largest_residual(systems, Array::borrow(x, dtype, {count, order, 1}), step) /
         numkiln::workloads::residual_limit(dtype);
}
