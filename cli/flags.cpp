#include "cli/flags.hpp"

#include "cli/values.hpp"
#include "core/text.hpp"
#include "sar/windows.hpp"

namespace numkiln::cli {

CLI::Validator count_from(int least) {
  // CLI11 would read 010 as octal.
  const auto normalise = [least](std::string& text) -> std::string {
    const auto count = parse_integer<int>(text);
    if (!count || *count < least)
      return concat("must be a whole number from ", least, " to 2^31 - 1, but is '", text, "'");
    text = concat(*count);
    return "";
  };
  return {normalise, ""};
}

CLI::Validator length(bool or_zero) {
  const auto complaint = [or_zero](const std::string& text) -> std::string {
    double value = -1;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && *stop == '\0' && (or_zero ? value >= 0 : value > 0)) return "";
    return concat("must be a number ", or_zero ? "of 0 or more" : "above 0", ", but is '", text,
                  "'");
  };
  return {complaint, ""};
}

CLI::Option* add_result_flags(CLI::App& command, ResultFlags& flags, const char* result) {
  command.add_option("-o,--output", flags.output,
                     concat("Write ", result, " to this file, such as .npy, and print nothing"));
  command
      .add_option("--device", flags.device,
                  "auto (the default), one of `numkiln devices`, or several with commas")
      ->check(parsed_by([](const std::string& text) { return DeviceChoice(text); }));
  return command.add_flag("--json", flags.json, kJsonHelp);
}

CLI::Option* add_mpi_flag(CLI::App& command, ResultFlags& flags) {
  return command.add_flag("--mpi", flags.mpi, "Share the work among the ranks that mpirun starts");
}

void add_spamm(CLI::App& app, SpammFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("spamm", "Multiply matrices with decay, within a stated error");
  CLI::Option* const a = command.add_option("a", flags.a, "A matrix, as .npy, .mtx or .csv");
  command.add_option("b", flags.b, "Without it, a is squared");
  command.add_option("--tolerance", flags.tolerance, "The most Frobenius norm of what is skipped")
      ->check(length(true));
  command
      .add_option("--threshold", flags.threshold, "Instead, the least norm product that is kept")
      ->check(length(true));
  command.add_option("--keep", flags.keep, "Instead, the share of tile products, from 0 to 1")
      ->check(length(true));
  CLI::Option* const decay =
      command
          .add_option("--decay", flags.decay,
                      "Make up a: exponential is c v^|i-j|, and algebraic c / (|i-j|^v + 1)")
          ->check(CLI::IsMember({"exponential", "algebraic"}))
          ->excludes(a);
  decay->needs(command.add_option("--order", flags.order, "Of that matrix")
                   ->transform(count_from(1))
                   ->needs(decay));
  decay->needs(command.add_option("--decay-v", flags.decay_options.v, "Its v")->needs(decay));
  command.add_option("--decay-c", flags.decay_options.c, "Its c (1)")->needs(decay);
  command.add_option("--dtype", flags.dtype, "Convert the inputs to this type")
      ->check(CLI::IsMember({"float16", "float32", "float64"}));
  command.add_option("--truncate", flags.truncate, "First set smaller entries of the inputs to 0")
      ->check(length(true));
  add_result_flags(command, flags.result, "the product");
  command.add_flag("--dry-run", flags.dry_run, "Give the report alone")->excludes("--output");
  command.add_flag("--check", flags.check, "Measure the error against a dense product")
      ->excludes("--dry-run");
  command.add_option("--plot", flags.plot,
                     "Draw the tile norms of a, b and the product in this PNG");
  command.callback([&] { multiply_files(flags); });
}

void add_density(CLI::App& app, DensityFlags& flags) {
  CLI::App& command = *app.add_subcommand("density", "Find a density matrix by purification");
  command.add_option("h", flags.h, "The Hamiltonian, as .npy, .mtx or .csv")->required();
  command.add_option("s", flags.s, "The overlap. Without it, the basis is orthonormal");
  command.add_option("--occupied", flags.occupied, "The number of orbitals, not of electrons")
      ->transform(count_from(0))
      ->required();
  command.add_option("--tolerance", flags.tolerance, "The Frobenius error aimed at")
      ->check(length(false))
      ->required();
  add_result_flags(command, flags.result, "the density matrix");
  add_mpi_flag(command, flags.result);
  command.add_option("--plot", flags.plot,
                     "Draw the tile norms of h, s and the result in this PNG");
  command.callback([&] { find_density_of_files(flags); });
}

void add_sar(CLI::App& app, SarFlags& flags) {
  CLI::App& command = *app.add_subcommand("sar", "Form a radar image by backprojection");
  command.footer(
      "What is not given of the grid follows from the resolution and the unambiguous scene.");
  command
      .add_option("folder", flags.folder,
                  "With phase_history.npy, frequencies.npy, antenna_positions.npy, r0.npy and "
                  "perhaps receiver_positions.npy")
      ->required();
  CLI::Option* const pixels = command.add_option(
      "--pixels", flags.pixels, "A file of positions (..., 3), in place of a grid");
  const auto add_range = [&](const char* name, std::vector<double>& range, const char* help) {
    command.add_option(name, range, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes(pixels);
  };
  add_range("--x", flags.x, "Of the first and the last column, in metres, as in --x=-50,50");
  add_range("--y", flags.y, "The same for the rows");
  command.add_option("--spacing", flags.spacing, "Of the pixels, in metres")
      ->check(length(false))
      ->excludes(pixels);
  command.add_option("--z", flags.z, "The height (0), or a file with one for each pixel")
      ->excludes(pixels);
  command
      .add_option("--window", flags.window,
                  "hann, hamming or taylor, across frequencies and pulses")
      ->check(parsed_by([](const std::string& text) { sar::parse_window(text); }));
  command
      .add_option("--accuracy-db", flags.accuracy_db,
                  "The scene's RMS level over the RMS error (60)")
      ->check(length(false))
      ->check(CLI::Range(20.0, 100.0));
  command
      .add_option("--range-db", flags.range_db, "Of a PNG, from the white peak down to black (60)")
      ->check(length(false));
  add_result_flags(command, flags.result, "the image");
  add_mpi_flag(command, flags.result);
  command.get_option("--output")
      ->required()
      ->description("The complex image as .npy, or a .png in decibels with y up");
  command.callback([&] { form_image_of_files(flags); });
}

}  // namespace numkiln::cli
