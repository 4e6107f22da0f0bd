#include "linalg/cuda/constants.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/dtypes.hpp"

namespace numkiln::linalg {
namespace {

constexpr Int64 kChunkBytes = 16;

Layout plain_layout(const Operand& operand, Int64 columns) {
  const bool by_columns =
      columns > 1 && std::abs(operand.row_stride) < std::abs(operand.column_stride);
  return by_columns ? Layout::kByColumns : Layout::kByRows;
}

bool moves_in_chunks(const Systems& systems, const Operand& operand, Int64 rows, Int64 columns) {
  return is_packed(systems, operand, rows, columns) &&
         reinterpret_cast<std::uintptr_t>(operand.data) % kChunkBytes == 0;
}

bool is_plain_batch(const Systems& s) {
  return s.batch_rank == 1 &&
         std::ranges::none_of(std::array{&s.a, &s.b, &s.x, &s.factors, &s.pivots, &s.weights,
                                         &s.orders, &s.sign, &s.logarithm, &s.info},
                              &Operand::is_pointer_array);
}

}  // namespace

Layouts plain_layouts(const Systems& systems) {
  return {plain_layout(systems.a, systems.order), plain_layout(systems.factors, systems.order),
          plain_layout(systems.b, systems.right_hand_sides),
          plain_layout(systems.x, systems.right_hand_sides)};
}

Layouts tile_layouts(const Problem& problem, int columns) {
  const Systems& systems = problem.systems;
  Layouts layouts = plain_layouts(systems);
  const auto pack = [&](Layout& layout, const Operand& operand, Int64 rows, Int64 width) {
    if (moves_in_chunks(systems, operand, rows, width)) layout = Layout::kPacked;
  };
  pack(layouts.matrix, systems.a, systems.rows, systems.order);
  if (!problem.task.keeps_upper)
    pack(layouts.factors, systems.factors, systems.rows, systems.order);
  if (systems.right_hand_sides == columns || problem.task.inverts) {
    pack(layouts.rhs, systems.b, systems.rows, systems.right_hand_sides);
    pack(layouts.solution, systems.x, systems.order, systems.right_hand_sides);
  }
  return layouts;
}

Layouts block_layouts(const Problem& problem) {
  const Systems& systems = problem.systems;
  Layouts layouts = plain_layouts(systems);
  if (moves_in_chunks(systems, systems.a, systems.rows, systems.order) &&
      systems.order * size_of(problem.dtype) % kChunkBytes == 0 && systems.orders.data == nullptr) {
    layouts.matrix = Layout::kPacked;
  }
  return layouts;
}

int block_width(const Systems& systems, int widest) {
  constexpr unsigned kWidestExact = 4;
  const auto width = static_cast<unsigned>(std::min<Int64>(systems.right_hand_sides, widest));
  return static_cast<int>(width <= kWidestExact ? width : std::bit_ceil(width));
}

std::vector<cuda::Constant> constants_for(const Problem& problem, int columns,
                                          const Layouts& layouts,
                                          std::initializer_list<cuda::Constant> own) {
  const auto& [dtype, task, systems] = problem;
  const auto number = [](auto value) { return static_cast<int>(value); };
  const std::initializer_list<cuda::Constant> common{
      {"kKind", number(kind_of(dtype))},
      {"kSize", number(size_of(dtype))},
      {"kMethod", number(task.method)},
      {"kFactors", number(task.factors)},
      {"kWritesFactors", number(task.writes_factors)},
      {"kInverts", number(task.inverts)},
      {"kKeepsUpper", number(task.keeps_upper)},
      {"kFindsDeterminant", number(task.finds_determinant)},
      {"kHasOrders", number(systems.orders.data != nullptr)},
      {"kTransposed", number(task.method == Method::kLu && task.trans != Transpose::kNone)},
      {"kConjugated", number(task.trans == Transpose::kConjugateTranspose && is_complex(dtype))},
      {"kColumns", columns},
      {"kIsOneBlock", number(systems.right_hand_sides == columns)},
      {"kPlainBatch", number(is_plain_batch(systems))},
      {"kMatrixLayout", number(layouts.matrix)},
      {"kFactorsLayout", number(layouts.factors)},
      {"kRhsLayout", number(layouts.rhs)},
      {"kSolutionLayout", number(layouts.solution)},
  };
  std::vector<cuda::Constant> constants;
  constants.reserve(common.size() + own.size());
  for (const auto& list : {common, own}) constants.insert(constants.end(), list);
  return constants;
}

}  // namespace numkiln::linalg
