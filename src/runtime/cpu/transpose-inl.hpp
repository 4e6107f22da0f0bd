// Turns a few neighbouring reals at each lane's place into vectors across the lanes, and back.

#if defined(NUMKILN_RUNTIME_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_RUNTIME_CPU_TRANSPOSE_INL
#undef NUMKILN_RUNTIME_CPU_TRANSPOSE_INL
#else
#define NUMKILN_RUNTIME_CPU_TRANSPOSE_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace numkiln::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The reals in 128 bits. Shuffles within such a block are cheap on every instruction set, and the
/// load and store units can move whole blocks into place.
template <class Real>
inline constexpr int kBlock = 16 / sizeof(Real);

/// Where the reals start for each lane: evenly spaced, which takes no loads, or anywhere.
template <class Real>
struct EvenPlaces {
  HWY_INLINE Real* operator[](int lane) const { return first + lane * step; }
  HWY_INLINE EvenPlaces operator+(std::int64_t offset) const {
    Real* moved = first + offset;
    // Left to see through this, compilers keep a sum for each lane, and run out of registers.
    asm("" : "+r"(moved));
    return {moved, step};
  }
  [[nodiscard]] HWY_INLINE EvenPlaces from_lane(int lane) const { return *this + lane * step; }

  Real* first;
  std::int64_t step;
};
template <class Real>
struct AnyPlaces {
  HWY_INLINE Real* operator[](int lane) const { return table[lane] + shift; }
  HWY_INLINE AnyPlaces operator+(std::int64_t offset) const { return {table, shift + offset}; }
  [[nodiscard]] HWY_INLINE AnyPlaces from_lane(int lane) const { return {table + lane, shift}; }

  Real* const* table;
  std::int64_t shift;
};

#if HWY_TARGET != HWY_SCALAR
/// Block i of the result comes from the place of lane `lane + i * kBlock`.
template <class D, class Places>
HWY_INLINE hn::Vec<D> gather_blocks(D d, Places places, int lane) {
  if constexpr (hn::MaxLanes(D()) <= kBlock<hn::TFromD<D>>) {
    return hn::LoadU(d, places[lane]);
  } else {
    const hn::Half<D> half;
    constexpr int kHalf = hn::MaxLanes(hn::Half<D>());
    return hn::Combine(d, gather_blocks(half, places, lane + kHalf),
                       gather_blocks(half, places, lane));
  }
}

template <class D, class Places>
HWY_INLINE void scatter_blocks(D d, hn::Vec<D> blocks, Places places, int lane) {
  if constexpr (hn::MaxLanes(D()) <= kBlock<hn::TFromD<D>>) {
    hn::StoreU(blocks, d, places[lane]);
  } else {
    const hn::Half<D> half;
    constexpr int kHalf = hn::MaxLanes(hn::Half<D>());
    scatter_blocks(half, hn::LowerHalf(half, blocks), places, lane);
    scatter_blocks(half, hn::UpperHalf(half, blocks), places, lane + kHalf);
  }
}

/// Transposes the square that each block position forms across the vectors.
template <class D, int Count>
HWY_INLINE void transpose_blocks(D d, hn::Vec<D> (&vectors)[Count]) {
  for (int round = 1; round < Count; round *= 2) {
    hn::Vec<D> mixed[Count];
    for (int i = 0; i < Count / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, vectors[i], vectors[i + Count / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, vectors[i], vectors[i + Count / 2]);
    }
    for (int i = 0; i < Count; ++i) vectors[i] = mixed[i];
  }
}
#endif

}  // namespace numkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
