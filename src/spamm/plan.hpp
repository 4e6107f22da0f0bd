#pragma once

// Planning reads norms and no tile.

#include "spamm/outputs.hpp"
#include "spamm/records.hpp"
#include "spamm/threshold.hpp"

namespace numkiln::tiled {

/// Which tile products a range of outputs takes.
struct Plan {
  Records<Output> outputs;
  /// Empty until they are listed.
  Records<Step> steps{};
  Int64 room_for_steps = 0;
  SpammReport report{};
};

/// Finds the threshold and the report. `rest` is as in Candidates. Other ranks have other rows.
Plan survey_outputs(const runtime::Errand& errand, const Index& a, const Index& b,
                    const Records<Output>& outputs, double rest, const Rule& rule,
                    const Extent& extent, const Ranks& ranks = Ranks::alone());

void list_steps(const runtime::Errand& errand, const Index& a, const Index& b, Plan& plan);

/// Drops the outputs that are zero, gives the others their places in a packed product of so many
/// rows, and returns its pattern. The outputs must be listed row by row.
Pattern place_outputs(const runtime::Errand& errand, Int64 rows, Plan& plan);

}  // namespace numkiln::tiled
