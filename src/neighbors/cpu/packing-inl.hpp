// Moves the lanes that a mask chooses to the front of a vector.
//
// Highway's Compress would do, but some releases build its table on the stack in every call. This
// also finds the order once for several vectors.

#if defined(NUMKILN_NEIGHBORS_CPU_PACKING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_PACKING_INL
#undef NUMKILN_NEIGHBORS_CPU_PACKING_INL
#else
#define NUMKILN_NEIGHBORS_CPU_PACKING_INL
#endif

#include <array>

#include "neighbors/cpu/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// For each mask of up to eight lanes, the numbers of those that are set, four bits to each.
inline constexpr auto kChosenLanes = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint32_t lane = 8; lane-- > 0;) {
      if ((mask >> lane & 1) != 0) table[mask] = table[mask] << 4 | lane;
    }
  }
  return table;
}();

/// Lane i of the mask is bit i.
template <class T>
HWY_INLINE std::uint32_t bits_of(hn::Mask<Reals<T>> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(Reals<T>(), mask, bytes);
  return kLanes<T> > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
}

/// Returns a function of a vector.
template <class T>
HWY_INLINE auto packer(hn::Mask<Reals<T>> mask) {
  using V = hn::Vec<Reals<T>>;
  if constexpr (kLanes<T> == 1 || kLanes<T> > 8) {
    return [mask](V vector) HWY_ATTR { return hn::Compress(vector, mask); };
  } else {
    const hn::RebindToUnsigned<Reals<T>> du;
    const auto all = hn::Set(du, kChosenLanes[bits_of<T>(mask)]);
    const auto own = hn::And(all >> hn::ShiftLeft<2>(hn::Iota(du, 0)), hn::Set(du, 7));
    return [order = hn::IndicesFromVec(Reals<T>(), own)](V vector)
               HWY_ATTR { return hn::TableLookupLanes(vector, order); };
  }
}

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
