// Reads the command line. Exit status: 0 done, 1 bad data or a failure, 2 a wrong call.

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "core/text.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;
constexpr const char* kJsonHelp = "Print the report as JSON on standard output";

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

CLI::Validator positive_count() {
  // CLI11 would read 010 as octal.
  const auto normalise = [](std::string& text) -> std::string {
    const auto count = parse_integer<int>(text);
    if (!count || *count < 1)
      return concat("must be a whole number from 1 to 2^31 - 1, but is '", text, "'");
    text = concat(*count);
    return "";
  };
  return {normalise, ""};
}

void add_devices(CLI::App& app, bool& json) {
  CLI::App& command = *app.add_subcommand("devices", "List the devices, and why one is missing");
  command.add_flag("--json", json, kJsonHelp);
  command.callback([&] { list_devices(json); });
}

void add_solve(CLI::App& app, SolveFlags& flags) {
  CLI::App& command = *app.add_subcommand("solve", "Solve a batch of linear systems a x = b");
  command.add_option("a", flags.a, "Matrices (..., n, n), as .npy")->required();
  command.add_option("b", flags.b, "Right-hand sides (..., n, k) or (n,), as .npy")->required();
  CLI::Option* const output = command.add_option(
      "-o,--output", flags.output, "Write x to this .npy file, not as text to standard output");
  command.add_flag("--vector", flags.vector, "b is a batch of vectors (..., n)");
  command.add_option("--device", flags.device, "auto (the default), cpu, cuda or cuda:N")
      ->check(parsed_by([](const std::string& text) { return DeviceChoice(text); }));
  command.add_flag("--json", flags.json, kJsonHelp)->needs(output);
  command.callback([&] { solve_files(flags); });
}

void add_demo(CLI::App& app, DemoFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("demo", "Run, check and time each operation on made-up data");
  command.add_option("--device", flags.device, "Only this device")->check(parsed_by(Device::parse));
  command.add_flag("--json", flags.json, kJsonHelp);
  command.require_subcommand(0, 1);
  CLI::App& solve = *command.add_subcommand("solve", "Only the linear systems, in complex64");
  solve.fallthrough();
  solve.add_option("--batch", flags.batch, "The number of systems")->transform(positive_count());
  solve.add_option("--order", flags.order, "The unknowns in each (6)")->transform(positive_count());
  solve.add_option("--rhs", flags.right_hand_sides, "The right-hand sides of each (1)")
      ->transform(positive_count());
  command.callback([&] { run_demo(flags); });
}

int run(int count, char** arguments) {
  CLI::App app("Fast, checked numerical kernels for CPUs and GPUs", "numkiln");
  app.set_version_flag("--version", concat("numkiln ", version()));
  app.require_subcommand(0, 1);
  bool devices_json = false;
  SolveFlags solve_flags;
  DemoFlags demo_flags;
  add_devices(app, devices_json);
  add_solve(app, solve_flags);
  add_demo(app, demo_flags);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongCall;
  }
  if (!std::cout.flush()) throw FileError("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace numkiln::cli

int main(int count, char** arguments) try {
  return numkiln::cli::run(count, arguments);
} catch (const std::exception& error) {
  std::cerr << "numkiln: " << error.what() << '\n';
  return numkiln::cli::kFailure;
}
