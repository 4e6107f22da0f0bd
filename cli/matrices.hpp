#pragma once

// What `spamm` and `density` share.

#include <vector>

#include "cli/results.hpp"
#include "io/formats.hpp"
#include "spamm/front.hpp"

namespace numkiln::cli {

/// A sparse file gives a TileMatrix.
tiled::AnyMatrix to_matrix(const io::Stored& stored);

/// Refuses wrong names before any work is done.
void check_outputs(const ResultFlags& flags, const std::optional<std::string>& plot);

/// A figure of a report, under its name in JSON.
struct Figure {
  std::string_view name;
  std::variant<std::int64_t, double> value;
};

struct Findings {
  std::vector<Figure> figures;
  double seconds;
};

struct MatrixOutcome {
  /// The inputs that a plot shows before the result.
  std::vector<tiled::AnyMatrix> inputs;
  std::optional<tiled::AnyMatrix> result;
  Findings findings;
};

/// A line for each entry: its row, its column and its value.
void print_entries(const Triplets& entries);

/// For people or for scripts.
void report(const ResultFlags& flags, const std::optional<tiled::AnyMatrix>& result,
            const Findings& findings);

/// Writes the result and the plot, and reports. With neither `-o` nor `--json`, it prints the
/// result.
void deliver_matrix(const ResultFlags& flags, const std::optional<std::string>& plot,
                    MatrixOutcome outcome);

}  // namespace numkiln::cli
