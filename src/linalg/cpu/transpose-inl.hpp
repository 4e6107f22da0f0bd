// Turns small systems that lie back to back into vectors across the systems, and back.

#if defined(NUMKILN_LINALG_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_TRANSPOSE_INL
#undef NUMKILN_LINALG_CPU_TRANSPOSE_INL
#else
#define NUMKILN_LINALG_CPU_TRANSPOSE_INL
#endif

#include "linalg/cpu/numbers-inl.hpp"
#include "runtime/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

using namespace cpu::HWY_NAMESPACE;

/// For systems of `Length` reals that lie back to back, so that whole vectors can be moved.
template <bool Loads, int Length, class D, class Real>
HWY_INLINE void move_interleaved(D d, Real* systems, Real* lanes, const std::int32_t* slots) {
  hn::Vec<D> v[Length];
  if constexpr (Loads) {
    if constexpr (Length == 2) hn::LoadInterleaved2(d, systems, v[0], v[1]);
    if constexpr (Length == 3) hn::LoadInterleaved3(d, systems, v[0], v[1], v[2]);
    if constexpr (Length == 4) hn::LoadInterleaved4(d, systems, v[0], v[1], v[2], v[3]);
    for (int i = 0; i < Length; ++i) hn::Store(v[i], d, lanes + slots[i]);
  } else {
    for (int i = 0; i < Length; ++i) v[i] = hn::Load(d, lanes + slots[i]);
    if constexpr (Length == 2) hn::StoreInterleaved2(v[0], v[1], d, systems);
    if constexpr (Length == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, systems);
    if constexpr (Length == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, systems);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
