#include "runtime/opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/once_map.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln::opencl {
namespace {

using runtime::BlockPool;

/// Idle buffers take at most this share of a device's memory. The largest buffer is at least a
/// quarter of it, so the pool's rounding of sizes never makes one too large.
constexpr std::int64_t kIdleShareDivisor = 8;

class PooledBuffer final : public detail::Buffer {
 public:
  PooledBuffer(BlockPool& pool, const BlockPool::Block& block)
      : Buffer(block.address, false), pool_(pool), block_(block) {}
  PooledBuffer(const PooledBuffer&) = delete;
  PooledBuffer& operator=(const PooledBuffer&) = delete;
  ~PooledBuffer() override {
    if (!is_forked()) pool_.give_back(block_);
  }

 private:
  BlockPool& pool_;
  BlockPool::Block block_;
};

}  // namespace

Queue& Queue::of(Device device) {
  if (is_forked()) {
    throw DeviceError(concat(device,
                             " cannot be used in a process that was forked after OpenCL started; "
                             "spawn the process instead"));
  }
  static auto& queues = *new runtime::OnceMap<int, std::unique_ptr<Queue>>;  // outlives arrays
  return *queues.get(device.index(), [&] { return std::make_unique<Queue>(device); });
}

Queue::Queue(Device device)
    : device_(device),
      pool_({[this](std::int64_t bytes) { return create_buffer(bytes); },
             [](void* buffer) { api().release_buffer(static_cast<cl_mem>(buffer)); },
             runtime::memory_limit},
            properties_of(device).memory_bytes / kIdleShareDivisor) {
  if (!properties_of(device).available) {
    throw DeviceError(concat(device, " is not available: its driver lists it, but as unavailable"));
  }
  cl_device_id id = device_id(device.index());
  auto* const platform = query<cl_platform_id>(api().device_info, id, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> settings{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  context_.reset(api().create_context(settings.data(), 1, &id, nullptr, nullptr, &status));
  check(status, "create a context");
  commands_ = api().create_queue(context(), id, 0, &status);
  check(status, "create a queue");
}

void* Queue::create_buffer(std::int64_t bytes) {
  const auto held = lock();
  cl_int status = CL_SUCCESS;
  cl_mem buffer = api().create_buffer(context(), CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes),
                                      nullptr, &status);
  if (status == CL_INVALID_BUFFER_SIZE || status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return nullptr;
  check(status, "allocate memory");
  return buffer;
}

Array Queue::allocate(DType dtype, const Shape& shape) {
  const std::int64_t bytes = bytes_of(dtype, shape);
  const Properties& properties = properties_of(device_);
  // Some drivers accept any size, and fail at the first use.
  const BlockPool::Block block =
      bytes > properties.memory_bytes ? BlockPool::Block{} : pool_.take(bytes, 0);
  if (block.address == nullptr) {
    throw OutOfMemoryError(concat(runtime::out_of_memory_on(device_, bytes),
                                  "; its largest buffer has ", properties.max_buffer_bytes));
  }
  return detail::ArrayAccess::make(std::make_shared<PooledBuffer>(pool_, block), dtype, shape,
                                   device_);
}

void Queue::read(cl_mem buffer, std::int64_t offset, std::int64_t bytes, void* to) {
  const auto held = lock();
  check(api().read_buffer(commands_, buffer, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
        "copy from the device");
}

void Queue::write(cl_mem buffer, std::int64_t offset, std::int64_t bytes, const void* from) {
  const auto held = lock();
  check(api().write_buffer(commands_, buffer, CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
        "copy to the device");
}

void Queue::wait() {
  const auto held = lock();
  check(api().finish(commands_), "complete the work on the device");
}

cl_mem buffer_of(const Array& array) {
  return static_cast<cl_mem>(detail::ArrayAccess::buffer(array)->address());
}

}  // namespace numkiln::opencl
