// A length with a large prime factor becomes a convolution with a chirp, as Bluestein showed.

#include <vector>

#include "core/dtypes.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/recent.hpp"
#include "signal/cpu/plans.hpp"
#include "signal/cpu/products.hpp"
#include "signal/cpu/rows.hpp"
#include "signal/factors.hpp"

namespace numkiln::signal {
namespace {

constexpr std::size_t kKeptChirps = 4;
/// The rows of a turn stay in the second cache through all its steps.
constexpr std::int64_t kElementsInTurn = 8 * kKiB;

/// It has enough factors of 2 to fill the lanes.
std::int64_t convolution_length(std::int64_t length) {
  constexpr std::int64_t kUnit = 128;
  std::int64_t units = ceil_div(2 * length - 1, kUnit);
  while (!is_smooth(units, 5)) ++units;
  return units * kUnit;
}

template <class T>
struct Chirp {
  explicit Chirp(std::int64_t length) {
    // In double precision for either type, which spares float a third of its rounding.
    const std::int64_t size = convolution_length(length);
    const Array wide = Array::empty(DType::kComplex128, {size});
    cpu::Context().zero(wide);
    auto* const filter = wide.mutable_data<std::complex<double>>();
    values.reserve(length);
    for (std::int64_t at = 0, square = 0; at < length;
         square = (square + 2 * at++ + 1) % (2 * length)) {
      check_interrupt_at(at);
      const std::complex<double> root = root_of_unity(square, 2 * length);
      values.emplace_back(root);
      filter[at] = filter[(size - at) % size] = std::conj(root);
    }
    transform_smooth({wide, wide, false, 1 / static_cast<double>(size)});
    spectrum.reserve(size);
    for (std::int64_t at = 0; at < size; ++at) {
      check_interrupt_at(at);
      spectrum.emplace_back(filter[at]);
    }
  }

  std::vector<std::complex<T>> values;
  std::vector<std::complex<T>> spectrum;
};

/// `rows` takes the rows of `work` from `first` on.
template <class T>
void convolve(const Transforms& work, std::int64_t first, const Chirp<T>& chirp,
              const Array& rows) {
  const std::int64_t size = rows.shape()[1];
  const auto for_each = [&](const auto& visit) {
    cpu::parallel_for(rows.shape()[0], grain_for(size), [&](std::int64_t begin, std::int64_t end) {
      T* row = static_cast<T*>(rows.mutable_data()) + 2 * begin * size;
      for_each_row<T>(work, first + begin, first + end, [&](const T* x, T* y) {
        visit(x, row, y);
        row += 2 * size;
      });
    });
  };
  // Conjugating both ends inverts the transform.
  const T sign = work.is_inverse ? -1 : 1;
  const auto scale = static_cast<T>(work.scale);
  const std::complex<T>* const values = chirp.values.data();
  for_each([&](const T* x, T* row, T* /*y*/) {
    multiply(Products<T>{x, 2 * work.x_step(), values, work.given(), row, 2, {.in = sign}});
  });
  transform_smooth({slice(rows, 1, 0, work.given()), rows});
  for_each([&](const T* /*x*/, T* row, T* /*y*/) {
    multiply(Products<T>{row, 2, chirp.spectrum.data(), size, row, 2, {}});
  });
  transform_smooth({rows, rows, true});
  for_each([&](const T* /*x*/, T* row, T* y) {
    const std::int64_t step = 2 * work.y_step();
    const std::int64_t wrap = work.length() - work.shift;
    const Signs<T> signs{1, scale, sign * scale};
    multiply(Products<T>{row, 2, values, wrap, y + work.shift * step, step, signs});
    multiply(Products<T>{row + 2 * wrap, 2, values + wrap, work.shift, y, step, signs});
  });
}

template <class T>
void transform_by_chirp(const Transforms& work) {
  thread_local runtime::Recent<const Chirp<T>> chirps(kKeptChirps);
  const auto chirp = chirps.get(concat(work.length()), [&] { return Chirp<T>(work.length()); });
  const std::int64_t size = std::ssize(chirp->spectrum);
  const std::int64_t turn = std::min(ceil_div(kElementsInTurn, size), work.count());
  const auto convolve_rows = [&](std::int64_t begin, std::int64_t end) {
    const Array rows = Array::empty(work.y.dtype(), {turn, size});
    for (std::int64_t first = begin; first < end; first += turn)
      convolve(work, first, *chirp, slice(rows, 0, 0, std::min(turn, end - first)));
  };
  // Otherwise the threads share each step of a row.
  if (work.count() < cpu::thread_count() || size > kMiB) return convolve_rows(0, work.count());
  cpu::parallel_for(work.count(), turn, convolve_rows);
}

}  // namespace

void transform(cpu::Context& /*context*/, const Transforms& work) {
  // Plans are kept, so they must not depend on the caller's rounding.
  cpu::with_default_arithmetic([&] {
    if (is_smooth(work.length(), kLargestRadix)) return transform_smooth(work);
    visit_real(component_type(work.y.dtype()), [&]<class T>(T) { transform_by_chirp<T>(work); });
  });
}

}  // namespace numkiln::signal
