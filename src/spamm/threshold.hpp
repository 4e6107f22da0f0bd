#pragma once

// Finds the threshold that a rule asks for, from tallies alone. This is a pure function.

#include "core/function_ref.hpp"
#include "numkiln/spamm.hpp"
#include "spamm/steps.hpp"

namespace numkiln::tiled {

struct Rule {
  enum class Kind : std::uint8_t { kTolerance, kThreshold, kKeep };

  Kind kind;
  double value;
  /// For a tolerance: the search may end with so many more products than need be.
  Int64 spare_products = 0;
};

/// What is known of a product before any survey.
struct Extent {
  /// In tiles.
  Int64 rows;
  Int64 inner;
  Int64 columns;
  /// No finite norm product exceeds it.
  double largest;

  /// It saturates.
  [[nodiscard]] Int64 products() const;
};

/// All but the steps.
Tally add_tallies(Tally left, const Tally& right);

/// Norm products below this matter so little to the rule that a coarser bound will do for them.
double cutoff_for(const Rule& rule, const Extent& extent);

/// Tallies a bracket over one in every `stride` outputs.
using Survey = FunctionRef<Tally(const Bracket&, Int64 stride)>;

/// `rest` bounds the part of the product that `survey` leaves out. The last survey has room for the
/// steps of the threshold that is reported. With a `sample_stride` above 1, a sample first suggests
/// where to look.
SpammReport find_threshold(const Rule& rule, const Extent& extent, double rest, Int64 sample_stride,
                           Survey survey);

}  // namespace numkiln::tiled
