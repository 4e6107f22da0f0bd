#include "runtime/block_pool.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "core/arithmetic.hpp"

namespace numkiln::runtime {
namespace {

constexpr std::int64_t kSmallestBlock = 512;
/// Keeps the search short.
constexpr std::size_t kMaxIdleBlocks = 256;
constexpr std::int64_t kLargestBlock = std::int64_t{1} << 60;

/// Eight sizes to each doubling: near sizes share blocks, and at most an eighth is wasted.
std::int64_t size_class(std::int64_t bytes) {
  const auto step =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 8);
  return round_up(std::max<std::int64_t>(bytes, 1), std::max(step, kSmallestBlock));
}

}  // namespace

BlockPool::Block BlockPool::take(std::int64_t bytes, std::uint64_t queue) {
  if (bytes > kLargestBlock) return {};
  // A block too large to be kept gains nothing from a size class.
  const std::int64_t size = bytes > max_idle_bytes_ ? bytes : size_class(bytes);
  {
    const std::scoped_lock lock(mutex_);
    const auto match = std::ranges::find_if(
        idle_, [&](const Block& block) { return block.bytes == size && block.queue == queue; });
    if (match != idle_.end()) {
      const Block block = *match;
      idle_.erase(match);
      idle_bytes_ -= size;
      return block;
    }
  }
  if (!reserve(size)) return {};
  Block block{nullptr, size, queue};
  try {
    block.address = source_.allocate(size);
    if (block.address == nullptr) {
      trim(0);
      block.address = source_.allocate(size);
    }
  } catch (...) {
    release(block);
    throw;
  }
  if (block.address == nullptr) release(block);
  return block;
}

bool BlockPool::reserve(std::int64_t bytes) {
  const std::int64_t limit = source_.limit != nullptr ? source_.limit() : 2 * kLargestBlock;
  while (true) {
    std::unique_lock lock(mutex_);
    const std::int64_t excess = held_bytes_ + bytes - limit;
    if (excess <= 0) {
      held_bytes_ += bytes;
      return true;
    }
    if (excess > idle_bytes_) return false;
    const std::int64_t left = idle_bytes_ - excess;
    lock.unlock();
    trim(left);
  }
}

void BlockPool::release(const Block& block) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    held_bytes_ -= block.bytes;
  }
  if (block.address != nullptr) source_.release(block.address);
}

void BlockPool::give_back(const Block& block) noexcept {
  if (block.bytes > max_idle_bytes_) return release(block);
  try {
    const std::scoped_lock lock(mutex_);
    idle_.push_front(block);
    idle_bytes_ += block.bytes;
  } catch (const std::bad_alloc&) {
    release(block);
  }
  trim(max_idle_bytes_);
}

void BlockPool::trim(std::int64_t idle_bytes) noexcept {
  // Releasing waits for the device, so it happens outside the lock.
  std::list<Block> surplus;
  {
    const std::scoped_lock lock(mutex_);
    while (idle_bytes_ > idle_bytes || idle_.size() > kMaxIdleBlocks) {
      idle_bytes_ -= idle_.back().bytes;
      held_bytes_ -= idle_.back().bytes;
      surplus.splice(surplus.end(), idle_, std::prev(idle_.end()));
    }
  }
  for (const Block& block : surplus) source_.release(block.address);
}

}  // namespace numkiln::runtime
