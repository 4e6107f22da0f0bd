// A loop over OpenBLAS's gesv, on one thread.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Gesv = void(const int* order, const int* columns, void* a, const int* a_pitch, int* pivots,
                  void* b, const int* b_pitch, int* info);
Gesv sgesv_, dgesv_, cgesv_, zgesv_;
void openblas_set_num_threads(int count);
}
// NOLINTEND(readability-identifier-naming)

namespace {

/// gesv destroys its matrix. A copy in the cache costs less than writing factors back to memory.
template <class T>
bool solve_each(Gesv gesv, int order, std::int64_t count, const void* a, const void* b, void* x) {
  constexpr int kColumns = 1;
  std::vector<T> matrix(static_cast<std::size_t>(order) * order);
  std::vector<int> pivots(static_cast<std::size_t>(order));
  for (std::int64_t system = 0; system < count; ++system) {
    T* const solution = static_cast<T*>(x) + system * order;
    std::copy_n(static_cast<const T*>(a) + system * std::ssize(matrix), matrix.size(),
                matrix.data());
    std::copy_n(static_cast<const T*>(b) + system * order, order, solution);
    int info = 0;
    gesv(&order, &kColumns, matrix.data(), &order, pivots.data(), solution, &order, &info);
  }
  return true;
}

}  // namespace

/// The matrices are column-major.
extern "C" bool solve(char type, int order, std::int64_t count, const void* a, const void* b,
                      void* x) {
  openblas_set_num_threads(1);
  switch (type) {
    case 'f': return solve_each<float>(sgesv_, order, count, a, b, x);
    case 'd': return solve_each<double>(dgesv_, order, count, a, b, x);
    case 'F': return solve_each<std::complex<float>>(cgesv_, order, count, a, b, x);
    default: return solve_each<std::complex<double>>(zgesv_, order, count, a, b, x);
  }
}
