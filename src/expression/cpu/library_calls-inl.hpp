// The steps that call a maths library: a vector at a time where it can, else a number at a time.

#if defined(NUMKILN_EXPRESSION_CPU_LIBRARY_CALLS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_EXPRESSION_CPU_LIBRARY_CALLS_INL
#undef NUMKILN_EXPRESSION_CPU_LIBRARY_CALLS_INL
#else
#define NUMKILN_EXPRESSION_CPU_LIBRARY_CALLS_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include "expression/cpu/steps.hpp"
#include "expression/cpu/vector_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::expression::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3
inline constexpr VectorAbi kAbi = VectorAbi::kAvx512;
#elif HWY_TARGET == HWY_AVX2
inline constexpr VectorAbi kAbi = VectorAbi::kAvx2;
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
inline constexpr VectorAbi kAbi = VectorAbi::kNeon;
#else
inline constexpr VectorAbi kAbi = VectorAbi::kNone;
#endif

/// The registers in which the library takes its arguments.
template <class T>
struct Register {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef T Type __attribute__((vector_size(vector_bytes(kAbi))));
};

template <class T, bool TakesTwo>
HWY_INLINE void call_on_vector(T* result, const T* a, const T* b, void* callee) {
  using Vector = typename Register<T>::Type;
  Vector left;
  Vector right;
  std::memcpy(&left, a, sizeof left);
  if constexpr (TakesTwo) {
    std::memcpy(&right, b, sizeof right);
    left = reinterpret_cast<Vector (*)(Vector, Vector)>(callee)(left, right);
  } else {
    left = reinterpret_cast<Vector (*)(Vector)>(callee)(left);
  }
  std::memcpy(result, &left, sizeof left);
}

template <class T, bool TakesTwo, bool Vectors>
void call_library(void* result, const void* a, const void* b, const void* /*c*/, std::int64_t count,
                  void* callee) {
  auto* const out = static_cast<T*>(result);
  const auto* const left = static_cast<const T*>(a);
  const auto* const right = static_cast<const T*>(b);
  if constexpr (!Vectors) {
    const auto function = reinterpret_cast<ScalarFunction>(callee);
    for (std::int64_t at = 0; at < count; ++at)
      out[at] = static_cast<T>(function(left[at], right[at]));
  } else {
    constexpr std::int64_t kLanes = vector_bytes(kAbi) / sizeof(T);
    std::int64_t at = 0;
    for (; at + kLanes <= count; at += kLanes)
      call_on_vector<T, TakesTwo>(out + at, left + at, right + at, callee);
    if (at == count) return;
    // The last few go the same way, so that a result does not depend on its place.
    T padded[2][kLanes];
    for (std::int64_t lane = 0; lane < kLanes; ++lane) {
      padded[0][lane] = left[HWY_MIN(at + lane, count - 1)];
      padded[1][lane] = right[HWY_MIN(at + lane, count - 1)];
    }
    call_on_vector<T, TakesTwo>(padded[0], padded[0], padded[1], callee);
    std::memcpy(out + at, padded[0], (count - at) * sizeof(T));
  }
}

template <class T>
Step library_step(MathFunction function) {
  if (void* const callee = vector_form(function, dtype_of<T>(), kAbi)) {
    return {takes_two(function) ? call_library<T, true, true> : call_library<T, false, true>,
            callee};
  }
  return {call_library<T, true, false>, reinterpret_cast<void*>(scalar_form(function))};
}

}  // namespace numkiln::expression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
