// Copies past the caches, so that the target need not be read first.

#if defined(NUMKILN_RUNTIME_CPU_STREAM_BYTES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_RUNTIME_CPU_STREAM_BYTES_INL
#undef NUMKILN_RUNTIME_CPU_STREAM_BYTES_INL
#else
#define NUMKILN_RUNTIME_CPU_STREAM_BYTES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "core/arithmetic.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Other threads may not see the bytes before `hwy::FlushStream`. Parts of cache lines at the two
/// ends are stored as usual.
HWY_INLINE void stream_unflushed(const void* source, void* target, std::int64_t bytes) {
  const auto* const from = static_cast<const std::uint8_t*>(source);
  auto* const to = static_cast<std::uint8_t*>(target);
  const hn::CappedTag<std::uint8_t, kCacheLine> d;
  const auto step = static_cast<std::int64_t>(hn::Lanes(d));
  if (step == 1) return static_cast<void>(std::copy_n(from, bytes, to));
  const auto head = std::min(
      bytes, static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine));
  const std::int64_t end = head + (bytes - head) / kCacheLine * kCacheLine;
  std::copy_n(from, head, to);
  for (std::int64_t at = head; at < end; at += step)
    hn::Stream(hn::LoadU(d, from + at), d, to + at);
  std::copy(from + end, from + bytes, to + end);
}

}  // namespace numkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
