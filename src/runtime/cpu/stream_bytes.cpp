#include "runtime/cpu/stream_bytes.hpp"

#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/stream_bytes.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/stream_bytes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::cpu::HWY_NAMESPACE {
namespace {

void stream_and_flush(const char* from, char* to, std::int64_t bytes) {
  stream_unflushed(from, to, bytes);
  hwy::FlushStream();
}

}  // namespace
}  // namespace numkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::cpu {
namespace {

HWY_EXPORT(stream_and_flush);

}  // namespace

void stream_bytes(const char* from, char* to, std::int64_t bytes) {
  HWY_DYNAMIC_DISPATCH(stream_and_flush)(from, to, bytes);
}

}  // namespace numkiln::cpu
#endif
