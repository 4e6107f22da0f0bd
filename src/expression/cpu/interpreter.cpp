// A thread takes one block of elements at a time through the whole body, an operation at a time.
// The values in between stay in the first cache. Contiguous inputs are read where they lie, and the
// last operation writes straight to the output.

#include "expression/cpu/interpreter.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>

#include "core/arithmetic.hpp"
#include "core/shapes.hpp"
#include "expression/cpu/steps.hpp"
#include "expression/cpu/tiling.hpp"

namespace numkiln::expression {
namespace {

constexpr std::int64_t kCacheLine = 64;
/// Pays for waking a thread.
constexpr double kGrainNanoseconds = 30'000;

/// An instruction, as one thread carries it out.
struct Action {
  const Instruction* instruction = nullptr;
  std::int64_t size = 0;
  Step step;
  Movers movers{};
  /// An operation with fewer arguments has its first one again.
  std::array<const Action*, 3> arguments{};
  char* slot = nullptr;
  /// Where its value is for this block: in the slot, or in an array.
  char* value = nullptr;
  /// What a load last copied into the slot.
  Tile copied{};
};

bool is_contiguous(const Tile& tile, std::int64_t size) {
  return tile.column_step == size && (tile.rows == 1 || tile.row_step == tile.columns * size);
}

class BlockRunner {
 public:
  BlockRunner(const Routine& routine, const Schedule& schedule, const Work& work, const Loop& loop,
              const Tiling& tiling)
      : routine_(routine),
        schedule_(schedule),
        work_(work),
        loop_(loop),
        tiling_(tiling),
        actions_(routine.body.size()),
        tiles_(routine.ports.size()) {
    const std::int64_t block = product(tiling.extents);
    const std::int64_t slot_bytes = round_up(block * schedule.widest, kCacheLine);
    scratch_ =
        std::make_unique_for_overwrite<char[]>(schedule.slot_count * slot_bytes + kCacheLine);
    char* const slots =
        scratch_.get() + (-reinterpret_cast<std::uintptr_t>(scratch_.get()) % kCacheLine);
    for (std::size_t id = 0; id < actions_.size(); ++id) {
      actions_[id].slot = actions_[id].value = slots + schedule.slot[id] * slot_bytes;
      prepare(actions_[id], routine.body[id], block);
    }
  }

  /// Returns whether an element refused.
  bool run(std::int64_t begin, std::int64_t end) {
    Shape indices = unravel(begin, tiling_.counts);
    for (std::int64_t block = begin; block < end; ++block) {
      place_tiles(indices);
      run_block();
      for (int axis = loop_.last_axis(); axis >= 0 && ++indices[axis] == tiling_.counts[axis];
           --axis)
        indices[axis] = 0;
    }
    return refused_;
  }

 private:
  void prepare(Action& action, const Instruction& instruction, std::int64_t block) {
    action.instruction = &instruction;
    action.size = size_of(instruction.type);
    for (std::size_t which = 0; which < action.arguments.size(); ++which) {
      const int id = instruction.arguments[instruction.arguments[which] == kNoValue ? 0 : which];
      if (id != kNoValue) action.arguments[which] = &actions_[schedule_.holder[id]];
    }
    if (instruction.op <= Op::kStore) {
      action.movers = find_movers(action.size);
    } else if (instruction.op >= Op::kConvert && instruction.op != Op::kReinterpret) {
      action.step = find_step(instruction, routine_.body[instruction.arguments[0]].type);
    }
    if (instruction.op == Op::kConstant || instruction.op == Op::kScalar) {
      std::uint64_t bits = instruction.op == Op::kScalar ? work_.shared[instruction.immediate]
                                                         : instruction.immediate;
      action.movers.pack({reinterpret_cast<char*>(&bits), 1, block, 0, 0}, action.slot);
    }
  }

  void place_tiles(const Shape& indices) {
    const int last = loop_.last_axis();
    const int row_axis = tiling_.row_axis;
    const auto extent = [&](int axis) {
      return std::min(tiling_.extents[axis],
                      loop_.shape[axis] - indices[axis] * tiling_.extents[axis]);
    };
    const std::int64_t rows = row_axis == Loop::kNoAxis ? 1 : extent(row_axis);
    const std::int64_t columns = extent(last);
    for (std::size_t port = 0; port < tiles_.size(); ++port) {
      const Strides& strides = loop_.strides[port];
      char* first = static_cast<char*>(const_cast<void*>(work_.array(port).data()));
      for (int axis = 0; axis <= last; ++axis)
        first += indices[axis] * tiling_.extents[axis] * strides[axis];
      tiles_[port] = {first, rows, columns, rows > 1 ? strides[row_axis] : 0, strides[last]};
    }
  }

  [[nodiscard]] Tile tile_of(const Action& action) const {
    Tile tile = tiles_[action.instruction->port];
    tile.first += static_cast<std::int64_t>(action.instruction->immediate) * action.size;
    return tile;
  }

  void run_block() {
    const std::int64_t count = tiles_[0].rows * tiles_[0].columns;
    if (schedule_.result != kNoValue) {
      const Tile output = tile_of(actions_.back());
      Action& result = actions_[schedule_.result];
      result.value = is_contiguous(output, result.size) ? output.first : result.slot;
    }
    for (Action& action : actions_) {
      const auto& [a, b, c] = action.arguments;
      if (action.step.function != nullptr) {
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

  void load(Action& action) const {
    const Tile tile = tile_of(action);
    if (is_contiguous(tile, action.size)) {
      action.value = tile.first;
      return;
    }
    action.value = action.slot;
    // What is broadcast is often the same as for the block before.
    const Tile& before = action.copied;
    if (tile.first == before.first && tile.rows == before.rows && tile.columns == before.columns)
      return;
    action.movers.pack(tile, action.slot);
    action.copied = tile;
  }

  void gather(const Action& action) const {
    const Action& index = *action.arguments[0];
    const auto mover = index.size == 4 ? action.movers.gather32 : action.movers.gather64;
    mover(tile_of(action), index.value, table_step(work_.array(action.instruction->port)),
          action.slot);
  }

  void store(const Action& action) const {
    const Tile tile = tile_of(action);
    const char* const value = action.arguments[0]->value;
    if (value != tile.first) action.movers.unpack(value, tile);
  }

  const Routine& routine_;
  const Schedule& schedule_;
  const Work& work_;
  const Loop& loop_;
  const Tiling& tiling_;
  std::vector<Action> actions_;
  /// The present block of each port.
  std::vector<Tile> tiles_;
  std::unique_ptr<char[]> scratch_;
  bool refused_ = false;
};

std::uint64_t compute(const Instruction& instruction, const std::vector<Instruction>& code,
                      const std::vector<std::uint64_t>& values) {
  const auto argument = [&](int which) {
    return &values[instruction.arguments[instruction.arguments[which] == kNoValue ? 0 : which]];
  };
  if (instruction.op == Op::kReinterpret || instruction.op == Op::kRefuse) return *argument(0);
  const Step step = find_step(instruction, code[instruction.arguments[0]].type);
  std::uint64_t result = 0;
  step.function(&result, argument(0), argument(1), argument(2), 1, step.callee);
  return result;
}

}  // namespace

std::optional<std::vector<std::uint64_t>> run_prologue(const Routine& routine,
                                                       std::span<const std::uint64_t> scalars) {
  std::vector<std::uint64_t> values;
  values.reserve(routine.prologue.size());
  for (const Instruction& instruction : routine.prologue) {
    if (instruction.op == Op::kConstant) {
      values.push_back(instruction.immediate);
    } else if (instruction.op == Op::kScalar) {
      values.push_back(scalars[instruction.immediate]);
    } else {
      values.push_back(compute(instruction, routine.prologue, values));
    }
    if (instruction.op == Op::kRefuse && values.back() != 0) return std::nullopt;
  }
  std::vector<std::uint64_t> shared;
  shared.reserve(routine.shared.size());
  for (const int id : routine.shared) shared.push_back(values[id]);
  return shared;
}

void interpret(cpu::Context& context, const Routine& routine, const Schedule& schedule,
               const Work& work) {
  const Loop loop(work);
  const Tiling tiling(loop, schedule.block);
  const double block_nanoseconds =
      schedule.nanoseconds_per_element * static_cast<double>(product(tiling.extents));
  const auto grain = static_cast<std::int64_t>(kGrainNanoseconds / block_nanoseconds) + 1;
  std::atomic<bool> refused{false};
  context.parallel_for(product(tiling.counts), grain, [&](std::int64_t begin, std::int64_t end) {
    if (BlockRunner(routine, schedule, work, loop, tiling).run(begin, end)) refused = true;
  });
  if (refused) *work.refused->mutable_data<std::int64_t>() = 1;
}

}  // namespace numkiln::expression
