#pragma once

// A thread takes one block of elements at a time through the whole body, an operation at a time.
// The values in between stay in the first cache. Contiguous inputs are read where they lie, and the
// last operation writes straight to the output.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "expression/cpu/schedule.hpp"
#include "expression/cpu/steps.hpp"
#include "expression/cpu/tiling.hpp"

namespace numkiln::expression {

class BlockRunner {
 public:
  BlockRunner(const Routine& routine, const Schedule& schedule, const Work& work, const Loop& loop,
              const Tiling& tiling);

  /// Runs a range of the tiling's blocks. Returns whether an element refused.
  bool run(std::int64_t begin, std::int64_t end);

 private:
  /// An instruction, as it is carried out.
  struct Action {
    const Instruction* instruction = nullptr;
    Step step;
    /// An operation with fewer arguments has its first one again.
    std::array<const Action*, 3> arguments{};
    char* slot = nullptr;
    /// Where its value is for this block: in the slot, or in an array.
    char* value = nullptr;
  };

  /// The array of a port.
  struct Stream {
    char* data = nullptr;
    /// Of one number, and of one element.
    std::int64_t size = 0;
    std::int64_t element_size = 0;
    Movers movers{};
    /// The present block, and the one that was last copied into the slots.
    Tile tile{};
    Tile copied{};
    /// What is left to prefetch of the next block, and how much of it in each turn.
    std::uintptr_t ahead = 0;
    std::uintptr_t ahead_end = 0;
    std::uintptr_t ahead_step = 0;
  };

  void prepare(Action& action, const Instruction& instruction, std::int64_t block);
  void place_tiles(const Shape& indices);
  void prefetch_some();
  void run_block();
  void run_in_pieces(const Action& action, std::int64_t count);
  void load(Action& action);
  void gather(const Action& action) const;
  void store(const Action& action) const;

  const Routine& routine_;
  const Schedule& schedule_;
  const Work& work_;
  const Loop& loop_;
  const Tiling& tiling_;
  std::vector<Action> actions_;
  std::vector<Stream> streams_;
  std::unique_ptr<char[]> scratch_;
  std::int64_t slot_bytes_;
  char* slots_;
  std::int64_t prefetch_turns_ = 0;
  bool prefetches_;
  bool refused_ = false;
};

}  // namespace numkiln::expression
