#pragma once

// From a tree and the types of its names to a routine, by NumPy's rules.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/views.hpp"
#include "expression/formula/tree.hpp"
#include "expression/routine.hpp"
#include "numkiln/operand.hpp"

namespace numkiln::expression {

/// For each node, its value if that is a plain number.
using PlainValues = std::vector<std::optional<WideNumber>>;

/// `operands` holds the value of each of the tree's names.
PlainValues fold_plain_numbers(const Tree& tree, std::span<const Operand> operands);

/// Whether an operand reaches a routine as a scalar, and not through a port.
inline bool is_scalar(const Operand& operand) {
  const Array* const array = operand.array();
  return array == nullptr || is_host_scalar(*array);
}

/// How a call makes one scalar of the routine from the value of a node.
struct ScalarRule {
  enum class Part : std::uint8_t {
    /// The value must fit the type.
    kReal,
    kImaginary,
    /// For comparisons, which take any integer: its low bits, and whether it is out of range.
    kWrapped,
    kIsBelow,
    kIsAbove,
  };

  int node;
  DType dtype;
  Part part;
};

struct Lowered {
  /// Its inputs are the names that are no scalars, in order.
  Routine routine;
  std::vector<ScalarRule> scalars;
  DType dtype;
};

/// The result depends on the types of the operands and the kinds of the plain numbers, but on no
/// value that comes from a name.
Lowered lower(const Tree& tree, std::span<const Operand> operands, const PlainValues& plain);

std::uint64_t scalar_bits(const ScalarRule& rule, const Tree& tree,
                          std::span<const Operand> operands, const PlainValues& plain);

}  // namespace numkiln::expression
