#include "expression/gpu/words.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/shapes.hpp"

namespace numkiln::expression {
namespace {

/// For n below 2^31, n / divisor is (mul_hi(n, factor) + n) >> shift (Granlund and Montgomery).
void set_divisor(std::vector<std::uint64_t>& words, int axis, std::uint64_t divisor) {
  const auto shift = static_cast<std::uint64_t>(std::bit_width(divisor - 1));
  words[WordMap::divisor(axis)] = divisor;
  words[WordMap::factor(axis)] = (((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1;
  words[WordMap::shift(axis)] = shift;
}

}  // namespace

Launch fill_words(const WordMap& map, const Routine& routine, const Layout& layout,
                  const Loop& loop, const Work& work) {
  Launch launch{0, std::vector<std::uint64_t>(map.count())};
  std::vector<std::uint64_t>& words = launch.words;
  const int last = loop.last_axis();
  Shape counts = loop.shape;
  if (layout.is_tiled()) {
    for (const int axis : {layout.cross_axis, last})
      counts[axis] = ceil_div(counts[axis], Layout::kTileEdge);
    words[WordMap::kFirstCount] = loop.shape[layout.cross_axis];
    words[WordMap::kSecondCount] = loop.shape[last];
    launch.blocks = product(counts);
  } else {
    const std::int64_t packs = product(counts) / layout.pack;
    words[WordMap::kFirstCount] = packs;
    words[WordMap::kSecondCount] = product(counts) % layout.pack;
    launch.blocks = std::max<std::int64_t>(
        ceil_div(packs, runtime::GeneratedKernel::kThreads * layout.unroll), 1);
  }
  for (int axis = 1; axis <= last; ++axis) set_divisor(words, axis, counts[axis]);
  for (int port = 0; port < std::ssize(routine.ports); ++port) {
    const Array& array = work.array(port);
    words[map.offset(port)] = detail::ArrayAccess::byte_offset(array);
    if (routine.ports[port].is_table) words[map.table_step(port)] = table_step(array);
    std::ranges::copy(loop.strides[port], words.begin() + map.stride(port, 0));
  }
  std::ranges::copy(work.shared, words.begin() + map.scalar(0));
  return launch;
}

}  // namespace numkiln::expression
