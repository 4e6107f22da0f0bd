#include "runtime/cpu/context.hpp"

#include <cstring>
#include <numeric>

#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "runtime/cpu/copy.hpp"

namespace numkiln::cpu {

void Context::accumulate(const Array& values) {
  auto* const first = values.mutable_data<std::int64_t>();
  std::partial_sum(first, first + values.size(), first);
}

Array Context::allocate(DType dtype, const Shape& shape) { return Array::empty(dtype, shape); }

bool Context::can_address(const Array& array) const {
  return is_aligned(array, component_size(array.dtype()));
}

void Context::copy(const Array& from, const Array& to) { cpu::copy(from, to); }

void Context::zero(const Array& array) {
  auto* const first = static_cast<char*>(array.mutable_data());
  parallel_for(bytes_of(array.dtype(), array.shape()), kCopyGrainBytes,
               [&](std::int64_t begin, std::int64_t end) {
                 std::memset(first + begin, 0, static_cast<std::size_t>(end - begin));
               });
}

Array Context::send(const Array& host, DType dtype) {
  if (host.dtype() == dtype && can_address(host)) return host;
  Array converted = allocate(dtype, host.shape());
  copy(host, converted);
  return converted;
}

}  // namespace numkiln::cpu
