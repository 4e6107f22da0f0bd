#pragma once

// Plans and executes the product of two matrices of one type on the worker of an errand.

#include "runtime/crew.hpp"
#include "spamm/matrix.hpp"
#include "spamm/plan.hpp"

namespace numkiln::tiled {

Extent extent_of(const Matrix& a, const Matrix& b);

/// For matrices with patterns: the report, and the outputs that the norms reach in this rank's
/// strips.
Plan survey_packed(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                   const Rule& rule, Region::Part part = Region::Part::kAll,
                   const Ranks& ranks = Ranks::alone());

enum class Progress : std::uint8_t { kSilent, kReported };

/// Computes the outputs of a plan whose steps are listed. A crew reports for itself.
void execute(const runtime::Errand& errand, const Plan& plan, const Matrix& a, const Matrix& b,
             const Tiles& c, Progress progress, const std::optional<runtime::Crew>& crew = {});

/// Lists the steps of a plan from `survey_packed`, and gives its outputs their places.
Pattern lay_out_product(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                        Plan& plan);

/// Also makes room for them.
Matrix allocate_product(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                        Plan& plan);

/// Carries out such a plan. The norms of the product are unset.
Matrix multiply_packed(const runtime::Errand& errand, const Matrix& a, const Matrix& b, Plan& plan,
                       Progress progress, const std::optional<runtime::Crew>& crew = {});

}  // namespace numkiln::tiled
