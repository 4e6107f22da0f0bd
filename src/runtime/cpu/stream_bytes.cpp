#include "runtime/cpu/stream_bytes.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/stream_bytes.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numkiln::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(const std::uint8_t* from, std::uint8_t* to, std::int64_t bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto step = static_cast<std::int64_t>(hn::Lanes(d));
  if (step == 1) return static_cast<void>(std::copy_n(from, bytes, to));
  for (std::int64_t at = 0; at < bytes; at += step) hn::Stream(hn::LoadU(d, from + at), d, to + at);
  hwy::FlushStream();
}

}  // namespace
}  // namespace numkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::cpu {
namespace {

HWY_EXPORT(stream_lines);

}  // namespace

void stream_bytes(const char* from, char* to, std::int64_t bytes) {
  const auto head = std::min(
      bytes, static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine));
  const std::int64_t lines = (bytes - head) / kCacheLine * kCacheLine;
  std::copy_n(from, head, to);
  HWY_DYNAMIC_DISPATCH(stream_lines)(reinterpret_cast<const std::uint8_t*>(from + head),
                                     reinterpret_cast<std::uint8_t*>(to + head), lines);
  std::copy(from + head + lines, from + bytes, to + head + lines);
}

}  // namespace numkiln::cpu
#endif
