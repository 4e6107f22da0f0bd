#include "numkiln/sar.hpp"

#include <iostream>

#include "cli/cluster.hpp"
#include "cli/decibels.hpp"
#include "cli/report.hpp"
#include "cli/sar_grid.hpp"
#include "cli/values.hpp"
#include "core/cuts.hpp"
#include "io/npy.hpp"
#include "io/text/letters.hpp"
#include "numkiln/cluster.hpp"
#include "numkiln/expression.hpp"
#include "numkiln/io.hpp"
#include "sar/backproject.hpp"
#include "sar/share.hpp"
#include "sar/windows.hpp"

namespace numkiln::cli {
namespace {

namespace fs = std::filesystem;

Array heights_of(const std::string& word) {
  if (const auto number = parse_number(word)) return evaluate("1.0 * z", {{"z", *number}});
  return read_value(word);
}

Json range_of(const Axis& axis) {
  return Json::list({Json::number(axis.first), Json::number(axis.last())});
}

void report(const SarFlags& flags, const Array& written, const std::optional<Axes>& axes,
            double seconds) {
  if (!axes) return report_written(flags.result, written, seconds);
  if (!flags.result.json) {
    const auto brief = [](double value) { return static_cast<float>(value); };
    std::cerr << concat("x from ", brief(axes->x.first), " to ", brief(axes->x.last()), ", y from ",
                        brief(axes->y.first), " to ", brief(axes->y.last()), ", every ",
                        axes->x.spacing, " m\n");
  }
  report_written(flags.result, written, seconds,
                 {{"x", range_of(axes->x)},
                  {"y", range_of(axes->y)},
                  {"spacing", Json::number(axes->x.spacing)}});
}

/// With a `world`, each rank takes a run of the pulses.
Array project(const sar::Inputs& inputs, const mpi::Communicator* world) {
  if (world == nullptr) return sar::run(inputs);
  sar::check_arguments(inputs);
  const auto start = [&](int rank) { return even_start(inputs.pulses(), world->size(), rank); };
  sar::Share own(inputs, start(world->rank()), start(world->rank() + 1));
  own.options.execution = inputs.options.execution;
  return mpi::backproject(*world, mpi::Split::kPulses, own.phase_history, own.frequencies,
                          own.positions, own.reference_ranges, own.pixels, own.options);
}

void form_image(const SarFlags& flags, bool draws, const mpi::Communicator* world) {
  const fs::path folder = flags.folder;
  const Array phase_history = io::map_npy(folder / "phase_history.npy");
  const Array frequencies = io::map_npy(folder / "frequencies.npy");
  const Array positions = read(folder / "antenna_positions.npy");
  const Array reference_ranges = read(folder / "r0.npy");
  BackprojectOptions options{.accuracy_db = flags.accuracy_db};
  if (const fs::path receivers = folder / "receiver_positions.npy";
      fs::exists(fs::symlink_status(receivers)))
    options.receivers = read(receivers);
  if (flags.window) options.window = sar::parse_window(*flags.window);

  Pixels pixels;
  std::optional<Axes> axes;
  if (flags.pixels) {
    const Array& points = pixels.emplace<Array>(read(*flags.pixels));
    if (draws && points.rank() != 3)
      throw ArgumentError(
          concat("sar: for a PNG, the pixels must have shape (rows, columns, 3), but have ",
                 points.shape()));
  } else {
    axes = choose_axes(flags,
                       {phase_history, frequencies, positions, reference_ranges, pixels, options});
    pixels = Grid{axes->x.coordinates(), axes->y.coordinates(), heights_of(flags.z)};
  }

  Array image;
  const double seconds = compute_with_progress(flags.result, [&](const Execution& execution) {
    options.execution = execution;
    image =
        project({phase_history, frequencies, positions, reference_ranges, pixels, options}, world);
  });
  if (world != nullptr && world->rank() != 0) return;
  if (draws) image = draw_decibels(image, flags.range_db);
  write(flags.result.output.value_or(""), image);
  report(flags, image, axes, seconds);
}

}  // namespace

void form_image_of_files(const SarFlags& flags) {
  check_ranges(flags);
  check_result_flags(flags.result);
  const std::string output = flags.result.output.value_or("");
  const bool draws = io::lower_case(output).ends_with(".png");
  if (!draws && !io::lower_case(output).ends_with(".npy") &&
      !io::lower_case(output).ends_with(".npy.gz"))
    throw WrongCall(concat("the name for --output must end in .npy or .png, but is ", output));
  if (!flags.result.mpi) return form_image(flags, draws, nullptr);
  run_on_ranks([&](const mpi::Communicator& world) { form_image(flags, draws, &world); });
}

}  // namespace numkiln::cli
