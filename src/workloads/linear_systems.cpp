#include "workloads/linear_systems.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "workloads/random.hpp"

namespace numkiln::workloads {
namespace {

template <class T>
using WiderReal = std::conditional_t<std::is_same_v<RealOf<T>, float>, double, long double>;
template <class T>
using Wider = std::conditional_t<kIsComplex<T>, std::complex<WiderReal<T>>, WiderReal<T>>;

template <class T>
T conjugate(T value) {
  if constexpr (kIsComplex<T>) return std::conj(value);
  return value;
}

/// Multiplies by a random Householder reflection, from the side that the two steps give.
template <class T>
void reflect(T* matrix, std::int64_t order, std::int64_t along, std::int64_t across,
             Random& random) {
  std::vector<T> direction(static_cast<std::size_t>(order));
  RealOf<T> length_squared = 0;
  for (T& entry : direction) length_squared += std::norm(entry = random.uniform<T>(-1));
  const T* const v = direction.data();
  for (std::int64_t line = 0; line < order; ++line) {
    T* const first = matrix + line * across;
    T overlap = 0;
    for (std::int64_t i = 0; i < order; ++i) overlap += conjugate(v[i]) * first[i * along];
    overlap *= 2 / length_squared;
    for (std::int64_t i = 0; i < order; ++i) first[i * along] -= overlap * v[i];
  }
}

template <class T>
void make_ill_conditioned(T* a, std::int64_t order, Random& random) {
  constexpr int kReflections = 4;
  const RealOf<T> smallest = 10 * std::numeric_limits<RealOf<T>>::epsilon();
  std::fill_n(a, order * order, T{0});
  for (std::int64_t i = 0; i < order; ++i) {
    const auto fall =
        static_cast<RealOf<T>>(i) / static_cast<RealOf<T>>(std::max<std::int64_t>(order - 1, 1));
    a[i * order + i] = std::pow(smallest, fall);
  }
  for (int round = 0; round < kReflections; ++round) {
    reflect(a, order, order, 1, random);
    reflect(a, order, 1, order, random);
  }
}

template <class T>
void make_hard_system(T* a, T* b, const SystemsSpec& spec, Random& random) {
  const std::int64_t order = spec.order;
  if (spec.kind == MatrixKind::kIllConditioned) {
    make_ill_conditioned(a, order, random);
  } else {
    for (std::int64_t at = 0; at < order * order; ++at) {
      a[at] = at % order >= at / order ? random.uniform<T>(-1) : T{0};
    }
  }
  std::vector<T> solution(static_cast<std::size_t>(order));
  for (std::int64_t column = 0; column < spec.right_hand_sides; ++column) {
    for (T& entry : solution) entry = random.uniform<T>(-1);
    for (std::int64_t row = 0; row < order; ++row) {
      Wider<T> sum = 0;
      const T* entry = a + row * order;
      for (const T& unknown : solution) sum += Wider<T>(*entry++) * Wider<T>(unknown);
      b[row * spec.right_hand_sides + column] = static_cast<T>(sum);
    }
  }
}

template <class T>
double residual_of(const LinearSystems& systems, const Array& x, std::int64_t system) {
  const auto matrix_of = [system](const Array& array) {
    const Strides& strides = array.strides();
    return [first = array.data<T>() + system * strides[0], down = strides[1], right = strides[2]](
               std::int64_t row, std::int64_t column) {
      return Wider<T>(first[row * down + column * right]);
    };
  };
  const auto a_at = matrix_of(systems.a);
  const auto b_at = matrix_of(systems.b);
  const auto x_at = matrix_of(x);
  const std::int64_t order = x.shape()[1];
  WiderReal<T> a_norm = 0;
  WiderReal<T> x_norm = 0;
  WiderReal<T> residual_norm = 0;
  for (std::int64_t row = 0; row < order; ++row) {
    WiderReal<T> a_sum = 0;
    WiderReal<T> x_sum = 0;
    WiderReal<T> residual_sum = 0;
    for (std::int64_t k = 0; k < order; ++k) a_sum += std::abs(a_at(row, k));
    for (std::int64_t column = 0; column < x.shape()[2]; ++column) {
      Wider<T> rest = b_at(row, column);
      for (std::int64_t k = 0; k < order; ++k) rest -= a_at(row, k) * x_at(k, column);
      residual_sum += std::abs(rest);
      x_sum += std::abs(x_at(row, column));
    }
    if (!std::isfinite(residual_sum)) return std::numeric_limits<double>::quiet_NaN();
    a_norm = std::max(a_norm, a_sum);
    x_norm = std::max(x_norm, x_sum);
    residual_norm = std::max(residual_norm, residual_sum);
  }
  if (residual_norm == 0) return 0;
  return static_cast<double>(residual_norm / (static_cast<WiderReal<T>>(order) * a_norm * x_norm));
}

}  // namespace

LinearSystems make_systems(const SystemsSpec& spec) {
  LinearSystems systems{Array::empty(spec.dtype, {spec.batch, spec.order, spec.order}),
                        Array::empty(spec.dtype, {spec.batch, spec.order, spec.right_hand_sides})};
  Random random(spec.seed);
  visit_inexact(spec.dtype, [&]<class T>(T) {
    T* const a = systems.a.mutable_data<T>();
    T* const b = systems.b.mutable_data<T>();
    if (spec.kind == MatrixKind::kUniform) {
      std::generate_n(a, systems.a.size(), [&] { return random.uniform<T>(); });
      std::generate_n(b, systems.b.size(), [&] { return random.uniform<T>(); });
      return;
    }
    for (std::int64_t system = 0; system < spec.batch; ++system) {
      make_hard_system(a + system * spec.order * spec.order,
                       b + system * spec.order * spec.right_hand_sides, spec, random);
    }
  });
  return systems;
}

double residual(const LinearSystems& systems, const Array& x, std::int64_t system) {
  return visit_inexact(x.dtype(), [&]<class T>(T) { return residual_of<T>(systems, x, system); });
}

double largest_residual(const LinearSystems& systems, const Array& x, std::int64_t step) {
  const std::int64_t batch = x.shape()[0];
  double largest = 0;
  for (std::int64_t system = batch - 1; system >= 0; system -= step) {
    const double value = residual(systems, x, system);
    if (std::isnan(value)) return value;
    largest = std::max(largest, value);
  }
  return largest;
}

double residual_limit(DType dtype) { return component_size(dtype) == 4 ? 1e-6 : 2e-15; }

}  // namespace numkiln::workloads
