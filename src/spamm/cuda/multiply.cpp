// Executes a plan on a GPU.

#include <array>

#include "core/arithmetic.hpp"
#include "core/views.hpp"
#include "runtime/memory_limit.hpp"
#include "spamm/cuda/kernels.hpp"
#include "spamm/records.hpp"

namespace numkiln::tiled {
namespace {

constexpr std::int64_t kCopyBytes = 16;
constexpr std::int64_t kMostUncountedBytes = 32 * kMiB;

/// An operand for the copy engine, and the memory that it needs.
struct Mapped {  // NOLINT(clang-analyzer-optin.performance.Padding): a call has two
  Operand operand;
  device::TensorMap map;
  Records<Block> blocks{};
  Array planes{};
};

device::TensorMap map_packed(const cuda::Context& context, const void* data, Int64 tiles,
                             int planes) {
  const Shape box{1, Int64{planes} * kTile, kTile};
  return context.map_boxes(
      Array::borrow(data, DType::kUInt16, {tiles, box[1], kTile}, {.device = context.device()}),
      box);
}

/// `box` is that of a dense matrix.
Mapped map_halves(const cuda::Context& context, const Operand& operand, const Traits& traits,
                  const Shape& box) {
  const Tiles& tiles = operand.tiles;
  if (tiles.is_packed) return {operand, map_packed(context, tiles.data, traits.tiles, 1)};
  const Array dense =
      Array::borrow(tiles.data, DType::kUInt16, {1, tiles.rows, tiles.columns},
                    {.strides = {tiles.rows * tiles.row_stride, tiles.row_stride, 1},
                     .device = context.device()});
  return {operand, context.map_boxes(dense, box)};
}

Mapped split(cuda::Context& context, const Operand& operand, const Traits& traits,
             double largest_partner, double threshold) {
  Mapped split{operand, {}, {context, traits.blocks}};
  const auto count = Records<int>::zeros(context, 1);
  Splitting work{operand,      traits.blocks, largest_partner, threshold, split.blocks.data(),
                 count.data(), nullptr};
  context.launch(choose_split_tiles_kernel(), {ceil_div(traits.blocks, kThreads), kThreads}, work);
  // Room for a few unused tiles costs less than waiting for their count.
  const bool is_small = traits.tiles * kSplitPlanes * kTileSize * size_of(DType::kUInt16) <=
                        runtime::scratch_bytes(kMostUncountedBytes);
  const Int64 tiles = is_small ? traits.tiles : std::max(count.read(context)[0], 1);
  split.planes = context.allocate(DType::kUInt16, {tiles, kSplitPlanes, kTileSize});
  work.planes = split.planes.mutable_data();
  context.launch(split_tiles_kernel(), {traits.blocks, kThreads}, work);
  split.operand.index.blocks = work.blocks;
  split.operand.tiles.is_packed = true;
  split.map = map_packed(context, work.planes, tiles, kSplitPlanes);
  return split;
}

std::array<Mapped, 2> map_tiles(cuda::Context& context, const Product& product) {
  const Multiplication& work = product.multiplication;
  if (product.dtype == DType::kFloat16) {
    return {map_halves(context, work.a, product.a, {1, kTile, kTile}),
            map_halves(context, work.b, product.b, {1, kTile, kTile})};
  }
  const Mapped a = split(context, work.a, product.a, product.b.largest, product.threshold);
  if (work.a.index.blocks == work.b.index.blocks && work.a.tiles.data == work.b.tiles.data)
    return {a, a};
  return {a, split(context, work.b, product.b, product.a.largest, product.threshold)};
}

Multiplication part_of(Multiplication work, Int64 begin, Int64 end) {
  work.outputs += begin;
  work.output_count = end - begin;
  return work;
}

Multiplier by_warps(cuda::Context& context, const Product& product) {
  return [&context, product](Int64 begin, Int64 end) {
    Multiplication work = part_of(product.multiplication, begin, end);
    work.halvings = halvings_for(context.properties(), work.output_count);
    const WarpsKernel chosen = warps_kernel(context.properties(), product.dtype, work.halvings > 0);
    context.launch(chosen.kernel,
                   {work.output_count << work.halvings, kThreads, chosen.shared_bytes}, work);
  };
}

Multiplier by_warpgroups(cuda::Context& context, const Product& product) {
  return [&context, product, operands = map_tiles(context, product)](Int64 begin, Int64 end) {
    const HopperLayout layout = tile_layout(product.dtype == DType::kFloat16 ? 1 : kSplitPlanes);
    HopperMultiplication maps{
        operands[0].map, operands[1].map, part_of(product.multiplication, begin, end),
        nullptr,         nullptr,         nullptr};
    maps.work.a = operands[0].operand;
    maps.work.b = operands[1].operand;
    context.launch(warpgroups_kernel(product.dtype),
                   {end - begin, layout.threads, layout.shared_bytes()}, maps);
  };
}

Multiplier by_panels(cuda::Context& context, const Product& product) {
  return [&context, product](Int64 begin, Int64 end) {
    const Multiplication& work = product.multiplication;
    const Records<Square> squares(context, SquareGrid(work.c).count());
    const Records<int> members(context, squares.count() * kSquareOutputs);
    const Records<int> count(context, 1);
    const HopperMultiplication maps{
        map_halves(context, work.a, product.a, {1, kBlock, kPanelDepth}).map,
        map_halves(context, work.b, product.b, {1, kPanelDepth, kPanelDepth}).map,
        part_of(work, begin, end),
        members.data(),
        squares.data(),
        count.data()};
    context.launch(squares_kernel(), {1, kSquaringThreads}, maps);
    context.launch(panels_kernel(),
                   {round_up(context.properties().multiprocessors, kPanelCluster),
                    kPanelLayout.threads, kPanelLayout.shared_bytes()},
                   maps);
  };
}

}  // namespace

/// The kernels that multiply neither check edges nor move less than 16 bytes.
bool reads_in_place(cuda::Context& /*context*/, const Array& dense) {
  const Shape& shape = dense.shape();
  const Strides& strides = dense.strides();
  return shape[0] % kTile == 0 && shape[1] % kTile == 0 && strides[1] == 1 &&
         strides[0] >= shape[1] && strides[0] * size_of(dense.dtype()) % kCopyBytes == 0 &&
         is_aligned(dense, kCopyBytes);
}

Multiplier prepare_product(cuda::Context& context, const Product& product) {
  switch (method_for(context.properties(), product)) {
    case Method::kWarpgroups: return by_warpgroups(context, product);
    case Method::kPanels: return by_panels(context, product);
    default: return by_warps(context, product);
  }
}

}  // namespace numkiln::tiled
