#include "sar/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "runtime/errand.hpp"
#include "runtime/placement.hpp"
#include "runtime/results.hpp"

namespace numkiln::sar {
namespace {

constexpr double kLeastDecibels = 20;
constexpr double kMostDecibels = 100;

struct Named {
  std::string_view name;
  const Array* array;
};

/// The phase history comes first.
std::vector<Named> arrays_of(const Inputs& inputs) {
  std::vector<Named> arrays{{"phase_history", &inputs.phase_history},
                            {"frequencies", &inputs.frequencies},
                            {"positions", &inputs.positions},
                            {"reference_ranges", &inputs.reference_ranges},
                            {"window", inputs.weights()},
                            {"pixels", std::get_if<Array>(&inputs.pixels)}};
  if (inputs.options.receivers) arrays.push_back({"receivers", &*inputs.options.receivers});
  if (const auto* const grid = std::get_if<Grid>(&inputs.pixels)) {
    arrays.insert(arrays.end(), {{"the grid's x", &grid->x},
                                 {"the grid's y", &grid->y},
                                 {"the grid's z", std::get_if<Array>(&grid->z)}});
  }
  std::erase_if(arrays, [](const Named& named) { return named.array == nullptr; });
  return arrays;
}

void check_pulses(const Inputs& inputs) {
  const Shape& history = inputs.phase_history.shape();
  if (history.size() != 2)
    refuse("phase_history must have shape (pulses, samples), but has ", history);
  const auto require = [&](std::string_view name, const Array& array, const Shape& shape) {
    if (array.shape() == shape) return;
    refuse(name, " must have shape ", shape, " to go with the ", history[0],
           " pulses of phase_history, but has ", array.shape());
  };
  require("positions", inputs.positions, {history[0], 3});
  require("reference_ranges", inputs.reference_ranges, {history[0]});
  if (inputs.options.receivers) require("receivers", *inputs.options.receivers, {history[0], 3});
  if (const Shape& shape = inputs.frequencies.shape();
      shape != history && shape != Shape{history[1]}) {
    refuse("frequencies must have shape ", Shape{history[1]}, " or ", history,
           " to go with phase_history, but has ", shape);
  }
  if (const Array* const weights = inputs.weights();
      weights != nullptr && broadcast(weights->shape(), history) != history) {
    refuse("window must broadcast to the shape ", history, " of phase_history, but has ",
           weights->shape());
  }
}

Shape shape_of(const Grid& grid) {
  if (grid.x.rank() != 1 || grid.y.rank() != 1) {
    refuse("the grid's x and y must each have one axis, but have shapes ", grid.x.shape(), " and ",
           grid.y.shape());
  }
  const Shape shape{grid.y.size(), grid.x.size()};
  if (const auto* const z = std::get_if<Array>(&grid.z);
      z != nullptr && broadcast(z->shape(), shape) != shape)
    refuse("the grid's z must broadcast to the image's shape ", shape, ", but has ", z->shape());
  const auto is_finite = [](const std::array<double, 3>& point) {
    return std::ranges::all_of(point, [](double value) { return std::isfinite(value); });
  };
  if (!is_finite(grid.origin)) refuse("the grid's origin must be finite");
  if (!std::ranges::all_of(grid.axes, is_finite)) refuse("the grid's axes must be finite");
  return shape;
}

Shape shape_of(const Array& points) {
  if (points.rank() == 0 || points.shape()[points.rank() - 1] != 3)
    refuse("pixels must be a Grid or have shape (..., 3), but has ", points.shape());
  return leading(points.shape(), points.rank() - 1);
}

void check_options(const BackprojectOptions& options) {
  if (std::isnan(options.accuracy_db) || options.accuracy_db < kLeastDecibels ||
      options.accuracy_db > kMostDecibels) {
    refuse("accuracy_db must be from ", kLeastDecibels, " to ", kMostDecibels, ", but is ",
           options.accuracy_db);
  }
  if (!options.add_to) return;
  if (options.out) refuse("add_to is itself the result, so out must be left out");
  if (!is_complex(options.add_to->dtype()))
    throw DTypeError(
        concat(kFunction, ": add_to must be complex, but holds ", options.add_to->dtype()));
  if (options.window && std::holds_alternative<Window>(*options.window)) {
    refuse(
        "a named window would taper only the pulses of this call; with add_to, pass their "
        "weights as the window");
  }
}

Device home_of(const std::vector<Named>& arrays) {
  const auto is_away = [](const Named& named) { return named.array->device() != Device::cpu(); };
  const auto first = std::ranges::find_if(arrays, is_away);
  if (first == arrays.end()) return Device::cpu();
  for (const Named& other : arrays) {
    if (is_away(other))
      runtime::require_one_device(kFunction, first->name, *first->array, other.name, *other.array);
  }
  return first->array->device();
}

}  // namespace

Image check_arguments(const Inputs& inputs) {
  const BackprojectOptions& options = inputs.options;
  check_pulses(inputs);
  check_options(options);
  std::vector<Named> arrays = arrays_of(inputs);
  for (const auto& [name, array] : std::span(arrays).subspan(1)) {
    if (is_complex(array->dtype()))
      throw DTypeError(concat(kFunction, ": ", name, " must be real, but holds ", array->dtype()));
  }
  if (options.out) {
    for (const auto& [name, array] : arrays)
      runtime::require_apart(kFunction, *options.out, name, *array);
    arrays.push_back({"out", &*options.out});
  }
  if (options.add_to) arrays.push_back({"add_to", &*options.add_to});
  const Image image{options.add_to
                        ? options.add_to->dtype()
                        : promote(as_inexact(inputs.phase_history.dtype()), DType::kComplex64),
                    std::visit([](const auto& pixels) { return shape_of(pixels); }, inputs.pixels),
                    home_of(arrays)};
  if (options.add_to)
    runtime::check_destination(kFunction, "add_to", *options.add_to, image.dtype, image.shape,
                               image.home);
  return image;
}

Array on_host(const Array& array, void* stream) {
  const Execution execution{.stream = stream};
  return runtime::Errand(kFunction, execution, Device::cpu(), Device::cpu())
      .bring(array, DType::kFloat64);
}

Array finite_on_host(std::string_view name, const Array& array, std::string_view item, void* stream,
                     std::int64_t first) {
  Array host = on_host(array, stream);
  const std::span values(host.data<double>(), host.size());
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return host;
  refuse(name, " must be finite, but has ", *bad, " for ", item, " ",
         first + (bad - values.begin()) / (host.size() / host.shape()[0]));
}

}  // namespace numkiln::sar
