#pragma once

// The pieces of Householder's QR that do not depend on who holds the matrix.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// I - weight u u^H, which reflects a column onto its head. u starts with a one, and goes on with
/// the entries below the head over `divisor`. A column whose squared norm is at most `least` is
/// dependent: it gets a diagonal of zero, and no reflection.
struct Reflector {
  __forceinline__ Reflector(Number head, Real squared_norm, Real least) {
    // An infinite column makes this a NaN, and so is not called dependent.
    const bool is_dependent = squared_norm - least <= 0;
    // With this sign, nothing cancels.
    const Real shift = copysign(sqrt(squared_norm), real_part(head));
    const Number shifted = plus(head, Number{shift});
    const Real inverse = quotient(Real{1}, shift, rough_reciprocal(shift));
    diagonal = Number{is_dependent ? 0 : -shift};
    weight = scale(conjugate(shifted), is_dependent ? 0 : inverse);
    divisor = Divisor<Number>(select(is_dependent, Number{1}, shifted));
  }

  Number diagonal;
  Number weight;
  Divisor<Number> divisor;
};

/// The factor for a right-hand side whose largest entry has the magnitude `largest`.
__forceinline__ Real moderation_for(Real largest) {
  constexpr Real kSize = kModerateSize<Real>;
  return largest > kSize ? 1 / kSize : (largest < 1 / kSize ? kSize : 1);
}

/// Undoes the scaling of the matrix and of a right-hand side.
__forceinline__ Number restore_scale(Number unknown, Real power, Real moderation) {
  return scale(scale(unknown, power), normalizer(moderation));
}

/// Among the entries of `Width` lanes, without the low half of a double.
template <int Width, int N>
__forceinline__ Real largest_magnitude(const Number (&entries)[N]) {
  constexpr int kLowBits = 8 * sizeof(Real) - 32;
  unsigned largest = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    largest = max(largest, static_cast<unsigned>(ordered_bits(magnitude(entries[i])) >> kLowBits));
  }
  return size_from(SizeBits{group_max<Width>(largest)} << kLowBits);
}

template <int N>
__forceinline__ void scale_all(Number (&entries)[N], Real power) {
#pragma unroll
  for (int i = 0; i < N; ++i) entries[i] = scale(entries[i], power);
}

__forceinline__ Real add_square(Real sum, Number value) {
  return real_part(subtract_product(Number{sum}, scale(conjugate(value), -1), value));
}

/// Of the entries from `first` up to `end`. Two sums halve the chain of dependent instructions.
template <int N>
__forceinline__ Real squared_norm(const Number (&y)[N], int first, int end) {
  Real sums[2]{};
#pragma unroll
  for (int i = first; i < end; ++i) sums[(i - first) % 2] = add_square(sums[(i - first) % 2], y[i]);
  return end - first > 1 ? sums[0] + sums[1] : sums[0];
}

/// Reflects the rows of `y` from `head` up to `end`. `read(u)` fetches the reflector for each of
/// the two passes.
template <int N, class Read>
__forceinline__ void reflect_column(Number (&y)[N], int head, int end, Number weight, Read read) {
  Number u[N];
  read(u);
  Number sums[2]{y[head]};
#pragma unroll
  for (int i = head + 1; i < end; ++i) {
    Number& sum = sums[(i - head) % 2];
    sum = subtract_product(sum, scale(conjugate(u[i]), -1), y[i]);
  }
  const Number share = multiply(end - head > 1 ? plus(sums[0], sums[1]) : sums[0], weight);
  read(u);
  y[head] = plus(y[head], scale(share, -1));
#pragma unroll
  for (int i = head + 1; i < end; ++i) y[i] = subtract_product(y[i], share, u[i]);
}

}  // namespace numkiln::linalg
