#include "signal/cuda/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "core/arithmetic.hpp"
#include "signal/cuda/split_columns.hpp"
#include "signal/factors.hpp"

namespace numkiln::signal {
namespace {

/// Unless the length has a larger prime factor.
constexpr int kLargestRadix = 16;
/// In single precision, its butterfly nearly fills a thread's registers.
constexpr int kLargestPrime = 47;
constexpr int kMostRegistersOfThread = 255;
constexpr int kUsualThreads = 256;
constexpr int kMostThreads = 1024;
constexpr int kLongest = kMostThreads * kLargestRadix;
constexpr int kBytesOfBanks = 128;
/// A block takes so many columns side by side, which fills at least two sectors.
constexpr int kSideBySide = kSectorBytes / sizeof(float);

/// With falling radices, from `stage` up to `stages`.
bool fill_stages(int length, int stage, int stages, int largest, Radices& radices) {
  if (stage == stages) return length == 1;
  // The smallest that leads to a solution, so that the stages keep the threads equally busy.
  for (int radix = 2; radix <= largest; ++radix) {
    if (length % radix == 0 && fill_stages(length / radix, stage + 1, stages, radix, radices)) {
      radices[stage] = radix;
      return true;
    }
  }
  return false;
}

/// What a thread needs, about.
int registers_for(const Radices& radices, int size) {
  constexpr int kBeside = 16;
  std::int64_t values = 0;
  for (const int radix : radices) values = std::max(values, round_up(radices[0], radix));
  return kBeside + static_cast<int>(values + std::max(radices[0], kLargestRadix) / 2) * size / 4;
}

/// From one row in shared memory to the next. A gap follows each output of an even first radix, or
/// the threads of a warp would write to the same banks. If they take `side_by_side` rows, those
/// divide the banks among them.
int shared_pitch(int length, int first_radix, int size, int side_by_side) {
  const int elements = first_radix % 2 == 0 ? length + length / first_radix : length;
  const int unit =
      side_by_side > 1 ? static_cast<int>(ceil_div(kBytesOfBanks / size, side_by_side)) : 1;
  return static_cast<int>(ceil_div(elements, unit) | 1) * unit;
}

/// How a block holds its rows.
struct Layout {
  Radices radices;
  int length;
  int rows;
  int row_bytes;
  /// On a multiprocessor.
  int resident_blocks;
  bool is_across;

  [[nodiscard]] int threads_in_row() const { return length / radices.front(); }
};

/// Whether neighbouring rows lie closer than the elements of one.
bool goes_across(const RowArguments& rows, const RowPlaces& places) {
  return rows.count > 1 && std::abs(places.strides[rows.axes - 1]) < std::abs(places.step);
}

int length_of(const Radices& radices) {
  return std::reduce(radices.begin(), radices.end(), 1, std::multiplies());
}

/// The most that a block can have. With no rows, the radices do not fit.
struct Room {
  int threads;
  int rows;
};

Room room_for(const Radices& radices, DType dtype, const cuda::Properties& gpu) {
  const int length = length_of(radices);
  const auto size = static_cast<int>(size_of(dtype));
  const int most_row_bytes = shared_pitch(length, radices.front(), size, 1) * size + kBytesOfBanks;
  const int registers = registers_for(radices, size);
  if (registers > kMostRegistersOfThread) return {0, 0};
  // Registers are handed out to four warps at a time.
  const int threads =
      std::min(kMostThreads, device::kRegistersOfMultiprocessor / registers / 128 * 128);
  return {threads, std::min(threads / (length / radices.front()),
                            gpu.shared_bytes_per_block / most_row_bytes)};
}

/// The radices fit.
Layout lay_out(const Radices& radices, DType dtype, bool across, const cuda::Properties& gpu) {
  const int length = length_of(radices);
  const auto size = static_cast<int>(size_of(dtype));
  const int threads_in_row = length / radices.front();
  const auto [most_threads, most_rows] = room_for(radices, dtype, gpu);
  const int wanted = std::max(kUsualThreads / threads_in_row, across ? kSideBySide : 1);
  int block_rows = std::min(wanted, most_rows);
  // Writing part of a sector costs as much as the rest of the transform.
  if (const int in_sector = kSectorBytes / size; across && block_rows > in_sector)
    block_rows -= block_rows % in_sector;
  const std::int64_t threads = round_up(block_rows * threads_in_row, device::kWarpSize);
  const auto resident =
      static_cast<int>(std::clamp<std::int64_t>(most_threads / threads, 1, most_rows / block_rows));
  const int row_bytes = shared_pitch(length, radices.front(), size, across ? block_rows : 1) * size;
  return {radices, length, block_rows, row_bytes, resident, across};
}

/// The first with several resident blocks, of which one can load while another computes; or else
/// the first that fit. They decide the rounding, so the layout of the rows has no say.
std::optional<Radices> choose_radices(int length, int stages, int largest, DType dtype,
                                      const cuda::Properties& gpu) {
  std::optional<Radices> found;
  for (int first = std::min(length, 2); first <= largest; ++first) {
    Radices radices{first, 1, 1, 1, 1};
    if (length % first != 0 || !fill_stages(length / first, 1, stages, first, radices)) continue;
    if (room_for(radices, dtype, gpu).rows == 0) continue;
    if (lay_out(radices, dtype, false, gpu).resident_blocks > 1) return radices;
    if (!found) found = radices;
  }
  return found;
}

/// Adds what stages.cuh needs to the constants of `kernel`.
Launch plan_stages(cuda::Kernel<RowArguments> kernel, const Layout& layout, bool prefetches,
                   DType dtype, const RowArguments& rows, const cuda::Properties& gpu) {
  const bool has_steps = rows.from.step != 1 || rows.to.step != 1;
  const int rows_at_work = gpu.multiprocessors * layout.resident_blocks * layout.rows;
  std::vector<cuda::Constant>& constants = kernel.spec.constants;
  constants.insert(constants.end(),
                   {{"kSize", static_cast<int>(size_of(dtype))},
                    {"kLength", layout.length},
                    {"kRadix0", layout.radices[0]},
                    {"kRadix1", layout.radices[1]},
                    {"kRadix2", layout.radices[2]},
                    {"kRadix3", layout.radices[3]},
                    {"kRadix4", layout.radices[4]},
                    {"kThreadsInRow", layout.threads_in_row()},
                    {"kRows", layout.rows},
                    {"kPitch", layout.row_bytes / static_cast<int>(size_of(dtype))},
                    {"kResident", layout.resident_blocks},
                    {"kAhead", prefetches ? rows_at_work : 0},
                    {"kIsInverse", rows.is_inverse ? 1 : 0},
                    {"kAcross", layout.is_across ? 1 : 0},
                    {"kHasSteps", has_steps ? 1 : 0}});
  return {std::move(kernel),
          {ceil_div(rows.count, layout.rows), layout.rows * layout.threads_in_row(),
           layout.rows * layout.row_bytes},
          layout.is_across && layout.rows * size_of(dtype) < kSectorBytes};
}

Launch plan_plain(const Layout& layout, DType dtype, const RowArguments& rows,
                  const cuda::Properties& gpu) {
  // Larger blocks keep the memory busy by themselves, and asking twice would cost them a fifth.
  constexpr int kBusyBytes = 88 * kKiB;
  const bool prefetches =
      layout.resident_blocks == 1 && layout.rows * layout.row_bytes < kBusyBytes;
  return plan_stages(
      {"signal/cuda/fused.cuh", "fused_transform", {{"kShift", static_cast<int>(rows.shift)}}},
      layout, prefetches, dtype, rows, gpu);
}

Launch plan_short_rows(const Layout& layout, DType dtype, const RowArguments& rows,
                       const cuda::Properties& gpu) {
  return plan_stages(
      {"signal/cuda/short_rows.cuh",
       "transform_short_rows",
       {{"kShift", static_cast<int>(rows.shift)}, {"kHasAxes", rows.axes > 1 ? 1 : 0}}},
      layout, false, dtype, rows, gpu);
}

/// The next of 64, 128, 192, and then of 4, 5 and 6 times a power of two. Other factors would
/// leave threads idle, and cost more than the shorter length saves.
int convolution_size(int fewest) {
  constexpr int kLeastUnit = 64;
  const int unit = std::max(static_cast<int>(std::bit_ceil<unsigned>(fewest)) / 8, kLeastUnit);
  const auto units = static_cast<int>(ceil_div(fewest, unit));
  return (units == 7 ? 8 : units) * unit;
}

/// The first and the last are equal.
std::optional<Radices> convolution_radices(int size) {
  const int edge = size % (kLargestRadix * kLargestRadix) == 0 ? kLargestRadix : kLargestRadix / 2;
  Radices radices{edge, 1, 1, 1, 1};
  for (int last = 1; last < kMostStages - 1; ++last) {
    if (!fill_stages(size / edge / edge, 1, last, kLargestRadix, radices)) continue;
    radices[last] = edge;
    return radices;
  }
  return std::nullopt;
}

/// With the fewest stages.
std::optional<Radices> plain_radices(Int64 length, DType dtype, const cuda::Properties& gpu) {
  if (length > kLongest || !is_smooth(length, kLargestPrime)) return std::nullopt;
  int radix = kLargestRadix;
  while (!is_smooth(length, radix)) ++radix;
  for (int stages = 1; stages <= kMostStages; ++stages) {
    if (const auto radices = choose_radices(static_cast<int>(length), stages, radix, dtype, gpu))
      return radices;
  }
  return std::nullopt;
}

Launch plan_one_pass(const Radices& radices, DType dtype, const RowArguments& rows,
                     const cuda::Properties& gpu) {
  const Layout layout = lay_out(radices, dtype, goes_across(rows, rows.to), gpu);
  // Longer rows have threads enough to fill their sectors.
  constexpr int kLongestShortRow = 256;
  if (layout.length <= kLongestShortRow && !layout.is_across)
    return plan_short_rows(layout, dtype, rows, gpu);
  return plan_plain(layout, dtype, rows, gpu);
}

}  // namespace

std::optional<Launch> plan_fused(DType dtype, const RowArguments& rows,
                                 const cuda::Properties& gpu) {
  const std::optional<Radices> radices = plain_radices(rows.length, dtype, gpu);
  if (!radices) return std::nullopt;
  return plan_one_pass(*radices, dtype, rows, gpu);
}

std::optional<Strands> plan_strands(DType dtype, const RowArguments& columns,
                                    const cuda::Properties& gpu) {
  if (!goes_across(columns, columns.to)) return std::nullopt;
  const std::optional<int> count = count_strands(columns);
  if (!count) return std::nullopt;
  const std::optional<Radices> along = plain_radices(columns.length / *count, dtype, gpu);
  const std::optional<Radices> across = plain_radices(*count, dtype, gpu);
  if (!along || !across) return std::nullopt;
  return Strands{*count, *along, *across};
}

std::array<Launch, 2> plan_two_passes(DType dtype, const Strands& strands,
                                      const std::array<RowArguments, 2>& passes,
                                      const cuda::Properties& gpu) {
  const auto& [first, second] = passes;
  return {plan_stages({"signal/cuda/first_pass.cuh", "first_pass", {}},
                      lay_out(strands.along, dtype, goes_across(first, first.to), gpu), false,
                      dtype, first, gpu),
          plan_one_pass(strands.across, dtype, second, gpu)};
}

std::optional<ChirpPlan> plan_chirp(DType dtype, const RowArguments& rows,
                                    const cuda::Properties& gpu) {
  // With fewer, the ends of the convolution would wrap into the result.
  const std::int64_t fewest = std::max<std::int64_t>(rows.given, 1) + rows.length - 1;
  if (fewest > kLongest) return std::nullopt;
  const int size = convolution_size(static_cast<int>(fewest));
  const std::optional<Radices> radices = convolution_radices(size);
  if (!radices || room_for(*radices, dtype, gpu).rows == 0) return std::nullopt;
  RowArguments filter{};
  filter.count = 1;
  filter.from.step = filter.to.step = 1;
  const Layout of_rows = lay_out(*radices, dtype, goes_across(rows, rows.to), gpu);
  const Layout of_filter = lay_out(*radices, dtype, false, gpu);
  return ChirpPlan{size,
                   {{"signal/cuda/make_chirp.cuh",
                     "make_chirp",
                     {{"kSize", static_cast<int>(size_of(dtype))}, {"kLength", size}}},
                    {ceil_div(size, kMoveThreads), kMoveThreads}},
                   plan_plain(of_filter, dtype, filter, gpu),
                   plan_stages({"signal/cuda/by_chirp.cuh",
                                "transform_by_chirp",
                                {{"kWanted", rows.length <= size / 2 ? size / 2 : size}}},
                               of_rows, size > kUsualThreads * kLargestRadix, dtype, rows, gpu)};
}

Launch plan_move(DType dtype, const RowArguments& rows) {
  constexpr int kEach = 4;
  const bool has_columns = goes_across(rows, rows.from) || goes_across(rows, rows.to);
  const int side_by_side = has_columns && rows.count >= kSideBySide ? kSideBySide : 1;
  return {
      {"signal/cuda/move_rows.cuh",
       "move_rows",
       {{"kSize", static_cast<int>(size_of(dtype))}, {"kEach", kEach}, {"kRows", side_by_side}}},
      {ceil_div(rows.count, side_by_side) *
           ceil_div(rows.length, kEach * kMoveThreads / side_by_side),
       kMoveThreads}};
}

}  // namespace numkiln::signal
