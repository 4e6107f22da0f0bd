// Load and store for systems that lie back to back, between memory and registers.

#if defined(NUMKILN_LINALG_CPU_REGISTERS_TRANSFER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_REGISTERS_TRANSFER_INL
#undef NUMKILN_LINALG_CPU_REGISTERS_TRANSFER_INL
#else
#define NUMKILN_LINALG_CPU_REGISTERS_TRANSFER_INL
#endif

#include "core/arithmetic.hpp"
#include "linalg/cpu/transpose-inl.hpp"
#include "runtime/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Asks for `Count` values, which lie beyond the next group of `Group`.
template <int Count, int Group, class T>
HWY_INLINE void prefetch_ahead(const T* values) {
  /// Further than memory is away, at the pace of these kernels.
  constexpr std::uintptr_t kBytesAhead = 3 * kKiB + Group * sizeof(T);
#pragma GCC unroll 4
  for (std::uintptr_t byte = 0; byte < Count * sizeof(T); byte += kCacheLine) {
    cpu::prefetch_line<cpu::CacheLevel::kFirst>(reinterpret_cast<std::uintptr_t>(values) +
                                                kBytesAhead + byte);
  }
}

/// Moves the `Length` values of each system from `first` on, as many as a vector has lanes.
template <bool Loads, bool Prefetches = true, int Length, class D>
HWY_INLINE void move_packed(D d, void* data, std::int64_t first, hn::Vec<D> (&vectors)[Length]) {
  using T = hn::TFromD<D>;
  constexpr int kWidth = kBlock<T>;
  constexpr int kLanes = hn::MaxLanes(D());
  T* const systems = static_cast<T*>(data) + first * Length;
  if constexpr (Length <= kLongestInterleaved) {
    if constexpr (Prefetches) prefetch_ahead<Length * kLanes, Length * kLanes>(systems);
    move_interleaved<Loads>(d, systems, vectors);
  } else {
#pragma GCC unroll 64
    for (int next = 0; next < Length; next += kWidth) {
      const int start = std::min(next, Length - kWidth);
      if constexpr (Prefetches)
        prefetch_ahead<kWidth * kLanes, Length * kLanes>(systems + start * kLanes);
      move_block<Loads>(d, FixedPlaces<T, Length>{systems + start}, vectors + start);
    }
  }
}

template <bool Loads, bool Prefetches = true, class N, int Count>
HWY_INLINE void move_numbers(const Operand& operand, int first, N (&numbers)[Count]) {
  typename N::Reals reals[Count * N::kParts];
  if constexpr (Loads) move_packed<true, Prefetches>(typename N::D(), operand.data, first, reals);
#pragma GCC unroll 64
  for (int i = 0; i < Count; ++i) {
    auto* const parts = reals + i * N::kParts;
    if constexpr (Loads) numbers[i] = N::of(parts[0]);
    if constexpr (Loads && N::kComplex) numbers[i].im = parts[1];
    if constexpr (!Loads) parts[0] = numbers[i].re;
    if constexpr (!Loads && N::kComplex) parts[1] = numbers[i].im;
  }
  if constexpr (!Loads) move_packed<false>(typename N::D(), operand.data, first, reals);
}

/// LAPACK's pivots have 32 bits whatever the numbers have, and count from 1.
template <class N>
using PivotTag = hn::Rebind<std::uint32_t, typename N::D>;

/// False if any is impossible.
template <class N, int Order>
HWY_INLINE bool load_packed_pivots(const Operand& operand, int first,
                                   typename N::Indices (&pivots)[Order]) {
  const typename N::IndexTag tag;
  hn::Vec<PivotTag<N>> given[Order];
  move_packed<true>(PivotTag<N>(), operand.data, first, given);
  auto impossible = hn::FirstN(tag, 0);
#pragma GCC unroll 8
  for (int k = 0; k < Order; ++k) {
    if constexpr (sizeof(typename N::Index) == sizeof(std::uint32_t)) {
      pivots[k] = hn::BitCast(tag, given[k]);
    } else {
      pivots[k] = hn::BitCast(tag, hn::PromoteTo(hn::RebindToUnsigned<decltype(tag)>(), given[k]));
    }
    pivots[k] = hn::Sub(pivots[k], hn::Set(tag, 1));
    impossible = hn::Or(impossible, hn::Or(hn::Lt(pivots[k], hn::Set(tag, k)),
                                           hn::Gt(pivots[k], hn::Set(tag, Order - 1))));
  }
  return hn::AllFalse(tag, impossible);
}

template <class N, int Order>
HWY_INLINE void store_packed_pivots(const Operand& operand, int first,
                                    const typename N::Indices (&pivots)[Order]) {
  const typename N::IndexTag tag;
  hn::Vec<PivotTag<N>> narrow[Order];
#pragma GCC unroll 8
  for (int k = 0; k < Order; ++k) {
    const auto wide =
        hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), hn::Add(pivots[k], hn::Set(tag, 1)));
    if constexpr (sizeof(typename N::Index) == sizeof(std::uint32_t)) {
      narrow[k] = wide;
    } else {
      narrow[k] = hn::TruncateTo(PivotTag<N>(), wide);
    }
  }
  move_packed<false>(PivotTag<N>(), operand.data, first, narrow);
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
