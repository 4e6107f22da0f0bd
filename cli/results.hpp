#pragma once

// What the commands with one array result share.

#include <functional>
#include <optional>
#include <string>

#include "numkiln/execution.hpp"

namespace numkiln::cli {

struct ResultFlags {
  /// Standard output if there is none.
  std::optional<std::string> output;
  std::string device = "auto";
  bool json = false;
};

/// Refuses an output of an unknown format, before any work is done.
void check_result_flags(const ResultFlags& flags);

/// Runs `compute` with a progress bar; then prints its result, or writes it and reports.
void deliver(const ResultFlags& flags, const std::function<Array(const Execution&)>& compute);

}  // namespace numkiln::cli
