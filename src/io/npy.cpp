#include "io/npy.hpp"

#include <algorithm>
#include <string>

#include "core/buffer.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/strided_walk.hpp"
#include "core/text.hpp"
#include "io/npy_header.hpp"

namespace numkiln::io {
namespace {

void reverse_byte_order(const Array& array, std::int64_t bytes) {
  const std::int64_t width = component_size(array.dtype());
  auto* const data = static_cast<char*>(array.mutable_data());
  for (std::int64_t at = 0; at < bytes; at += width) std::reverse(data + at, data + at + width);
}

Array as_column_major(const Array& array) {
  Strides strides = array.strides();
  std::int64_t step = 1;
  for (int axis = 0; axis < array.rank(); ++axis) {
    strides[axis] = step;
    step *= std::max<std::int64_t>(array.shape()[axis], 1);
  }
  return detail::ArrayAccess::view(array, array.shape(), strides, 0);
}

Array load(ByteSource& source, bool maps) {
  const NpyHeader header = read_npy_header(source);
  const std::string what = concat("an array of ", header.dtype, " with shape ", header.shape);
  const auto bytes = checked_bytes(header.dtype, header.shape);
  if (!bytes) source.fail(concat(what, " is larger than any memory"));
  source.require(*bytes, what);
  // More arrays may follow, or the shape is damaged. Either way, reading one would lose data.
  if (source.remaining() > *bytes) {
    source.fail(concat(what, " takes ", *bytes, " bytes, but ", source.remaining(), " follow"));
  }
  Array array;
  if (const auto mapped = maps && !header.foreign_byte_order ? source.map_rest() : nullptr) {
    array = Array::borrow(mapped.get(), header.dtype, header.shape, {.owner = mapped});
  } else {
    array = source.allocate(header.dtype, header.shape);
    source.read(array.mutable_data(), *bytes, what);
    if (header.foreign_byte_order) reverse_byte_order(array, *bytes);
  }
  return header.column_major ? as_column_major(array) : array;
}

}  // namespace

Array read_npy(ByteSource& source) { return load(source, false); }

Array map_npy(const std::filesystem::path& path) {
  ByteSource source(path);
  return load(source, true);
}

void write_npy(const Array& array, Output& output) {
  output.append(format_npy_header(array.dtype(), array.shape()));
  if (array.size() == 0) return;
  const auto* const data = static_cast<const char*>(array.data());
  const std::int64_t width = size_of(array.dtype());
  if (array.is_contiguous()) return output.append({data, data + array.size() * width});

  const StridedWalk<1> walk(array.shape(), {array.strides()});
  walk.for_each_run(0, array.size(), [&](const auto& offsets, std::int64_t length) {
    for (std::int64_t index = 0; index < length; ++index) {
      const char* const element = data + (offsets[0] + index * walk.step(0)) * width;
      output.append({element, element + width});
    }
  });
}

}  // namespace numkiln::io
