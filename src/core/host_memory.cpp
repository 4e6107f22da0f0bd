#include "core/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

constexpr std::int64_t kCacheLine = 64;
constexpr std::int64_t kHugePage = 2 * kMiB;

struct Free {
  void operator()(void* block) const { std::free(block); }
};
using Block = std::unique_ptr<void, Free>;

class HostBuffer final : public detail::Buffer {
 public:
  HostBuffer(Block block, void* aligned) : Buffer(aligned, false), block_(std::move(block)) {}

 private:
  Block block_;
};

}  // namespace

std::shared_ptr<detail::Buffer> allocate_host(std::int64_t bytes) {
  // Faulting a large result in by 4 KiB pages takes longer than computing it.
  const bool huge = bytes >= 2 * kHugePage;
  const auto alignment = static_cast<std::size_t>(huge ? kHugePage : kCacheLine);
  // Aligning by hand keeps malloc's fast path for small blocks, which aligned_alloc lacks.
  const auto size = static_cast<std::size_t>(bytes);
  std::size_t space = size + alignment;
  Block block(std::malloc(space));
  if (!block) throw OutOfMemoryError(concat("cpu: out of memory for ", bytes, " bytes"));
  void* aligned = block.get();
  std::align(alignment, size, aligned, space);
#ifdef MADV_HUGEPAGE
  if (huge) madvise(aligned, size, MADV_HUGEPAGE);
#endif
  return std::make_shared<HostBuffer>(std::move(block), aligned);
}

}  // namespace numkiln
