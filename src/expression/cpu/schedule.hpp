#pragma once

#include <cstdint>
#include <vector>

#include "expression/routine.hpp"

namespace numkiln::expression {

/// Where the CPU keeps each value of a routine's body: in a slot, which holds it for one block of
/// elements. A slot is used again as soon as its value is done with, so that all stay in cache.
struct Schedule {
  explicit Schedule(const Routine& routine);

  /// For each value, the one that has its bytes: itself, unless it reinterprets another.
  std::vector<int> holder;
  std::vector<int> slot;
  /// For each port. The components of an input have consecutive slots, and are loaded together.
  std::vector<int> first_slot;
  int slot_count = 0;
  /// The most elements in a block, and the bytes of the widest value.
  std::int64_t block = 0;
  std::int64_t widest = 1;
  /// The value that can be computed straight into the output, if there is one.
  int result = kNoValue;
  /// Roughly, on one core.
  double nanoseconds_per_element = 0;
};

}  // namespace numkiln::expression
