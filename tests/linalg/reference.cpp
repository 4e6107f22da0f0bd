#include "linalg/reference.hpp"

#include <sys/mman.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "core/dtypes.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu/thread_pool.hpp"

#if NUMKILN_HAS_LAPACK
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Gesv = void(const int* order, const int* columns, void* a, const int* a_pitch, int* pivots,
                  void* b, const int* b_pitch, int* info);
Gesv sgesv_, dgesv_, cgesv_, zgesv_;
}
// NOLINTEND(readability-identifier-naming)
#endif

namespace numkiln::testing {
namespace {

using Matrix = std::vector<std::vector<Exact>>;

/// Reduces [A | B] until B holds the solutions, and returns the determinant of A.
Exact reduce(Matrix& rows) {
  Exact determinant = 1;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto below = rows.begin() + static_cast<std::ptrdiff_t>(k);
    const auto largest = std::ranges::max_element(
        below, rows.end(), {}, [k](const auto& row) { return std::norm(row[k]); });
    std::iter_swap(below, largest);
    const Exact pivot = rows[k][k];
    determinant *= largest == below ? pivot : -pivot;
    for (Exact& entry : rows[k]) entry /= pivot;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Exact multiplier = rows[i][k];
      for (std::size_t j = k; i != k && j < rows[i].size(); ++j)
        rows[i][j] -= multiplier * rows[k][j];
    }
  }
  return determinant;
}

template <class T>
void transpose(const T* from, int height, int width, T* to) {
  for (int at = 0; at < height * width; ++at) to[at % width * height + at / width] = from[at];
}

struct LapackResults {
  LuFactorsWithInfo factors;
  Array x;
};

template <class T>
int call_gesv([[maybe_unused]] int order, [[maybe_unused]] int columns, [[maybe_unused]] T* a,
              [[maybe_unused]] int* pivots, [[maybe_unused]] T* b) {
#if NUMKILN_HAS_LAPACK
  constexpr bool kSingle = std::is_same_v<RealOf<T>, float>;
  Gesv* const complex_gesv = kSingle ? cgesv_ : zgesv_;
  Gesv* const real_gesv = kSingle ? sgesv_ : dgesv_;
  int info = 0;
  (kIsComplex<T> ? complex_gesv : real_gesv)(&order, &columns, a, &order, pivots, b, &order, &info);
  return info;
#else
  throw std::logic_error("this build has no reference LAPACK");
#endif
}

LapackResults run_lapack(const Array& a, const Array& b) {
  const std::int64_t batch = a.shape()[0];
  const auto order = static_cast<int>(a.shape()[1]);
  const auto columns = static_cast<int>(b.shape()[2]);
  LapackResults results{
      {Array::empty(a.dtype(), a.shape()), Array::empty(DType::kInt32, {batch, order}),
       Array::empty(DType::kInt32, {batch})},
      poisoned(b.dtype(), b.shape(), Device::cpu())};
  visit_inexact(a.dtype(), [&]<class T>(T) {
    std::vector<T> matrix(static_cast<std::size_t>(order) * order);
    std::vector<T> rhs(static_cast<std::size_t>(order) * columns);
    for (std::int64_t system = 0; system < batch; ++system) {
      transpose(a.data<T>() + system * std::ssize(matrix), order, order, matrix.data());
      transpose(b.data<T>() + system * std::ssize(rhs), order, columns, rhs.data());
      const int info =
          call_gesv(order, columns, matrix.data(),
                    results.factors.pivots.mutable_data<int>() + system * order, rhs.data());
      results.factors.info.mutable_data<int>()[system] = info;
      transpose(matrix.data(), order, order,
                results.factors.lu.mutable_data<T>() + system * std::ssize(matrix));
      if (info != 0) continue;
      transpose(rhs.data(), columns, order, results.x.mutable_data<T>() + system * std::ssize(rhs));
    }
  });
  return results;
}

}  // namespace

std::vector<Exact> exact_solutions(const workloads::LinearSystems& systems, Transpose trans) {
  const std::vector<Exact> a = values_of(systems.a);
  const std::vector<Exact> b = values_of(systems.b);
  const std::int64_t order = systems.b.shape()[1];
  const std::int64_t columns = systems.b.shape()[2];
  std::vector<Exact> x;
  for (std::int64_t top = 0; top < systems.b.shape()[0] * order; top += order) {
    Matrix rows(static_cast<std::size_t>(order));
    for (std::int64_t i = 0; i < order; ++i) {
      for (std::int64_t j = 0; j < order; ++j) {
        const Exact entry =
            trans == Transpose::kNone ? a[(top + i) * order + j] : a[(top + j) * order + i];
        rows[i].push_back(trans == Transpose::kConjugateTranspose ? std::conj(entry) : entry);
      }
      for (std::int64_t j = 0; j < columns; ++j) rows[i].push_back(b[(top + i) * columns + j]);
    }
    reduce(rows);
    for (const auto& row : rows) x.insert(x.end(), row.begin() + order, row.end());
  }
  return x;
}

std::vector<Exact> exact_determinants(const Array& a) {
  const std::vector<Exact> values = values_of(a);
  const std::int64_t order = a.shape()[1];
  std::vector<Exact> determinants;
  for (auto row = values.begin(); row != values.end();) {
    Matrix rows;
    for (; std::ssize(rows) < order; row += order) rows.emplace_back(row, row + order);
    determinants.push_back(reduce(rows));
  }
  return determinants;
}

std::vector<Exact> exact_fits(const Array& a, const Array& b) {
  const std::vector<Exact> left = values_of(a);
  const std::vector<Exact> right = values_of(b);
  const std::int64_t height = a.shape()[1];
  const std::int64_t order = a.shape()[2];
  const std::int64_t columns = b.shape()[2];
  std::vector<Exact> x;
  for (std::int64_t system = 0; system < a.shape()[0]; ++system) {
    Matrix rows(order, std::vector<Exact>(order + columns));
    for (std::int64_t k = system * height; k < (system + 1) * height; ++k) {
      for (std::int64_t i = 0; i < order; ++i) {
        const Exact weight = std::conj(left[k * order + i]);
        for (std::int64_t j = 0; j < order; ++j) rows[i][j] += weight * left[k * order + j];
        for (std::int64_t j = 0; j < columns; ++j) {
          rows[i][order + j] += weight * right[k * columns + j];
        }
      }
    }
    reduce(rows);
    for (const auto& row : rows) x.insert(x.end(), row.begin() + order, row.end());
  }
  return x;
}

bool has_lapack() { return NUMKILN_HAS_LAPACK != 0; }

LuFactorsWithInfo lapack_factor(const Array& a) {
  return run_lapack(a, Array::empty(a.dtype(), {a.shape()[0], a.shape()[1], 0})).factors;
}

Array lapack_solve(const workloads::LinearSystems& systems) {
  return run_lapack(systems.a, systems.b).x;
}

workloads::LinearSystems well_conditioned_systems(const workloads::SystemsSpec& spec) {
  workloads::LinearSystems systems = workloads::make_systems(spec);
  workloads::Random random(spec.seed);
  std::vector<std::int64_t> dominant(static_cast<std::size_t>(spec.order));
  std::iota(dominant.begin(), dominant.end(), 0);
  visit_inexact(spec.dtype, [&]<class T>(T) {
    T* row = systems.a.mutable_data<T>();
    for (std::int64_t system = 0; system < spec.batch; ++system) {
      for (std::int64_t i = spec.order - 1; i > 0; --i)
        std::swap(dominant[i], dominant[random.below(i + 1)]);
      for (const std::int64_t column : dominant) {
        row[column] += static_cast<RealOf<T>>(2 * spec.order);
        row += spec.order;
      }
    }
  });
  return systems;
}

workloads::LinearSystems positive_definite_systems(const workloads::SystemsSpec& spec) {
  const std::int64_t order = spec.order;
  std::vector<Exact> a = values_of(random_matrices(spec.dtype, spec.batch, order, order));
  for (std::int64_t row = 0; row < spec.batch * order; ++row) {
    const std::int64_t i = row % order;
    for (std::int64_t j = 0; j < i; ++j)
      a[(row - i + j) * order + i] = std::conj(a[row * order + j]);
    a[row * order + i] = a[row * order + i].real() + 2.0L * order;
  }
  return {make_array(spec.dtype, {spec.batch, order, order}, a),
          random_matrices(spec.dtype, spec.batch, order, spec.right_hand_sides)};
}

Array random_matrices(DType dtype, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  workloads::Random random(1000 * rows + columns);
  return workloads::uniform_array(dtype, {batch, rows, columns}, -1, 1, random);
}

workloads::LinearSystems copies_of_m(DType dtype, std::int64_t order, int exponent) {
  const long double unit = std::ldexp(1.0L, exponent);
  std::vector<Exact> a(static_cast<std::size_t>(order * order));
  std::vector<Exact> b;
  for (std::int64_t k = 0; k < order; k += 2) {
    a[k * order + k] = 2 * unit;
    a[k * order + k + 1] = a[(k + 1) * order + k] = unit;
    a[(k + 1) * order + k + 1] = 3 * unit;
    b.insert(b.end(), {4 * unit, 7 * unit});
  }
  return {make_array(dtype, {1, order, order}, a), make_array(dtype, {1, order, 1}, b)};
}

Array untouched_memory(std::int64_t floats, Device device) {
  if (device != Device::cpu())
    return runtime::open_context(device, nullptr)->allocate(DType::kFloat32, {floats});
  const auto bytes = static_cast<std::size_t>(floats) * sizeof(float);
  void* const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) throw OutOfMemoryError("no address space");
  return Array::borrow(address, DType::kFloat32, {floats},
                       {.owner = {address, [bytes](void* start) { munmap(start, bytes); }}});
}

double forward_tolerance(DType dtype) { return component_size(dtype) == 4 ? 4e-6 : 8e-15; }

void for_each_order(const std::vector<int>& orders, const std::function<void(int)>& check) {
  cpu::run_tasks(std::ssize(orders), [&](std::int64_t index) {
    SCOPED_TRACE(concat("order ", orders[index]));
    check(orders[index]);
  });
}

std::vector<int> orders_up_to(int last) {
  std::vector<int> orders(static_cast<std::size_t>(last));
  std::iota(orders.rbegin(), orders.rend(), 1);
  return orders;
}

std::vector<int> orders_of_every_kernel() {
  return {130, 70, 64, 49, 33, 32, 31, 24, 17, 16, 15, 14, 11, 10, 8, 7, 4, 3, 2, 1};
}

std::vector<int> and_one_in_scratch(std::vector<int> orders, Device device, DType dtype) {
  if (device == Device::cpu()) return orders;
  if (dtype == DType::kFloat32) orders.insert(orders.begin(), 250);
  if (dtype == DType::kComplex128) orders.insert(orders.begin(), 117);
  return orders;
}

std::int64_t batch_for(int order) {
  if (order <= 16) return 35;
  return order <= 49 ? 5 : 2;
}

}  // namespace numkiln::testing
