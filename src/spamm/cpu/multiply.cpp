// Executes a plan. A task takes a few outputs of one column, and sums them in the second cache.
//
// It goes through the inner index once. The tiles of b at each depth are copied side by side and
// serve every output. Where a is dense, its tile is copied too: the rows may share a cache set.

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/interrupt.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "spamm/backends.hpp"
#include "spamm/cpu/schedule.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spamm/cpu/multiply.cpp"
#include <hwy/foreach_target.h>

#include "spamm/cpu/store_block-inl.hpp"
#include "spamm/cpu/tile_moves-inl.hpp"
#include "spamm/cpu/tile_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {
namespace {

template <class T>
class Task {
 public:
  Task(const Multiplication& work, std::span<const Output> outputs)
      : work_(work), outputs_(outputs), schedule_(make_schedule(work, outputs)) {
    if (schedule_.rows.empty()) return;
    scratch_ =
        Array::empty(dtype_of<W>(), {kFan + 1 + 2 * kMostTaskOutputs * kTilesInBlock, kTileSize});
    b_copies_ = scratch_.mutable_data<W>();
    a_copy_ = b_copies_ + kFan * kTileSize;
  }

  void run() {
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      for (int tile = 0; tile < kTilesInBlock; ++tile) {
        if (has_tile(outputs_[output].tiles, tile)) std::fill_n(sum_of(output, tile), kTileSize, 0);
      }
    }
    for (std::size_t depth = 0; depth + 1 < schedule_.depths.size(); ++depth) {
      check_interrupt();
      multiply_depth(schedule_.depths[depth], schedule_.depths[depth + 1]);
    }
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      check_interrupt();
      if (has_totals_[output]) add_totals(output);
      const Block block = outputs_[output].block();
      store_block<T>(block.present == 0 ? nullptr : sum_of(output, 0), block, work_.c);
    }
  }

 private:
  using W = Wide<T>;

  static const T* data_of(const Operand& operand) {
    return static_cast<const T*>(operand.tiles.data);
  }

  static Upcoming upcoming(const Operand& operand, const TileView& view) {
    if (!view.has_whole_rows()) return {};
    return {reinterpret_cast<const char*>(data_of(operand) + view.offset),
            view.row_stride * Int64{sizeof(T)}, kTile * sizeof(T)};
  }

  [[nodiscard]] W* sum_of(std::size_t output, int tile) const {
    return a_copy_ + (1 + output * kTilesInBlock + tile) * kTileSize;
  }

  /// Calls `visit(sum, total)` for each element that the output sums.
  template <class Visit>
  void for_each_sum(std::size_t output, const Visit& visit) const {
    for (int tile = 0; tile < kTilesInBlock; ++tile) {
      if (!has_tile(outputs_[output].tiles, tile)) continue;
      W* HWY_RESTRICT const sums = sum_of(output, tile);
      W* HWY_RESTRICT const totals = sum_of(kMostTaskOutputs + output, tile);
      for (int at = 0; at < kTileSize; ++at) visit(sums[at], totals[at]);
    }
  }

  void add_totals(std::size_t output) const {
    for_each_sum(output, [](W& sum, const W& total) { sum += total; });
  }

  void move_to_totals(std::size_t output) {
    if (std::exchange(has_totals_[output], true)) add_totals(output);
    for_each_sum(output, [](W& sum, W& total) { total = std::exchange(sum, W{0}); });
  }

  void multiply_depth(const Schedule::Depth& depth, const Schedule::Depth& next) {
    TileProducts<W> products{};
    for (int column = 0; column < kFan; ++column) {
      if (depth.b[column].rows == 0) continue;
      W* const copy = b_copies_ + Int64{column} * kTileSize;
      load_tile(data_of(work_.b), depth.b[column], copy);
      products.b[column] = copy;
      products.widths[column] = depth.b[column].columns;
    }
    for (std::size_t at = depth.first_row; at < next.first_row; ++at) {
      const Schedule::Row& row = schedule_.rows[at];
      const std::size_t turn = at - depth.first_row;
      products.upcoming[0] =
          at + 1 < schedule_.rows.size() ? upcoming(work_.a, schedule_.rows[at + 1].a) : Upcoming{};
      products.upcoming[1] = turn < kFan ? upcoming(work_.b, next.b[turn]) : Upcoming{};
      products.c = sum_of(row.output, row.row * kFan);
      products.columns = row.columns;
      products.rows = row.a.rows;
      products.depth = row.a.columns;
      products.a = read_tile(data_of(work_.a), row.a, a_copy_);
      multiply_tiles(products);
      if (row.ends_run) move_to_totals(row.output);
    }
  }

  const Multiplication& work_;
  std::span<const Output> outputs_;
  Schedule schedule_;
  /// Four tiles of b, one of a, the sums, and the totals.
  Array scratch_;
  std::array<bool, kMostTaskOutputs> has_totals_{};
  W* b_copies_ = nullptr;
  W* a_copy_ = nullptr;
};

void run_task(const Product& product, std::span<const Output> outputs) {
  visit_floating(product.dtype,
                 [&]<class T>(T) { Task<T>(product.multiplication, outputs).run(); });
}

}  // namespace
}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::tiled {
namespace {

HWY_EXPORT(run_task);

}  // namespace

Multiplier prepare_product(cpu::Context& /*context*/, const Product& product) {
  return [product](Int64 begin, Int64 end) {
    const Output* const outputs = product.multiplication.outputs;
    const std::vector<std::span<const Output>> tasks =
        cut_into_tasks({outputs + begin, outputs + end}, cpu::thread_count());
    cpu::run_tasks(std::ssize(tasks), [&](std::int64_t task) {
      cpu::with_default_arithmetic([&] { HWY_DYNAMIC_DISPATCH(run_task)(product, tasks[task]); });
    });
  };
}

}  // namespace numkiln::tiled
#endif
