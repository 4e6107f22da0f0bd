#include "expression/formula/complex_math.hpp"

#include <numbers>

namespace numkiln::expression::complex {
namespace {

using enum MathFunction;

bool is_single(Value x) { return x.type == DType::kFloat32; }

/// Beyond this, cosh, |sinh| and exp / 2 agree, and tanh is 1.
double saturation(Value x) { return is_single(x) ? 10 : 20; }

/// Where the modulus would overflow or lose bits, z is scaled by the square of this, or of its
/// reciprocal.
constexpr double kRootOfScale = 0x1p30;
constexpr double kScale = kRootOfScale * kRootOfScale;
constexpr double kLogOfScale = 60 * std::numbers::ln2;

struct Scaled {
  Complex z;
  Value is_huge;
  Value is_tiny;

  [[nodiscard]] Value by_range(double huge, double tiny, double otherwise) const {
    return select(is_huge, huge, select(is_tiny, tiny, like(z.re, otherwise)));
  }
};

Scaled into_range(const Complex& z) {
  const Value larger = maximum(fabs(z.re), fabs(z.im));
  const double limit = is_single(larger) ? 0x1p120 : 0x1p1000;
  Scaled scaled{z, larger > limit, larger < 1 / limit};
  const Value factor = scaled.by_range(1 / kScale, kScale, 1);
  scaled.z = {z.re * factor, z.im * factor};
  return scaled;
}

/// `factor` times exp(x), which may be finite where exp(x) is not.
Value times_exp(Value factor, Value x) {
  const Value is_large = x > (is_single(x) ? 88 : 709);
  const Value part = apply(kExp, select(is_large, x * 0.5, x));
  return select(equal(factor, 0), factor, factor * part * select(is_large, part, 1));
}

/// `factor` times sinh(x) or cosh(x).
Value times_hyperbolic(MathFunction function, Value factor, Value x) {
  const Value half = function == kSinh ? copysign(0.5, x) : like(x, 0.5);
  return select(fabs(x) > saturation(x), times_exp(factor * half, fabs(x)),
                factor * apply(function, x));
}

Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Complex over_i(const Complex& z) { return {z.im, -z.re}; }

}  // namespace

Complex choose(Value condition, const Complex& yes, const Complex& no) {
  return {select(condition, yes.re, no.re), select(condition, yes.im, no.im)};
}

Complex multiply(const Complex& a, const Complex& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's method, with the roundings of NumPy's.
Complex divide(const Complex& a, const Complex& b) {
  const Value real_leads = fabs(b.re) >= fabs(b.im);
  const Value larger = select(real_leads, b.re, b.im);
  const Value smaller = select(real_leads, b.im, b.re);
  const Value ratio = smaller / larger;
  const Value scale = 1 / (larger + smaller * ratio);
  const Complex sums = choose(real_leads, Complex(a.re + a.im * ratio, a.im - a.re * ratio),
                              Complex(a.re * ratio + a.im, a.im * ratio - a.re));
  return choose(real_leads & equal(larger, 0), Complex(a.re * kInfinity, a.im * kInfinity),
                Complex(sums.re * scale, sums.im * scale));
}

Complex power(const Complex& base, const Complex& exponent) {
  const Complex zero(like(base.re, 0), like(base.re, 0));
  const Value of_zero = select(exponent.re > 0, zero.re, kNotANumber);
  const Complex general =
      choose(are_equal(base, zero), Complex(of_zero, of_zero), exp(multiply(exponent, log(base))));
  return choose(are_equal(exponent, zero), Complex(like(base.re, 1), zero.im), general);
}

Complex sqrt(const Complex& z) {
  const Scaled scaled = into_range(z);
  const Value larger = expression::sqrt((fabs(scaled.z.re) + abs(scaled.z)) * 0.5) *
                       scaled.by_range(kRootOfScale, 1 / kRootOfScale, 1);
  const Value smaller = select(equal(larger, 0), 0, fabs(z.im) / (larger * 2));
  const Value is_left = z.re < 0;
  const Complex root(select(is_left, smaller, larger),
                     copysign(select(is_left, larger, smaller), z.im));
  return choose(is_infinite(z.im), Complex(fabs(z.im), z.im), root);
}

Complex exp(const Complex& z) {
  // Nothing is left, whatever the angle.
  const Value angle = select(equal(z.re, -kInfinity) & !is_finite(z.im), 0, z.im);
  return {times_exp(apply(kCos, angle), z.re), times_exp(apply(kSin, angle), z.re)};
}

Complex log(const Complex& z, double factor) {
  const Scaled scaled = into_range(z);
  const Value modulus = abs(scaled.z);

  const Value far = apply(kLog, modulus) + scaled.by_range(kLogOfScale, -kLogOfScale, 0);
  // Near the unit circle, the rounding of the modulus would be all that is left.
  const Value larger = maximum(fabs(z.re), fabs(z.im));
  const Value smaller = minimum(fabs(z.re), fabs(z.im));
  const Value is_near = (modulus > 0.75) & (modulus < 1.5);
  const Value excess = select(is_near, (larger - 1) * (larger + 1) + smaller * smaller, 0);
  const Complex natural(select(is_near, apply(kLog1p, excess) * 0.5, far), angle(z));
  return factor == 1 ? natural : Complex(natural.re * factor, natural.im * factor);
}

Complex sinh(const Complex& z) {
  return {times_hyperbolic(kSinh, apply(kCos, z.im), z.re),
          times_hyperbolic(kCosh, apply(kSin, z.im), z.re)};
}

Complex cosh(const Complex& z) {
  return {times_hyperbolic(kCosh, apply(kCos, z.im), z.re),
          times_hyperbolic(kSinh, apply(kSin, z.im), z.re)};
}

// Kahan's form, in which nothing cancels.
Complex tanh(const Complex& z) {
  const Value tangent = apply(kTan, z.im);
  const Value secant_squared = 1 + tangent * tangent;
  const Value sine = apply(kSinh, z.re);
  const Value divisor = 1 + secant_squared * sine * sine;
  const Complex within(secant_squared * expression::sqrt(1 + sine * sine) * sine / divisor,
                       tangent / divisor);
  const Complex beyond(copysign(1, z.re),
                       4 * tangent / secant_squared * apply(kExp, -2 * fabs(z.re)));
  return choose(fabs(z.re) > saturation(z.re), beyond, within);
}

Complex sin(const Complex& z) { return over_i(sinh(times_i(z))); }
Complex cos(const Complex& z) { return cosh(times_i(z)); }
Complex tan(const Complex& z) { return over_i(tanh(times_i(z))); }

Value abs(const Complex& z) { return apply(kHypot, z.re, z.im); }
Value angle(const Complex& z) { return apply(kAtan2, z.im, z.re); }

Value are_equal(const Complex& a, const Complex& b) {
  return equal(a.re, b.re) & equal(a.im, b.im);
}

Value precedes(const Complex& a, const Complex& b, Op order) {
  const Value by_real = (a.re < b.re) & !(is_nan(a.im) | is_nan(b.im));
  return by_real | (equal(a.re, b.re) & apply(order, a.im, b.im));
}

}  // namespace numkiln::expression::complex
