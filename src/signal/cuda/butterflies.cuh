#pragma once

// Forward transforms of a few numbers in a thread's registers.

#include "signal/cuda/rows.cuh"

namespace numkiln::signal {

__forceinline__ Number operator+(Number a, Number b) { return {a.re + b.re, a.im + b.im}; }
__forceinline__ Number operator-(Number a, Number b) { return {a.re - b.re, a.im - b.im}; }
__forceinline__ Number times_minus_i(Number z) { return {z.im, -z.re}; }

/// exp(-2 pi i numerator / denominator), for use while compiling.
constexpr Number root_of_unity(int numerator, int denominator) {
  const int quadrant = (4 * numerator + denominator / 2) / denominator;
  const double angle = 1.5707963267948966 * (4 * numerator - quadrant * denominator) / denominator;
  double cosine = 1;
  double sinc = 1;
  for (int power = 18; power > 0; power -= 2) {
    cosine = 1 - cosine * angle * angle / (power * (power - 1));
    sinc = 1 - sinc * angle * angle / (power * (power + 1));
  }
  Number root{static_cast<Real>(cosine), static_cast<Real>(-sinc * angle)};
  for (int turn = 0; turn < quadrant; ++turn) root = Number{root.im, -root.re};
  return root;
}

template <int Radix>
struct Roots {
  constexpr Roots() {
    for (int k = 0; k < Radix; ++k) of[k] = root_of_unity(k, Radix);
  }

  Number of[Radix] = {};
};

constexpr int first_factor(int radix) {
  if (radix % 4 == 0 && radix > 4) return 4;
  int factor = 2;
  while (radix % factor != 0) ++factor;
  return factor;
}

template <int Radix>
__forceinline__ void butterfly(Number (&x)[Radix]);

/// Elements k and Radix - k share their products.
template <int Radix>
__forceinline__ void odd_butterfly(Number (&x)[Radix]) {
  constexpr Roots<Radix> kRoots;
  constexpr int kPairs = Radix / 2;
  Number sums[kPairs];
  Number differences[kPairs];
  const Number first = x[0];
#pragma unroll
  for (int pair = 0; pair < kPairs; ++pair) {
    sums[pair] = x[pair + 1] + x[Radix - 1 - pair];
    differences[pair] = x[pair + 1] - x[Radix - 1 - pair];
    x[0] = x[0] + sums[pair];
  }
#pragma unroll
  for (int k = 1; k <= kPairs; ++k) {
    Number cosines = first + scale(sums[0], kRoots.of[k].re);
    Number sines = scale(differences[0], kRoots.of[k].im);
#pragma unroll
    for (int pair = 1; pair < kPairs; ++pair) {
      cosines = cosines + scale(sums[pair], kRoots.of[k * (pair + 1) % Radix].re);
      sines = sines + scale(differences[pair], kRoots.of[k * (pair + 1) % Radix].im);
    }
    x[k] = cosines - times_minus_i(sines);
    x[Radix - k] = cosines + times_minus_i(sines);
  }
}

/// Takes `x` as a matrix, and transforms its columns and then its rows.
template <int Height, int Width>
__forceinline__ void composite_butterfly(Number (&x)[Height * Width]) {
  constexpr Roots<Height * Width> kRoots;
  Number rows[Height][Width];
#pragma unroll
  for (int left = 0; left < Width; ++left) {
    Number column[Height];
#pragma unroll
    for (int top = 0; top < Height; ++top) column[top] = x[top * Width + left];
    butterfly(column);
#pragma unroll
    for (int top = 0; top < Height; ++top) {
      if (top * left == 0) {
        rows[top][left] = column[top];
      } else if (4 * top * left == Height * Width) {
        rows[top][left] = times_minus_i(column[top]);
      } else {
        rows[top][left] =
            multiply(column[top], Number{kRoots.of[top * left].re, kRoots.of[top * left].im});
      }
    }
  }
#pragma unroll
  for (int top = 0; top < Height; ++top) {
    butterfly(rows[top]);
#pragma unroll
    for (int left = 0; left < Width; ++left) x[top + left * Height] = rows[top][left];
  }
}

template <int Radix>
__forceinline__ void butterfly(Number (&x)[Radix]) {
  if constexpr (Radix == 1) {
  } else if constexpr (Radix == 2) {
    const Number sum = x[0] + x[1];
    x[1] = x[0] - x[1];
    x[0] = sum;
  } else if constexpr (first_factor(Radix) == Radix) {
    odd_butterfly(x);
  } else {
    composite_butterfly<first_factor(Radix), Radix / first_factor(Radix)>(x);
  }
}

}  // namespace numkiln::signal
