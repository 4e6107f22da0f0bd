#pragma once

// Declaring flags, and checking their values.

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "numkiln/error.hpp"

namespace numkiln::cli {

inline constexpr const char* kJsonHelp = "Print the report as JSON on standard output";

/// A flag's value is wrong if `parse` throws for it.
template <class Parse>
CLI::Validator parsed_by(Parse parse) {
  const auto complaint = [parse](const std::string& text) -> std::string {
    try {
      parse(text);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  return CLI::Validator(complaint, "");
}

CLI::Validator count_from(int least);

/// A number above 0, or with `or_zero` also 0.
CLI::Validator length(bool or_zero);

/// Returns `--json`.
CLI::Option* add_result_flags(CLI::App& command, ResultFlags& flags, const char* result);

CLI::Option* add_mpi_flag(CLI::App& command, ResultFlags& flags);

void add_spamm(CLI::App& app, SpammFlags& flags);
void add_density(CLI::App& app, DensityFlags& flags);
void add_sar(CLI::App& app, SarFlags& flags);

}  // namespace numkiln::cli
