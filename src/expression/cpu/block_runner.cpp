#include "expression/cpu/block_runner.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/shapes.hpp"

namespace numkiln::expression {
namespace {

constexpr int kToSecondLevel = 2;
/// The next block would come too late where a formula is short or the memory quick.
constexpr std::int64_t kBlocksAhead = 3;
/// Smaller arrays are likely to be in cache already.
constexpr std::int64_t kLeastPrefetchedElements = 64 * kKiB;
/// A call of the maths library is slow enough to stop for prefetching this often.
constexpr std::int64_t kPiecesOfCall = 8;

}  // namespace

BlockRunner::BlockRunner(const Routine& routine, const Schedule& schedule, const Work& work,
                         const Loop& loop, const Tiling& tiling)
    : routine_(routine),
      schedule_(schedule),
      work_(work),
      loop_(loop),
      tiling_(tiling),
      actions_(routine.body.size()),
      streams_(routine.ports.size()),
      // The extra line keeps the slots out of each other's cache sets.
      slot_bytes_(round_up(product(tiling.extents) * schedule.widest, kCacheLine) + kCacheLine),
      prefetches_(product(loop.shape) >= kLeastPrefetchedElements) {
  scratch_ = std::make_unique_for_overwrite<char[]>(schedule.slot_count * slot_bytes_ + kCacheLine);
  slots_ = scratch_.get() + (-reinterpret_cast<std::uintptr_t>(scratch_.get()) % kCacheLine);
  for (std::size_t port = 0; port < streams_.size(); ++port) {
    const std::int64_t size = size_of(routine.ports[port].type);
    streams_[port] = {static_cast<char*>(const_cast<void*>(work.array(port).data())), size,
                      size * routine.ports[port].width, find_movers(size)};
  }
  const std::int64_t block = product(tiling.extents);
  for (std::size_t id = 0; id < actions_.size(); ++id) {
    actions_[id].slot = actions_[id].value = slots_ + schedule.slot[id] * slot_bytes_;
    prepare(actions_[id], routine.body[id], block);
  }
}

bool BlockRunner::run(std::int64_t begin, std::int64_t end) {
  Shape indices = unravel(begin, tiling_.counts);
  for (std::int64_t block = begin; block < end; ++block) {
    place_tiles(indices);
    run_block();
    for (int axis = loop_.last_axis(); axis >= 0 && ++indices[axis] == tiling_.counts[axis]; --axis)
      indices[axis] = 0;
  }
  return refused_;
}

void BlockRunner::prepare(Action& action, const Instruction& instruction, std::int64_t block) {
  action.instruction = &instruction;
  for (std::size_t which = 0; which < action.arguments.size(); ++which) {
    const int id = instruction.arguments[instruction.arguments[which] == kNoValue ? 0 : which];
    if (id != kNoValue) action.arguments[which] = &actions_[schedule_.holder[id]];
  }
  if (instruction.op >= Op::kConvert && instruction.op != Op::kReinterpret) {
    action.step = find_step(instruction, routine_.body[instruction.arguments[0]].type);
    prefetch_turns_ += action.step.callee != nullptr ? kPiecesOfCall : 1;
  } else if (instruction.op == Op::kConstant || instruction.op == Op::kScalar) {
    std::uint64_t bits =
        instruction.op == Op::kScalar ? work_.shared[instruction.immediate] : instruction.immediate;
    find_movers(size_of(instruction.type))
        .pack({reinterpret_cast<char*>(&bits), 1, block, 0, 0}, action.slot);
  }
}

void BlockRunner::place_tiles(const Shape& indices) {
  const int last = loop_.last_axis();
  const int row_axis = tiling_.row_axis;
  const auto extent = [&](int axis) {
    return std::min(tiling_.extents[axis],
                    loop_.shape[axis] - indices[axis] * tiling_.extents[axis]);
  };
  const std::int64_t rows = row_axis == Loop::kNoAxis ? 1 : extent(row_axis);
  const std::int64_t columns = extent(last);
  for (std::size_t port = 0; port < streams_.size(); ++port) {
    Stream& stream = streams_[port];
    const Strides& strides = loop_.strides[port];
    char* first = stream.data;
    for (int axis = 0; axis <= last; ++axis)
      first += indices[axis] * tiling_.extents[axis] * strides[axis];
    stream.tile = {first, rows, columns, rows > 1 ? strides[row_axis] : 0, strides[last]};
    if (!prefetches_ || prefetch_turns_ == 0) continue;
    const std::int64_t bytes =
        stream.tile.is_contiguous(stream.element_size) ? rows * columns * stream.element_size : 0;
    stream.ahead = reinterpret_cast<std::uintptr_t>(first) + kBlocksAhead * bytes;
    stream.ahead_end = stream.ahead + bytes;
    stream.ahead_step = bytes / prefetch_turns_ + 1;
  }
}

/// Only a few operations touch the arrays, and memory would idle during all the others.
void BlockRunner::prefetch_some() {
  for (Stream& stream : streams_) {
    const std::uintptr_t end = std::min(stream.ahead + stream.ahead_step, stream.ahead_end);
    std::uintptr_t line = stream.ahead;
    for (; line < end; line += kCacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, kToSecondLevel);
    }
    stream.ahead = line;
  }
}

void BlockRunner::run_block() {
  const Stream& output = streams_.back();
  const std::int64_t count = output.tile.count();
  if (schedule_.result != kNoValue) {
    Action& result = actions_[schedule_.result];
    result.value = output.tile.is_contiguous(output.size) ? output.tile.first : result.slot;
  }
  for (Action& action : actions_) {
    const auto& [a, b, c] = action.arguments;
    if (prefetches_ && action.step.callee != nullptr) {
      run_in_pieces(action, count);
      continue;
    }
    if (action.step.function != nullptr) {
      if (prefetches_) prefetch_some();
      action.step.function(action.value, a->value, b->value, c->value, count, action.step.callee);
      continue;
    }
    switch (action.instruction->op) {
      case Op::kLoad: load(action); break;
      case Op::kGather: gather(action); break;
      case Op::kStore: store(action); break;
      case Op::kRefuse: refused_ |= std::memchr(a->value, 1, count) != nullptr; break;
      default: break;
    }
  }
}

void BlockRunner::run_in_pieces(const Action& action, std::int64_t count) {
  const auto& [a, b, c] = action.arguments;
  const std::int64_t size = size_of(action.instruction->type);
  const std::int64_t piece = round_up(ceil_div(count, kPiecesOfCall), kCacheLine / size);
  for (std::int64_t first = 0; first < count; first += piece) {
    const std::int64_t offset = first * size;
    prefetch_some();
    action.step.function(action.value + offset, a->value + offset, b->value + offset,
                         c->value + offset, std::min(piece, count - first), action.step.callee);
  }
}

void BlockRunner::load(Action& action) {
  const int port = action.instruction->port;
  Stream& stream = streams_[port];
  const Tile& tile = stream.tile;
  const int width = routine_.ports[port].width;
  action.value = width == 1 && tile.is_contiguous(stream.size) ? tile.first : action.slot;
  // It was copied with another component, or is broadcast and the same as for the block before.
  const Tile& before = stream.copied;
  const bool is_there =
      tile.first == before.first && tile.rows == before.rows && tile.columns == before.columns;
  if (action.value == tile.first || is_there) return;
  stream.movers.split(tile, width, slots_ + schedule_.first_slot[port] * slot_bytes_, slot_bytes_);
  stream.copied = tile;
}

void BlockRunner::gather(const Action& action) const {
  const int port = action.instruction->port;
  const Stream& stream = streams_[port];
  const Action& index = *action.arguments[0];
  Tile tile = stream.tile;
  tile.first += action.instruction->immediate * stream.size;
  const auto mover =
      index.instruction->type == DType::kInt32 ? stream.movers.gather32 : stream.movers.gather64;
  mover(tile, index.value, table_step(work_.array(port)), action.slot);
}

void BlockRunner::store(const Action& action) const {
  const Stream& stream = streams_[action.instruction->port];
  const char* const value = action.arguments[0]->value;
  if (stream.element_size == stream.size) {
    if (value != stream.tile.first) stream.movers.unpack(value, stream.tile);
  } else if (action.instruction->immediate == 1) {
    // The store of the real part comes just before.
    stream.movers.join((&action - 1)->arguments[0]->value, value, stream.tile);
  }
}

}  // namespace numkiln::expression
