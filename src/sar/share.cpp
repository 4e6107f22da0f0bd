#include "sar/share.hpp"

#include "core/views.hpp"

namespace numkiln::sar {

Share::Share(const Inputs& whole, std::int64_t begin, std::int64_t end)
    : phase_history(whole.phase_history),
      frequencies(whole.frequencies),
      positions(whole.positions),
      reference_ranges(whole.reference_ranges),
      pixels(whole.pixels),
      options{.receivers = whole.options.receivers,
              .window = whole.options.window,
              .accuracy_db = whole.options.accuracy_db},
      place{whole.place().first + begin, whole.place().total} {
  for (Array* const array : pulse_arrays()) {
    // Frequencies and weights may be the same for all.
    const bool has_pulse_axis = array->rank() == 2 || array == &reference_ranges;
    if (has_pulse_axis && array->shape()[0] == whole.pulses())
      *array = slice(*array, 0, begin, end);
  }
}

std::vector<Array*> Share::pulse_arrays() {
  std::vector<Array*> arrays{&phase_history, &frequencies, &positions, &reference_ranges};
  if (options.receivers) arrays.push_back(&*options.receivers);
  if (auto* const weights = options.window ? std::get_if<Array>(&*options.window) : nullptr)
    arrays.push_back(weights);
  return arrays;
}

Pixels band_of(const Pixels& pixels, int axis, std::int64_t begin, std::int64_t end) {
  if (const auto* const points = std::get_if<Array>(&pixels))
    return slice(*points, axis, begin, end);
  Grid grid = std::get<Grid>(pixels);
  if (auto* const heights = std::get_if<Array>(&grid.z); heights != nullptr && heights->size() != 1)
    *heights = slice(broadcast_to(*heights, {grid.y.size(), grid.x.size()}), axis, begin, end);
  Array& coordinates = axis == 0 ? grid.y : grid.x;
  coordinates = slice(coordinates, 0, begin, end);
  return grid;
}

}  // namespace numkiln::sar
