#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expression/routine.hpp"
#include "numkiln/array.hpp"

namespace numkiln::expression {

/// What a routine runs on. The arrays are on the back end's device.
struct Work {
  /// The leading axes of every array. There are from 1 to 2^30 elements.
  Shape items;
  std::span<const Array> inputs;
  std::span<const Array> outputs;
  /// The scalars of the body.
  std::span<const std::uint64_t> shared;
  /// One int64, zero at the start, if the body can refuse.
  const Array* refused = nullptr;

  [[nodiscard]] const Array& array(std::size_t port) const {
    return port < inputs.size() ? inputs[port] : outputs[port - inputs.size()];
  }
};

/// The elements of some work, on as few axes as can be, and in the order of the first output's
/// memory.
struct Loop {
  static constexpr int kNoAxis = -1;

  explicit Loop(const Work& work);

  [[nodiscard]] int last_axis() const { return shape.size() - 1; }

  Shape shape;
  /// For each port, in bytes.
  std::vector<Strides> strides;
  /// Another axis than the last, along which an input lies in memory, as a transposed one does.
  /// Going by tiles of the two then uses each cache line whole.
  int cross_axis = kNoAxis;
};

/// The bytes from one entry of a table to the next.
inline std::int64_t table_step(const Array& table) {
  return table.strides()[table.rank() - 1] * size_of(table.dtype());
}

}  // namespace numkiln::expression
