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
    const auto filling = std::bit_floor(
        static_cast<unsigned>(std::max<std::int64_t>(kVectorBytes / bytes_of(port), 1)));
    // Two points of three coordinates make three whole vectors. With four, NVIDIA's OpenCL loses a
    // third of its speed.
    pack = std::min(pack, port.width == 3 ? 2 : static_cast<int>(filling));
  }
  return pack;
}

bool is_flat(const Port& port, const Shape& shape, const Strides& strides) {
  std::int64_t step = bytes_of(port);
  for (int axis = shape.size() - 1; axis >= 0; step *= shape[axis--]) {
    if (shape[axis] > 1 && strides[axis] != step) return false;
  }
  return true;
}

Access access_for(const Port& port, const Layout& layout, const Array& array, const Shape& shape,
                  const Strides& strides) {
  const int pack = layout.pack;
  const std::int64_t step = strides[strides.size() - 1];
  const bool stays_in_row = shape.size() == 1 || shape[shape.size() - 1] % pack == 0;
  if (pack > 1 && step == 0 && stays_in_row) return Access::kRepeated;
  const std::int64_t vector = vector_lanes(port, pack) * size_of(port.type);
  if (port.is_table || !is_aligned(array, vector)) return Access::kOneByOne;
  if (!layout.is_tiled() && is_flat(port, shape, strides)) return Access::kFlat;
  const auto keeps_alignment = [&](std::int64_t stride) { return stride % vector == 0; };
  const bool is_packed = pack == 1 ? keeps_alignment(step) : step == bytes_of(port) && stays_in_row;
  return is_packed && std::all_of(strides.begin(), strides.end() - 1, keeps_alignment)
             ? Access::kInRow
             : Access::kOneByOne;
}

void choose_access(Layout& layout, const Routine& routine, const Loop& loop, const Work& work) {
  for (std::size_t port = 0; port < routine.ports.size(); ++port) {
    layout.access[port] =
        access_for(routine.ports[port], layout, work.array(port), loop.shape, loop.strides[port]);
  }
}

int choose_unroll(const Layout& layout, const Routine& routine) {
  std::int64_t bytes = 0;
  for (int port = 0; port < routine.input_count; ++port) {
    if (layout.access[port] == Access::kRepeated && !routine.ports[port].is_table) continue;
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
  for (const int lanes : {kMostLanes, 2}) {
    if (pack * port.width % lanes == 0 && lanes * size_of(port.type) <= kVectorBytes) return lanes;
  }
  return 1;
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
    choose_access(layout, routine, loop, work);
    // Neighbouring threads must write neighbouring bytes.
    if (layout.pack == 1 || std::all_of(layout.access.begin() + routine.input_count,
                                        layout.access.end(), moves_vectors))
      break;
  }
  layout.unroll = choose_unroll(layout, routine);

  return layout;
}

}  // namespace numkiln::expression
