// Turns runs of reals, one for each lane, into vectors across the lanes, and back.

#if defined(NUMKILN_LINALG_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_TRANSPOSE_INL
#undef NUMKILN_LINALG_CPU_TRANSPOSE_INL
#else
#define NUMKILN_LINALG_CPU_TRANSPOSE_INL
#endif

#include <algorithm>

#include "linalg/cpu/numbers-inl.hpp"
#include "runtime/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

using namespace cpu::HWY_NAMESPACE;

/// As EvenPlaces, where the step is a constant.
template <class Real, int Step>
struct FixedPlaces {
  HWY_INLINE Real* operator[](int lane) const { return first + lane * Step; }
  [[nodiscard]] HWY_INLINE FixedPlaces from_lane(int lane) const { return {(*this)[lane]}; }

  Real* first;
};

/// Moves a block of reals at each of `places`, and as many `vectors`.
template <bool Loads, class D, class Places>
HWY_INLINE void move_block(D d, Places places, hn::Vec<D>* vectors) {
  constexpr int kWidth = kBlock<hn::TFromD<D>>;
  hn::Vec<D> square[kWidth];
#pragma GCC unroll 4
  for (int i = 0; i < kWidth; ++i) {
    square[i] = Loads ? gather_blocks(d, places.from_lane(i), 0) : vectors[i];
  }
  transpose_blocks(d, square);
#pragma GCC unroll 4
  for (int i = 0; i < kWidth; ++i) {
    if constexpr (Loads) vectors[i] = square[i];
    if constexpr (!Loads) scatter_blocks(d, square[i], places.from_lane(i), 0);
  }
}

/// Stores a whole vector at each of `places`. That takes twice the shuffles of moving blocks, but
/// writes a line at one go.
template <class D, class Places, int Lanes>
HWY_INLINE void store_square(D d, Places places, hn::Vec<D> (&vectors)[Lanes]) {
#pragma GCC unroll 4
  for (int round = 1; round < Lanes; round *= 2) {
    hn::Vec<D> mixed[Lanes];
#pragma GCC unroll 8
    for (int i = 0; i < Lanes / 2; ++i) {
      // Unqualified, since the scalar target lacks them.
      mixed[i] = ConcatEven(d, vectors[2 * i + 1], vectors[2 * i]);
      mixed[i + Lanes / 2] = ConcatOdd(d, vectors[2 * i + 1], vectors[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Lanes; ++i) vectors[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < Lanes; ++i) hn::StoreU(vectors[i], d, places[i]);
}

/// Moves `length` reals, at least a block of them, at each of `places`. `vector_of(i)` is where
/// those with index i go, and `tick(i)` is called for each block.
template <bool Loads, class D, class Places, class VectorOf, class Tick>
HWY_INLINE void move_run(D d, Places places, std::int64_t length, const VectorOf& vector_of,
                         const Tick& tick, bool prefers_squares = false) {
  constexpr int kWidth = kBlock<hn::TFromD<D>>;
  std::int64_t next = 0;
  // Elsewhere a square does not fit the registers, or its shuffles are slow.
  if constexpr (!Loads && HWY_TARGET == HWY_AVX3) {
    constexpr int kLanes = hn::MaxLanes(D());
    for (; prefers_squares && next + kLanes <= length; next += kLanes) {
      hn::Vec<D> vectors[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (i % kWidth == 0) tick(next + i);
        vectors[i] = hn::Load(d, vector_of(next + i));
      }
      store_square(d, places + next, vectors);
    }
  }
  for (; next < length; next += kWidth) {
    // The last block overlaps the one before, so nothing outside the run is touched.
    const std::int64_t first = std::min(next, length - kWidth);
    hn::Vec<D> vectors[kWidth];
    tick(next);
    for (int i = 0; !Loads && i < kWidth; ++i) vectors[i] = hn::Load(d, vector_of(first + i));
    move_block<Loads>(d, places + first, vectors);
    for (int i = 0; Loads && i < kWidth; ++i) hn::Store(vectors[i], d, vector_of(first + i));
  }
}

inline constexpr int kLongestInterleaved = 4;

/// For systems of `Length` reals that lie back to back, so that whole vectors can be moved.
template <bool Loads, int Length, class D, class Real>
HWY_INLINE void move_interleaved(D d, Real* systems, hn::Vec<D> (&v)[Length]) {
  if constexpr (Loads) {
    if constexpr (Length == 1) v[0] = hn::LoadU(d, systems);
    if constexpr (Length == 2) hn::LoadInterleaved2(d, systems, v[0], v[1]);
    if constexpr (Length == 3) hn::LoadInterleaved3(d, systems, v[0], v[1], v[2]);
    if constexpr (Length == 4) hn::LoadInterleaved4(d, systems, v[0], v[1], v[2], v[3]);
  } else {
    if constexpr (Length == 1) hn::StoreU(v[0], d, systems);
    if constexpr (Length == 2) hn::StoreInterleaved2(v[0], v[1], d, systems);
    if constexpr (Length == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, systems);
    if constexpr (Length == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, systems);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
