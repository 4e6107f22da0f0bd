// The determinant, from the diagonal of U.

#if defined(NUMKILN_LINALG_CPU_DETERMINANT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_DETERMINANT_INL
#undef NUMKILN_LINALG_CPU_DETERMINANT_INL
#else
#define NUMKILN_LINALG_CPU_DETERMINANT_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

#include "linalg/cpu/division-inl.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// A product with its power of two kept apart. It cannot overflow, and takes one logarithm.
template <class N>
class Determinant {
 public:
  using Real = typename N::Real;

  /// So many subnormal pivots, scaled as far as one factor can, leave a product that is normal.
  static constexpr int kMostUnsettled = 4;

  HWY_INLINE Determinant() : fraction_(N::all(1)), exponent_(hn::Zero(Tag())) {}

  /// `exchanged` are the lanes whose step exchanged two rows. After at most kMostUnsettled of
  /// these, and before the result is read, it must `settle`.
  HWY_INLINE void multiply(const N& pivot, hn::Mask<typename N::D> exchanged) {
    // Elimination has this scale at hand.
    const N scaled = scaled_by(divisor_normalizer<N>(pivot.magnitude()), pivot);
    fraction_ =
        fraction_.times(N::select(exchanged, N{hn::Neg(scaled.re), hn::Neg(scaled.im)}, scaled));
  }

  HWY_INLINE void settle() {
    fraction_ = scaled_by(normalizer<N>(fraction_.magnitude()), fraction_);
  }

  [[nodiscard]] HWY_INLINE N sign() const {
    const auto size = modulus();
    const N unit = N::kComplex ? fraction_.scaled(hn::Div(hn::Set(D(), 1), size))
                               : N::of(hn::CopySign(hn::Set(D(), 1), fraction_.re));
    return N::select(hn::Eq(size, hn::Zero(D())), N::all(0),
                     N::select(hn::Eq(size, size), unit, N::not_a_number()));
  }

  [[nodiscard]] HWY_INLINE typename N::Reals logarithm() const {
    const D d;
    const auto size = modulus();
    const auto infinity = hn::Set(d, std::numeric_limits<Real>::infinity());
    const auto finite = hn::MulAdd(hn::ConvertTo(d, exponent_),
                                   hn::Set(d, std::numbers::ln2_v<Real>), hn::Log(d, size));
    return hn::IfThenElse(hn::Eq(size, hn::Zero(d)), hn::Neg(infinity),
                          hn::IfThenElse(hn::Lt(size, infinity), finite, size));
  }

  /// Writes the first `count` lanes to the systems from `first` on.
  HWY_INLINE void store(const Systems& systems, int first, int count) const {
    HWY_ALIGN Real signs[N::kSize];
    HWY_ALIGN Real logarithms[N::kLanes];
    sign().store(signs);
    hn::Store(logarithm(), D(), logarithms);
    for (int lane = 0; lane < count; ++lane) {
      move_number<false, N>(signs + lane,
                            *locate<typename N::Plain>(systems, systems.sign, first + lane));
      *locate<Real>(systems, systems.logarithm, first + lane) = logarithms[lane];
    }
  }

 private:
  using D = typename N::D;
  using Tag = typename N::IndexTag;

  [[nodiscard]] HWY_INLINE typename N::Reals modulus() const {
    return N::kComplex ? hn::Sqrt(fraction_.add_square_to(hn::Zero(D()))) : hn::Abs(fraction_.re);
  }

  HWY_INLINE N scaled_by(typename N::Reals scale, const N& value) {
    using Limits = std::numeric_limits<Real>;
    const auto biased = hn::ShiftRight<Limits::digits - 1>(hn::BitCast(Tag(), scale));
    exponent_ = hn::Add(exponent_, hn::Sub(hn::Set(Tag(), Limits::max_exponent - 1), biased));
    return value.scaled(scale);
  }

  N fraction_;
  typename N::Indices exponent_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
