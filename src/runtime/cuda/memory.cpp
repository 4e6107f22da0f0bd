#include "runtime/cuda/memory.hpp"

#include <atomic>
#include <deque>
#include <memory>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"
#include "runtime/block_pool.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/capture.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::cuda {
namespace {

using runtime::BlockPool;

/// Idle blocks take at most this share of a GPU's memory from the rest of the program.
constexpr std::int64_t kIdleShareDivisor = 8;
/// Enough for the parts that a few calls have in flight.
constexpr std::int64_t kIdlePinnedBytes = 256 * kMiB;

class PooledBuffer final : public detail::Buffer {
 public:
  PooledBuffer(std::shared_ptr<BlockPool> pool, const BlockPool::Block& block)
      : Buffer(block.address, false), pool_(std::move(pool)), block_(block) {}
  PooledBuffer(const PooledBuffer&) = delete;
  PooledBuffer& operator=(const PooledBuffer&) = delete;
  ~PooledBuffer() override {
    if (shared_between_streams_) {
      pool_->release(block_);
    } else {
      pool_->give_back(block_);
    }
  }

  [[nodiscard]] std::uint64_t stream_id() const { return block_.queue; }
  void share_between_streams() { shared_between_streams_ = true; }

 private:
  std::shared_ptr<BlockPool> pool_;
  BlockPool::Block block_;
  std::atomic<bool> shared_between_streams_{false};
};

void* allocate_or_null(cudaError_t status, void* address) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate memory");
  return address;
}

BlockPool::Source gpu_source(int index) {
  return {[](std::int64_t bytes) {
            void* address = nullptr;
            const cudaError_t status = cudaMalloc(&address, static_cast<std::size_t>(bytes));
            return allocate_or_null(status, address);
          },
          [index](void* address) {
            try {
              const CurrentGpu current(index);
              // This waits for the work on the memory. So would cudaDeviceSynchronize, but that
              // fails every capture on the device, and a destructor cannot know of one.
              check(cudaFree(address), "free memory");
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, and so is this
            }
          },
          runtime::memory_limit};
}

// The pools are never destroyed: arrays may be freed after the statics of this file.
BlockPool& gpu_pool(int index) {
  static std::deque<BlockPool>& pools = *[] {
    auto* const made = new std::deque<BlockPool>;
    for (const Properties& gpu : inventory().gpus) {
      made->emplace_back(gpu_source(static_cast<int>(made->size())),
                         gpu.memory_bytes / kIdleShareDivisor);
    }
    return made;
  }();
  return pools[static_cast<std::size_t>(index)];
}

BlockPool& pinned_pool() {
  const auto allocate = [](std::int64_t bytes) {
    void* address = nullptr;
    const cudaError_t status =
        cudaHostAlloc(&address, static_cast<std::size_t>(bytes), cudaHostAllocPortable);
    return allocate_or_null(status, address);
  };
  const auto release = [](void* address) {
    const RelaxedCapture relaxed;
    cudaFreeHost(address);
  };
  static BlockPool& pool = *new BlockPool({allocate, release}, kIdlePinnedBytes);
  return pool;
}

/// A pointer that owns nothing, to a pool that is never destroyed.
std::shared_ptr<BlockPool> unowned(BlockPool& pool) { return {std::shared_ptr<void>(), &pool}; }

/// Unlike its handle, a stream's id is never used again. Asking for it fails a capture.
std::uint64_t id_of(cudaStream_t stream) {
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identify the stream");
  return id;
}

Array allocate(std::shared_ptr<BlockPool> pool, std::uint64_t queue, DType dtype,
               const Shape& shape, Device device) {
  const std::int64_t bytes = bytes_of(dtype, shape);
  const BlockPool::Block block = pool->take(bytes, queue);
  if (block.address == nullptr) {
    throw OutOfMemoryError(runtime::out_of_memory_on(device, bytes));
  }
  return detail::ArrayAccess::make(std::make_shared<PooledBuffer>(std::move(pool), block), dtype,
                                   shape, device);
}

PooledBuffer* pooled(const Array& array) {
  return dynamic_cast<PooledBuffer*>(detail::ArrayAccess::buffer(array));
}

}  // namespace

Array allocate_on_gpu(DType dtype, const Shape& shape, int index, cudaStream_t stream) {
  free_ended_graphs();
  if (GraphMemory* const graph = graph_memory_of(stream)) {
    return allocate(graph->pool_over(gpu_pool(index)), reinterpret_cast<std::uintptr_t>(stream),
                    dtype, shape, Device::cuda(index));
  }
  return allocate(unowned(gpu_pool(index)), id_of(stream), dtype, shape, Device::cuda(index));
}

Array allocate_pinned(DType dtype, const Shape& shape) {
  return allocate(unowned(pinned_pool()), 0, dtype, shape, Device::cpu());
}

bool is_pinned(const Array& host) {
  const auto is_locked = [](std::int64_t address) {
    cudaPointerAttributes memory{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    check(cudaPointerGetAttributes(&memory, reinterpret_cast<const void*>(address)),
          "look up an array's memory");
    return memory.type == cudaMemoryTypeHost;
  };
  const ByteRange bytes = bytes_spanned(host);
  return is_locked(bytes.begin) && is_locked(bytes.end - 1);
}

void note_use(const Array& array, cudaStream_t stream) {
  free_ended_graphs();
  if (PooledBuffer* const buffer = pooled(array)) {
    if (GraphMemory* const graph = graph_memory_of(stream)) {
      graph->keep(array);
    } else if (buffer->stream_id() != id_of(stream)) {
      buffer->share_between_streams();
    }
    return;
  }
  if (array.size() == 0) return;
  // A kernel that touched such an address would break CUDA for the whole process.
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, array.data()), "look up an array's memory");
  const bool elsewhere =
      memory.type == cudaMemoryTypeDevice && memory.device != array.device().index();
  if (memory.type == cudaMemoryTypeUnregistered || elsewhere) {
    throw DeviceError(concat("an array is said to be on ", array.device(),
                             ", but its memory is on ",
                             elsewhere ? Device::cuda(memory.device) : Device::cpu()));
  }
}

void hand_over(const Array& array, void* consumer) {
  if (PooledBuffer* const buffer = pooled(array)) buffer->share_between_streams();
  if (consumer == nullptr || consumer == cudaStreamLegacy) return;
  const CurrentGpu current(array.device().index());
  // A graph cannot depend on work outside it, so the host waits in its place.
  if (is_captured(static_cast<cudaStream_t>(consumer))) {
    return check(cudaStreamSynchronize(cudaStreamLegacy), "complete the work on the GPU");
  }
  cudaEvent_t done = nullptr;
  check(cudaEventCreateWithFlags(&done, cudaEventDisableTiming), "create an event");
  cudaError_t status = cudaEventRecord(done, cudaStreamLegacy);
  if (status == cudaSuccess)
    status = cudaStreamWaitEvent(static_cast<cudaStream_t>(consumer), done);
  cudaEventDestroy(done);
  check(status, "order two streams");
}

}  // namespace numkiln::cuda
