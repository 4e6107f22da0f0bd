// A loop over Eigen's PartialPivLU, with the order known at compile time.

#include <Eigen/LU>
#include <complex>
#include <cstdint>

namespace {

template <class T, int Order>
bool solve_each(std::int64_t count, const T* a, const T* b, T* x) {
  using Matrix = Eigen::Matrix<T, Order, Order>;
  using Vector = Eigen::Matrix<T, Order, 1>;
  for (std::int64_t system = 0; system < count; ++system) {
    const Eigen::PartialPivLU<Matrix> factors(Eigen::Map<const Matrix>(a + system * Order * Order));
    Eigen::Map<Vector>(x + system * Order) =
        factors.solve(Eigen::Map<const Vector>(b + system * Order));
  }
  return true;
}

template <class T, int... Orders>
bool solve_as(int order, std::int64_t count, const void* a, const void* b, void* x) {
  return (
      (order == Orders && solve_each<T, Orders>(count, static_cast<const T*>(a),
                                                static_cast<const T*>(b), static_cast<T*>(x))) ||
      ...);
}

}  // namespace

/// The matrices are column-major. False if this order was not compiled.
extern "C" bool solve(char type, int order, std::int64_t count, const void* a, const void* b,
                      void* x) {
  switch (type) {
    case 'f': return solve_as<float, ORDERS>(order, count, a, b, x);
    case 'd': return solve_as<double, ORDERS>(order, count, a, b, x);
    case 'F': return solve_as<std::complex<float>, ORDERS>(order, count, a, b, x);
    default: return solve_as<std::complex<double>, ORDERS>(order, count, a, b, x);
  }
}
