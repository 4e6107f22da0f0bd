#include "core/row_major.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/interrupt.hpp"
#include "core/strided_walk.hpp"
#include "core/views.hpp"

namespace numkiln {

Array as_row_major(const Array& array) {
  if (array.is_contiguous() && is_aligned(array, component_size(array.dtype()))) return array;
  const Array copy = Array::empty(array.dtype(), array.shape());
  const std::int64_t width = size_of(array.dtype());
  const auto* const from = static_cast<const char*>(array.data());
  auto* to = static_cast<char*>(copy.mutable_data());
  const StridedWalk<1> walk(array.shape(), {array.strides()});
  std::int64_t copied = 0;
  walk.for_each_run(0, array.size(), [&](const auto& offsets, std::int64_t length) {
    for (std::int64_t index = 0; index < length; ++index) {
      check_interrupt_at(copied++);
      to = std::copy_n(from + (offsets[0] + index * walk.step(0)) * width, width, to);
    }
  });
  return copy;
}

}  // namespace numkiln
