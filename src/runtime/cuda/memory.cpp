#include "runtime/cuda/memory.hpp"

#include <atomic>
#include <deque>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/block_pool.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::cuda {
namespace {

using runtime::BlockPool;

/// Idle blocks take at most this share of a GPU's memory from the rest of the program.
constexpr std::int64_t kIdleShareDivisor = 8;
/// Enough for the parts that a few calls have in flight.
constexpr std::int64_t kIdlePinnedBytes = 256 * kMiB;

class PooledBuffer final : public detail::Buffer {
 public:
  PooledBuffer(BlockPool& pool, const BlockPool::Block& block)
      : Buffer(block.address, false), pool_(pool), block_(block) {}
  PooledBuffer(const PooledBuffer&) = delete;
  PooledBuffer& operator=(const PooledBuffer&) = delete;
  ~PooledBuffer() override {
    if (shared_between_streams_) {
      pool_.release(block_);
    } else {
      pool_.give_back(block_);
    }
  }

  [[nodiscard]] std::uint64_t stream_id() const { return block_.queue; }
  void share_between_streams() { shared_between_streams_ = true; }

 private:
  BlockPool& pool_;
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
              check(cudaDeviceSynchronize(), "wait for the GPU");
              check(cudaFree(address), "free memory");
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, and so is this
            }
          }};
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
  static BlockPool& pool = *new BlockPool({allocate, cudaFreeHost}, kIdlePinnedBytes);
  return pool;
}

/// Unlike its handle, a stream's id is never used again.
std::uint64_t id_of(cudaStream_t stream) {
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identify the stream");
  return id;
}

Array allocate(BlockPool& pool, std::uint64_t queue, DType dtype, const Shape& shape,
               Device device) {
  const std::int64_t bytes = bytes_of(dtype, shape);
  const BlockPool::Block block = pool.take(bytes, queue);
  if (block.address == nullptr) {
    throw OutOfMemoryError(concat(device, ": out of memory for ", bytes, " bytes"));
  }
  return detail::ArrayAccess::make(std::make_shared<PooledBuffer>(pool, block), dtype, shape,
                                   device);
}

PooledBuffer* pooled(const Array& array) {
  return dynamic_cast<PooledBuffer*>(detail::ArrayAccess::buffer(array));
}

}  // namespace

Array allocate_on_gpu(DType dtype, const Shape& shape, int index, cudaStream_t stream) {
  return allocate(gpu_pool(index), id_of(stream), dtype, shape, Device::cuda(index));
}

Array allocate_pinned(DType dtype, const Shape& shape) {
  return allocate(pinned_pool(), 0, dtype, shape, Device::cpu());
}

void note_use(const Array& array, cudaStream_t stream) {
  if (PooledBuffer* const buffer = pooled(array)) {
    if (buffer->stream_id() != id_of(stream)) buffer->share_between_streams();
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

void note_foreign_use(const Array& array) {
  if (PooledBuffer* const buffer = pooled(array)) buffer->share_between_streams();
}

}  // namespace numkiln::cuda
