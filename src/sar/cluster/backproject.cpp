// Backprojection across ranks. Either the images of their pulses are added up, or the pulses of one
// rank after another go to all.

#include "sar/backproject.hpp"

#include "core/arithmetic.hpp"
#include "core/checksum.hpp"
#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "numkiln/cluster.hpp"
#include "runtime/cluster/parcels.hpp"
#include "sar/form.hpp"
#include "sar/share.hpp"
#include "sar/windows.hpp"

namespace numkiln {
namespace sar {
namespace {

using runtime::Ranks;

/// At each broadcast all ranks wait for the slowest, so small shares of pulses come together.
constexpr std::int64_t kBytesBetweenWaits = 64 * kMiB;

std::string fingerprint(const Pixels& pixels, void* stream) {
  std::string text;
  const auto add = [&](const Array& array) {
    const Array host = on_host(array, stream);
    text += concat(checksum({static_cast<const char*>(host.data()), host.size() * sizeof(double)}),
                   " ");
  };
  if (const auto* const grid = std::get_if<Grid>(&pixels)) {
    const auto* const heights = std::get_if<Array>(&grid->z);
    for (const Array& array :
         {grid->x, grid->y,
          heights != nullptr ? *heights : Array::borrow(&std::get<double>(grid->z), {}),
          Array::borrow(grid->origin.data(), {3})})
      add(array);
    for (const auto& axis : grid->axes) add(Array::borrow(axis.data(), {3}));
  } else {
    add(std::get<Array>(pixels));
  }
  return concat(checksum(text));
}

std::string kind_of_window(const BackprojectOptions& options) {
  if (!options.window) return "none";
  const auto* const named = std::get_if<Window>(&*options.window);
  return named != nullptr ? std::string(name_of(*named)) : "weights";
}

void require_same(const Ranks& ranks, mpi::Split split, const Inputs& inputs, const Image& image) {
  const BackprojectOptions& options = inputs.options;
  const bool by_pulses = split == mpi::Split::kPulses;
  if (!by_pulses && split != mpi::Split::kPixels) refuse("there is no such split");
  const bool compares_pixels = by_pulses && !ranks.is_alone();
  ranks.require_same(
      kFunction, {{"split", by_pulses ? "pulses" : "pixels"},
                  {"accuracy_db", concat(options.accuracy_db)},
                  {"window", kind_of_window(options)},
                  {"receivers", options.receivers ? "given" : "none"},
                  {"the image's shape", compares_pixels ? concat(image.shape) : ""},
                  {"the pixels' checksum",
                   compares_pixels ? fingerprint(inputs.pixels, options.execution.stream) : ""}});
}

/// The image of one rank's pulses, as `dtype` on the host.
Array image_of(Share share, const runtime::Errand& host, const Execution& execution, DType dtype) {
  share.options.execution = execution;
  return host.bring(run(share.inputs()), dtype);
}

Array add_up_images(const Ranks& ranks, const Array& own) {
  if (own.size() == 0) return own;
  const DType real = own.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  visit_real(real, [&]<class T>(T) {
    ranks.reduce_each(std::span(static_cast<T*>(own.mutable_data()), 2 * own.size()), std::plus{});
  });
  return own;
}

/// The pulses of `root`, with this rank's pixels.
Share pulses_from(const Ranks& ranks, int root, Share share, const runtime::Errand& host) {
  const std::vector<Array*> places = share.pulse_arrays();
  std::vector<Array> arrays;
  if (root == ranks.rank()) {
    for (const Array* const array : places) arrays.push_back(host.bring(*array, array->dtype()));
  }
  arrays = runtime::broadcast(ranks, root, std::move(arrays));
  for (std::size_t at = 0; at < places.size(); ++at) *places[at] = arrays[at];
  return share;
}

Array form_together(const Ranks& ranks, mpi::Split split, const Inputs& inputs) {
  const BackprojectOptions& options = inputs.options;
  const Image image = check_arguments(inputs);
  require_same(ranks, split, inputs, image);
  const DType common = ranks.common_type(image.dtype, inputs.pulses() == 0 && !options.add_to);
  const std::vector<std::int64_t> starts = ranks.starts_of(inputs.pulses());
  const Execution execution = ranks.on_own_device(kFunction, options.execution, image.home);
  runtime::Errand host(kFunction, options.execution, image.home, Device::cpu());
  const Array result =
      host.add_result(options.add_to ? image.dtype : common, image.shape, options.out);
  Share own(inputs, 0, inputs.pulses());
  own.place = {starts[ranks.rank()], starts.back()};

  if (split == mpi::Split::kPulses) {
    const Array part = image_of(own, host, runtime::within(execution, 0, 1), common);
    host.worker().copy(add_up_images(ranks, part), result);
    return host.finish()[0];
  }
  if (result.size() > 0) host.worker().zero(result);
  const auto share_before = [&](int root) {
    return static_cast<double>(starts[root]) / static_cast<double>(starts.back());
  };
  for (int next = 0; next < ranks.size();) {
    std::vector<std::pair<int, Share>> received;
    for (std::int64_t bytes = 0; next < ranks.size() && bytes < kBytesBetweenWaits; ++next) {
      if (starts[next] == starts[next + 1]) continue;
      Share& share = received.emplace_back(next, pulses_from(ranks, next, own, host)).second;
      share.place.first = starts[next];
      bytes += share.phase_history.size() * size_of(share.phase_history.dtype());
    }
    for (const auto& [root, share] : received) {
      const Execution part = runtime::within(execution, share_before(root), share_before(root + 1));
      add_image(result, image_of(share, host, part, result.dtype()));
    }
  }
  if (starts.back() == 0) host.report(1);
  return host.finish()[0];
}

}  // namespace
}  // namespace sar

Array mpi::backproject(const Communicator& communicator, Split split, const Array& phase_history,
                       const Array& frequencies, const Array& positions,
                       const Array& reference_ranges, const Pixels& pixels,
                       const BackprojectOptions& options) {
  const runtime::Ranks& ranks = runtime::Ranks::of(communicator);
  Array image;
  cpu::with_default_arithmetic([&] {
    image = ranks.together([&] {
      return sar::form_together(
          ranks, split, {phase_history, frequencies, positions, reference_ranges, pixels, options});
    });
    // Only now is it known that no rank has failed.
    ranks.together([&] {
      if (options.add_to) image = sar::add_image(*options.add_to, image, options.execution.stream);
    });
  });
  return image;
}

}  // namespace numkiln
