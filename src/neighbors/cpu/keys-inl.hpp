// The keys of each metric, a point to a lane.
//
// No NaN gets this far: an invalid point is moved to infinity and given no index, and an invalid
// query searches nothing. So plain minima and comparisons order all keys.

#if defined(NUMKILN_NEIGHBORS_CPU_KEYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_KEYS_INL
#undef NUMKILN_NEIGHBORS_CPU_KEYS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_KEYS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "neighbors/space.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

/// An index within a cloud, as wide as a key so that one mask serves both.
template <class T>
using Id = hwy::MakeSigned<T>;

template <class T>
using Reals = hn::ScalableTag<T>;
template <class T>
using Ids = hn::RebindToSigned<Reals<T>>;
template <class T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Reals<T>()));

/// With one rounding, also where the instruction set has none for it.
template <class V>
HWY_INLINE V fused(V left, V right, V sum) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(left, right, sum);
#else
  const hn::DFromV<V> d;
  constexpr int kCount = static_cast<int>(hn::MaxLanes(hn::DFromV<V>()));
  hn::TFromV<V> lanes[3][kCount];
  hn::StoreU(left, d, lanes[0]);
  hn::StoreU(right, d, lanes[1]);
  hn::StoreU(sum, d, lanes[2]);
  for (int i = 0; i < kCount; ++i) lanes[2][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::LoadU(d, lanes[2]);
#endif
}

/// In every lane. Highway's portable MinOfLanes turns an infinity into the largest finite number.
template <class V>
HWY_INLINE V least_of_lanes(V values) {
#if HWY_TARGET == HWY_EMU128
  return hn::Set(hn::DFromV<V>(),
                 *std::min_element(values.raw, values.raw + hn::Lanes(hn::DFromV<V>())));
#else
  return hn::MinOfLanes(hn::DFromV<V>(), values);
#endif
}

template <class V>
HWY_INLINE V greatest_of_lanes(V values) {
#if HWY_TARGET == HWY_EMU128
  return hn::Neg(least_of_lanes(hn::Neg(values)));
#else
  return hn::MaxOfLanes(hn::DFromV<V>(), values);
#endif
}

template <class Real, Norm TheNorm, bool Periodic>
struct Keys {
  using T = Real;
  using V = hn::Vec<Reals<T>>;
  static constexpr bool kStartsAtLastPlane = false;

  /// Takes one more axis of two points into `key`.
  HWY_INLINE V add(V key, V query, V point, int axis) const {
    V apart = hn::Sub(point, query);
    if constexpr (Periodic || TheNorm != Norm::kSquares) apart = hn::Abs(apart);
    if constexpr (Periodic) apart = shorter(apart, around(query, hn::Abs(point), axis));
    return combine(key, apart);
  }

  /// The same for a box. Rounding is monotonic, so no point in it has a smaller key.
  HWY_INLINE V add_box(V key, V query, V low, V high, int axis) const {
    V apart = hn::Max(hn::Max(hn::Sub(low, query), hn::Sub(query, high)), hn::Zero(Reals<T>()));
    if constexpr (Periodic) {
      apart = shorter(apart, around(query, hn::Max(hn::Abs(low), hn::Abs(high)), axis));
    }
    return combine(key, apart);
  }

  const T* box;

 private:
  /// The way across the faces of the box. `size` is that of the point's coordinate.
  HWY_INLINE V around(V query, V size, int axis) const {
    const V face = hn::Set(Reals<T>(), box[axis] / 2);
    return hn::Add(hn::Sub(face, hn::Abs(query)), hn::Abs(hn::Sub(face, size)));
  }

  /// On an open axis, `around` may be NaN.
  HWY_INLINE static V shorter(V direct, V around) {
    return hn::IfThenElse(hn::Lt(around, direct), around, direct);
  }

  HWY_INLINE static V combine(V key, V apart) {
    if constexpr (TheNorm == Norm::kSquares) return fused(apart, apart, key);
    return TheNorm == Norm::kSum ? hn::Add(key, apart) : hn::Max(key, apart);
  }
};

/// Calls `visitor` with the Keys of a space.
template <class Visitor>
HWY_INLINE void visit_keys(const Space& space, const void* box, const Visitor& visitor) {
  visit_real(space.dtype, [&]<class T>(T) {
    const auto with_norm = [&]<Norm TheNorm>() {
      if (box == nullptr) return visitor(Keys<T, TheNorm, false>{nullptr});
      visitor(Keys<T, TheNorm, true>{static_cast<const T*>(box)});
    };
    switch (space.norm()) {
      case Norm::kSquares: return with_norm.template operator()<Norm::kSquares>();
      case Norm::kSum: return with_norm.template operator()<Norm::kSum>();
      case Norm::kMaximum: return with_norm.template operator()<Norm::kMaximum>();
    }
  });
}

template <class T>
HWY_INLINE bool is_valid(const T* row, int dimension) {
  T poison = 0;
  for (int axis = 0; axis < dimension; ++axis) poison += row[axis] * 0;
  return poison == 0;
}

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
