#pragma once

// A planned product in portions that another device or rank can compute: a run of the outputs, with
// their steps and only the tiles that those read.

#include <vector>

#include "runtime/crew.hpp"
#include "spamm/matrix.hpp"
#include "spamm/plan.hpp"

namespace numkiln::tiled {

/// A GPU may hold a factor again, padded or split for its tensor cores.
inline constexpr int kCopiesOfFactor = 3;

/// Arrays on the host, which can be a parcel.
using Portion = std::vector<Array>;

class Portions {
 public:
  /// The plan's steps are listed. It and the matrices are on the worker of the errand, and so is
  /// all that the other functions take, but for portions and their results.
  Portions(const runtime::Errand& errand, const Matrix& a, const Matrix& b, const Plan& plan);

  /// Of outputs.
  [[nodiscard]] Int64 count() const { return std::ssize(outputs_); }
  /// The kept products of the outputs before one.
  [[nodiscard]] Int64 products_before(Int64 output) const { return products_[output]; }
  /// The tiles that a portion and its result hold.
  [[nodiscard]] Int64 tiles_moved_for(Int64 begin, Int64 end) const;

  /// Where the runs start that each take at most `bytes` of a GPU, or are one output; and then
  /// `end`.
  [[nodiscard]] std::vector<Int64> cut(Int64 begin, Int64 end, Int64 bytes) const;

  [[nodiscard]] Portion take(const runtime::Errand& errand, Int64 begin, Int64 end) const;
  /// For an output that is too large by itself: its steps in so many portions, whose results add
  /// up.
  [[nodiscard]] Int64 parts_of(Int64 output, Int64 bytes) const;
  [[nodiscard]] Portion take_part(const runtime::Errand& errand, Int64 output, Int64 part,
                                  Int64 parts) const;
  /// Stores what `compute` gave for it.
  void put(const runtime::Errand& errand, Int64 begin, Int64 end, const Array& tiles,
           const Tiles& c) const;

  /// The tiles of a portion's outputs, on the host. It may be one of another rank's. Any errand
  /// will do.
  [[nodiscard]] Array compute(const runtime::Errand& errand, const Portion& portion) const;

 private:
  /// A factor, with its index on the host.
  struct Factor {
    const Matrix& matrix;
    std::vector<Block> blocks;
    std::vector<double> norms;
  };
  class Selection;

  /// Adds the tiles that an output reads, and returns how many were new.
  Int64 select(const Output& output, Selection& a, Selection& b) const;

  [[nodiscard]] Portion take(const runtime::Errand& errand, std::span<const Output> whole) const;

  [[nodiscard]] std::span<const Step> steps_of(const Output& output) const {
    return std::span(steps_).subspan(output.first_step, output.step_count);
  }

  Factor a_;
  Factor b_;
  double threshold_;
  std::vector<Output> outputs_;
  std::vector<Step> steps_;
  std::vector<Int64> products_;
};

/// As `execute`, for a plan on the host. The members share it by kept products.
void execute_on(const runtime::Crew& crew, const runtime::Errand& host, const Plan& plan,
                const Matrix& a, const Matrix& b, const Tiles& c);

}  // namespace numkiln::tiled
