#include "core/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>

#include "core/arithmetic.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

constexpr std::int64_t kHugePage = 2 * kMiB;
constexpr std::int64_t kSmallestLarge = 2 * kHugePage;
/// From here on, malloc may give memory back to the system as soon as it is freed.
constexpr std::int64_t kSmallestSpare = 128 * kKiB;
/// A larger spare is kept only if the system may take its pages back whenever it needs them.
constexpr std::int64_t kLargestHeldSpare = 64 * kMiB;
constexpr std::int64_t kLargestSpare = 256 * kMiB;

struct Free {
  void operator()(void* block) const { std::free(block); }
};
using Block = std::unique_ptr<void, Free>;

/// Blocks that were freed, each starting with its capacity. The system would clear their
/// pages before handing them out again, which takes a fifth as long as solving small systems into
/// them. There is no lock, so a fork at any moment leaves them usable.
std::array<std::atomic<void*>, 12> spare_blocks{};
std::atomic<std::size_t> next_spare{0};

/// The smaller blocks have slots of their own, so that they do not push out the large ones.
std::span<std::atomic<void*>> slots_for(std::int64_t capacity) {
  constexpr std::size_t kLargeSlots = 4;
  const std::span all(spare_blocks);
  return capacity >= kSmallestLarge ? all.first(kLargeSlots) : all.subspan(kLargeSlots);
}

/// Near sizes share a capacity. It is 0 for a block that is not kept.
std::int64_t spare_capacity_for(std::int64_t bytes) {
  if (bytes < kSmallestSpare || bytes > kLargestSpare) return 0;
  return round_up(bytes, bytes > kHugePage ? kHugePage : kSmallestSpare);
}

bool offer_to_system([[maybe_unused]] void* pages, [[maybe_unused]] std::int64_t bytes) {
#ifdef MADV_FREE
  return madvise(pages, static_cast<std::size_t>(bytes), MADV_FREE) == 0;
#else
  return false;
#endif
}

void keep_spare(Block block, std::int64_t capacity) {
  std::memcpy(block.get(), &capacity, sizeof capacity);
  const std::span slots = slots_for(capacity);
  for (std::atomic<void*>& slot : slots) {
    void* empty = nullptr;
    if (slot.compare_exchange_strong(empty, block.get())) return static_cast<void>(block.release());
  }
  std::free(slots[next_spare++ % slots.size()].exchange(block.release()));
}

Block take_spare(std::int64_t capacity) {
  for (std::atomic<void*>& slot : slots_for(capacity)) {
    Block block(slot.exchange(nullptr));
    if (block && std::memcmp(block.get(), &capacity, sizeof capacity) == 0) return block;
    if (block) std::free(slot.exchange(block.release()));
  }
  return nullptr;
}

class HostBuffer final : public detail::Buffer {
 public:
  /// The block is kept for reuse unless `spare_capacity` is 0.
  HostBuffer(Block block, void* aligned, std::int64_t spare_capacity)
      : Buffer(aligned, false), block_(std::move(block)), spare_capacity_(spare_capacity) {}
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() override {
    // A page that is written afterwards, as the one with the capacity is, keeps its contents.
    if (spare_capacity_ > kLargestHeldSpare && !offer_to_system(address(), spare_capacity_)) return;
    if (spare_capacity_ > 0) keep_spare(std::move(block_), spare_capacity_);
  }

 private:
  Block block_;
  std::int64_t spare_capacity_;
};

}  // namespace

std::int64_t host_memory_bytes() {
  return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

bool fits_host_memory(DType dtype, const Shape& shape) {
  const auto bytes = checked_bytes(dtype, shape);
  return bytes && *bytes <= host_memory_bytes();
}

std::shared_ptr<detail::Buffer> allocate_host(std::int64_t bytes) {
  const std::int64_t spare_capacity = spare_capacity_for(bytes);
  // Faulting a large result in by 4 KiB pages takes longer than computing it.
  const bool large = std::max(bytes, spare_capacity) >= kSmallestLarge;
  // Aligning by hand keeps malloc's fast path for small blocks, which aligned_alloc lacks.
  const auto alignment = static_cast<std::size_t>(large ? kHugePage : kCacheLine);
  const auto size = static_cast<std::size_t>(std::max(bytes, spare_capacity));
  std::size_t space = size + alignment;
  Block block = spare_capacity > 0 ? take_spare(spare_capacity) : nullptr;
  if (!block) block.reset(std::malloc(space));
  if (!block) {
    for (std::atomic<void*>& slot : spare_blocks) std::free(slot.exchange(nullptr));
    block.reset(std::malloc(space));
  }
  if (!block) throw OutOfMemoryError(concat("cpu: out of memory for ", bytes, " bytes"));
  void* aligned = block.get();
  std::align(alignment, size, aligned, space);
#ifdef MADV_HUGEPAGE
  if (large) madvise(aligned, size, MADV_HUGEPAGE);
#endif
  return std::make_shared<HostBuffer>(std::move(block), aligned, spare_capacity);
}

}  // namespace numkiln
