#include "expression/gpu/layout.hpp"

#include <algorithm>
#include <bit>

#include "core/views.hpp"

namespace numkiln::expression {
namespace {

constexpr std::int64_t kVectorBytes = 16;
/// The most that vector types have in both CUDA and OpenCL.
constexpr int kMostLanes = 4;
/// What a thread should have on its way from memory, for a full GPU to reach its bandwidth.
constexpr std::int64_t kBytesInFlight = 32;
/// The most instructions in all copies of the body together. More would only slow the compiler.
constexpr std::int64_t kMostInstructions = 1024;

std::int64_t bytes_of(const Port& port) { return port.width * size_of(port.type); }

/// As many as fill a vector of the widest type, so that a warp's loads of it are adjacent.
int widest_pack(const Routine& routine) {
  int pack = kMostLanes;
  for (const Port& port : routine.ports) {
    if (port.is_table) continue;
    // An odd width is no multiple of a vector.
    const std::int64_t unit = port.width % 2 == 0 ? bytes_of(port) : size_of(port.type);
    const auto filling =
        std::bit_floor(static_cast<unsigned>(std::max<std::int64_t>(kVectorBytes / unit, 1)));
    pack = std::min(pack, port.width > kMostLanes ? 1 : static_cast<int>(filling));
  }
  return pack;
}

Access access_for(const Port& port, int pack, const Array& array, const Strides& strides) {
  const std::int64_t step = strides[strides.size() - 1];
  if (pack > 1 && step == 0) return Access::kRepeated;
  if (port.is_table || (pack > 1 && step != bytes_of(port))) return Access::kOneByOne;
  const std::int64_t vector = vector_lanes(port, pack) * size_of(port.type);
  const auto keeps_alignment = [&](std::int64_t stride) { return stride % vector == 0; };
  const bool aligned = is_aligned(array, vector) && keeps_alignment(step * pack) &&
                       std::all_of(strides.begin(), strides.end() - 1, keeps_alignment);
  return aligned ? Access::kVectors : Access::kOneByOne;
}

void choose_access(Layout& layout, const Routine& routine, const Loop& loop, const Work& work) {
  for (std::size_t port = 0; port < routine.ports.size(); ++port) {
    layout.access[port] =
        access_for(routine.ports[port], layout.pack, work.array(port), loop.strides[port]);
  }
}

int choose_unroll(const Layout& layout, const Routine& routine) {
  std::int64_t bytes = 0;
  for (int port = 0; port < routine.input_count; ++port) {
    if (routine.ports[port].is_table || layout.access[port] == Access::kRepeated) continue;
    bytes += layout.pack * bytes_of(routine.ports[port]);
  }
  int unroll = 1;
  while (unroll < 4 && unroll * bytes < kBytesInFlight &&
         2 * unroll * layout.pack * std::ssize(routine.body) <= kMostInstructions) {
    unroll *= 2;
  }
  return unroll;
}

}  // namespace

int vector_lanes(const Port& port, int pack) {
  int lanes = kMostLanes;
  while (pack * port.width % lanes != 0 || lanes * size_of(port.type) > kVectorBytes) lanes /= 2;
  return lanes;
}

Layout choose_layout(const Routine& routine, const Loop& loop, const Work& work) {
  Layout layout{.rank = loop.shape.size(), .access = std::vector<Access>(routine.ports.size())};
  const bool is_short = kMostLanes * std::ssize(routine.body) <= kMostInstructions;
  if (is_short && loop.cross_axis != Loop::kNoAxis) {
    layout.cross_axis = loop.cross_axis;
    layout.unroll = Layout::kTileEdge / Layout::kTileThreads;
    choose_access(layout, routine, loop, work);
    return layout;
  }
  for (layout.pack = is_short ? widest_pack(routine) : 1;; layout.pack /= 2) {
    // Only a single row may end in part of a pack.
    if (layout.rank > 1 && loop.shape[loop.last_axis()] % layout.pack != 0) continue;
    choose_access(layout, routine, loop, work);
    if (layout.pack == 1 || std::ranges::count(layout.access, Access::kOneByOne) == 0) break;
  }
  layout.unroll = choose_unroll(layout, routine);
  return layout;
}

}  // namespace numkiln::expression
