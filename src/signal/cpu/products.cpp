#include "signal/cpu/products.hpp"

#include <algorithm>

#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "signal/cpu/products.cpp"
#include <hwy/foreach_target.h>

#include "signal/cpu/butterflies-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::signal::HWY_NAMESPACE {
namespace {

/// A vector of neighbouring numbers.
template <class T>
HWY_INLINE void multiply_run(const T* from, const std::complex<T>* factors, T* to, Signs<T> signs) {
  const Tag<T> d;
  Number<T> z;
  Number<T> factor;
  hn::LoadInterleaved2(d, from, z.re, z.im);
  hn::LoadInterleaved2(d, reinterpret_cast<const T*>(factors), factor.re, factor.im);
  z = Number<T>{z.re, hn::Mul(z.im, hn::Set(d, signs.in))} * factor;
  hn::StoreInterleaved2(hn::Mul(z.re, hn::Set(d, signs.re_out)),
                        hn::Mul(z.im, hn::Set(d, signs.im_out)), d, to);
}

template <class T>
void multiply_in(const Products<T>& products) {
  const auto [from, from_step, factors, count, to, to_step, signs] = products;
  std::int64_t at = 0;
  for (; from_step == 2 && to_step == 2 && at + kLanes<T> <= count; at += kLanes<T>)
    multiply_run(from + 2 * at, factors + at, to + 2 * at, signs);
  // The others go through the same arithmetic, so that no layout changes a bit.
  for (; at < count; at += kLanes<T>) {
    const std::int64_t lanes = std::min<std::int64_t>(kLanes<T>, count - at);
    T run[kSlot<T>] = {};
    std::complex<T> own[kLanes<T>];
    for (int lane = 0; lane < lanes; ++lane) {
      std::copy_n(from + (at + lane) * from_step, 2, run + 2 * lane);
      own[lane] = factors[at + lane];
    }
    multiply_run(run, own, run, signs);
    for (int lane = 0; lane < lanes; ++lane)
      std::copy_n(run + 2 * lane, 2, to + (at + lane) * to_step);
  }
}

void multiply_any(const AnyProducts& products) {
  std::visit([](const auto& typed) { multiply_in(typed); }, products);
}

}  // namespace
}  // namespace numkiln::signal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::signal {
namespace {

HWY_EXPORT(multiply_any);

}  // namespace

void multiply(const AnyProducts& products) { HWY_DYNAMIC_DISPATCH(multiply_any)(products); }

}  // namespace numkiln::signal
#endif
