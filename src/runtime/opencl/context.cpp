#include "runtime/opencl/context.hpp"

#include <bit>
#include <cstring>

#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "runtime/cpu/copy.hpp"
#include "runtime/opencl/generated_kernels.hpp"
#include "runtime/opencl/queue.hpp"

namespace numkiln::opencl {

using detail::ArrayAccess;

Context::Context(Device device) : Accelerator(device), queue_(Queue::of(device)) {}

Array Context::allocate(DType dtype, const Shape& shape) { return queue_.allocate(dtype, shape); }

void Context::copy(const Array& from, const Array& to) {
  if (to.size() == 0) return;
  if (from.dtype() != to.dtype() || !from.is_contiguous() || !to.is_contiguous()) {
    // Through the host, since a device may have no compiler. Formulas take any layout themselves.
    return write(fetch(from), to);
  }
  const auto held = queue_.lock();
  check(api().copy_buffer(queue_.commands(), buffer_of(from), buffer_of(to),
                          ArrayAccess::byte_offset(from), ArrayAccess::byte_offset(to),
                          bytes_of(to.dtype(), to.shape()), 0, nullptr, nullptr),
        "copy memory");
}

void Context::zero(const Array& array) {
  const Array zeros = Array::empty(array.dtype(), array.shape());
  std::memset(zeros.mutable_data(), 0, bytes_of(array.dtype(), array.shape()));
  write(zeros, array);
}

Array Context::send(const Array& host, DType dtype) {
  Array resident = allocate(dtype, host.shape());
  write(host, resident);
  return resident;
}

/// The result has the layout of the array, with whatever lies in its gaps.
Array Context::fetch(const Array& resident) {
  if (resident.size() == 0) return Array::empty(resident.dtype(), resident.shape());
  const std::int64_t element = size_of(resident.dtype());
  const auto [begin, end] = bytes_spanned(resident);
  const Array span = Array::empty(resident.dtype(), {(end - begin) / element});
  queue_.read(buffer_of(resident), begin, end - begin, span.mutable_data());
  return ArrayAccess::view(span, resident.shape(), resident.strides(),
                           (ArrayAccess::byte_offset(resident) - begin) / element);
}

void Context::write(const Array& host, const Array& to) {
  if (to.size() == 0) return;
  Array image = host;
  if (host.dtype() != to.dtype() || !host.is_contiguous() || !to.is_contiguous()) {
    image = to.is_contiguous() ? Array::empty(to.dtype(), to.shape()) : fetch(to);
    cpu::copy(host, image);
  }
  const auto [begin, end] = bytes_spanned(to);
  queue_.write(buffer_of(to), begin, end - begin,
               static_cast<const char*>(image.data()) - (ArrayAccess::byte_offset(to) - begin));
}

void Context::wait() { queue_.wait(); }

void Context::launch_generated(const runtime::GeneratedKernel& kernel, std::int64_t blocks,
                               std::span<const Array* const> arrays,
                               std::span<const std::uint64_t> words) {
  constexpr std::int64_t kThreads = runtime::GeneratedKernel::kThreads;
  const Module& module = module_for(kernel, device());
  std::vector<Module::Argument> arguments;
  arguments.reserve(arrays.size() + 1);
  for (const Array* const array : arrays) arguments.emplace_back(*array);
  arguments.emplace_back(
      std::string(reinterpret_cast<const char*>(words.data()), words.size_bytes()));
  const auto limit =
      static_cast<std::uint64_t>(std::min(module.kernels().front().max_work_group, kThreads));
  module.launch(0, arguments, {blocks * kThreads},
                {static_cast<std::int64_t>(std::bit_floor(limit))});
}

}  // namespace numkiln::opencl
