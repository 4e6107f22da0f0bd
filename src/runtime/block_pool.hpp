#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

namespace numkiln::runtime {

/// Keeps freed blocks of memory that is slow to allocate, up to a limit, for the next request of
/// about the same size. A block goes back only to the queue that last used it, so that work still
/// queued on it ends before its next use begins. Safe from several threads.
class BlockPool {
 public:
  struct Block {
    void* address = nullptr;
    std::int64_t bytes = 0;
    std::uint64_t queue = 0;
  };

  struct Source {
    /// Returns null if memory is short.
    std::function<void*(std::int64_t bytes)> allocate;
    /// Must first let all work on the block end.
    std::function<void(void* address)> release;
    /// The most bytes that the pool may hold, in use or idle. Null for no limit.
    std::int64_t (*limit)() = nullptr;
  };

  BlockPool(Source source, std::int64_t max_idle_bytes)
      : source_(std::move(source)), max_idle_bytes_(max_idle_bytes) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { trim(0); }

  /// The address is null if memory is short even with every idle block released.
  Block take(std::int64_t bytes, std::uint64_t queue);
  void give_back(const Block& block) noexcept;
  /// For a block that other queues used too.
  void release(const Block& block) noexcept;

 private:
  /// Counts the bytes as held, unless they pass the limit even without the idle blocks.
  bool reserve(std::int64_t bytes);
  void trim(std::int64_t idle_bytes) noexcept;

  Source source_;
  std::int64_t max_idle_bytes_;
  std::mutex mutex_;
  /// The most recently used first.
  std::list<Block> idle_;
  std::int64_t idle_bytes_ = 0;
  std::int64_t held_bytes_ = 0;
};

}  // namespace numkiln::runtime
