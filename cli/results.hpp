#pragma once

// What the commands that compute arrays share.

#include <functional>
#include <optional>
#include <string>

#include "cli/report.hpp"
#include "numkiln/execution.hpp"

namespace numkiln::cli {

struct ResultFlags {
  /// Standard output if there is none.
  std::optional<std::string> output;
  std::string device = "auto";
  bool json = false;
  bool mpi = false;
};

/// Throws WrongCall unless the name is that of a format that can be written.
void check_output_name(const std::string& name);

/// Before any work is done.
void check_result_flags(const ResultFlags& flags);

/// Runs `compute` with a progress bar, and returns the seconds that it took.
double compute_with_progress(const ResultFlags& flags,
                             const std::function<void(const Execution&)>& compute);

/// Tells of a result that is in the output file. `more` is only for scripts.
void report_written(const ResultFlags& flags, const Array& result, double seconds,
                    std::vector<std::pair<std::string_view, Json>> more = {});

/// Computes a result; then prints it, or writes it and reports.
void deliver(const ResultFlags& flags, const std::function<Array(const Execution&)>& compute);

/// Throws if anything that was printed has been lost.
void finish_printing();

}  // namespace numkiln::cli
