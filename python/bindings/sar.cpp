#include "numkiln/sar.hpp"

#include <nanobind/stl/array.h>

#include "bindings/call.hpp"
#include "bindings/options.hpp"
#include "core/names.hpp"
#include "numkiln/cluster.hpp"
#include "sar/windows.hpp"

namespace numkiln::python {
namespace {

constexpr const char* kFunction = "backproject";

/// The arrays of a call, and where each is to go once it has been imported.
class Destinations {
 public:
  /// `to` must outlive the call.
  void add(const char* name, nb::handle value, Array& to, Access access = Access::kRead) {
    arguments_.emplace_back(name, value, access);
    places_.push_back(&to);
  }

  std::vector<Call::Argument> take_arguments() { return std::move(arguments_); }

  void fill(const Call& call) const {
    for (std::size_t at = 0; at < places_.size(); ++at) *places_[at] = call[at];
  }

 private:
  std::vector<Call::Argument> arguments_;
  std::vector<Array*> places_;
};

void add_grid(nb::handle given, Grid& grid, Destinations& arrays) {
  arrays.add("the grid's x", given.attr("x"), grid.x);
  arrays.add("the grid's y", given.attr("y"), grid.y);
  if (const nb::object z = given.attr("z"); nb::isinstance<nb::float_>(z)) {
    grid.z = nb::cast<double>(z);
  } else {
    arrays.add("the grid's z", z, grid.z.emplace<Array>());
  }
  grid.origin = nb::cast<decltype(grid.origin)>(given.attr("origin"));
  const nb::object axes = given.attr("axes");
  for (std::size_t row = 0; row < grid.axes.size(); ++row)
    grid.axes[row] = nb::cast<decltype(grid.origin)>(axes[row]);
}

/// `collection` holds the first four arguments.
nb::object form_image(const nb::tuple& collection, nb::handle given_pixels, bool is_grid,
                      nb::handle receivers, nb::handle window, nb::handle add_to,
                      nb::handle accuracy_db, nb::handle device, nb::handle progress,
                      nb::handle out, const mpi::Communicator* ranks, nb::handle split) {
  constexpr std::array kNames{"phase_history", "frequencies", "positions", "reference_ranges"};
  std::array<Array, kNames.size()> inputs;
  Pixels pixels;
  BackprojectOptions options{.accuracy_db = to_real(kFunction, "accuracy_db", accuracy_db)};
  Destinations arrays;
  for (std::size_t at = 0; at < inputs.size(); ++at)
    arrays.add(kNames[at], collection[at], inputs[at]);
  if (is_grid) {
    add_grid(given_pixels, pixels.emplace<Grid>(), arrays);
  } else {
    arrays.add("pixels", given_pixels, pixels.emplace<Array>());
  }
  if (!receivers.is_none()) arrays.add("receivers", receivers, options.receivers.emplace());
  if (nb::isinstance<nb::str>(window)) {
    options.window = sar::parse_window(to_name(kFunction, "window", window));
  } else if (!window.is_none()) {
    arrays.add("window", window, std::get<Array>(options.window.emplace(Array())));
  }
  if (!add_to.is_none()) arrays.add("add_to", add_to, options.add_to.emplace(), Access::kWrite);

  Call call(kFunction, arrays.take_arguments(), {device, progress, out});
  arrays.fill(call);
  options.out = call.out();
  options.execution = call.execution();
  const auto shared = parse_name<mpi::Split>(kFunction, "split", to_name(kFunction, "split", split),
                                             std::array<std::string_view, 2>{"pulses", "pixels"});
  const Array image = without_gil([&] {
    const auto& [history, frequencies, positions, ranges] = inputs;
    return ranks != nullptr ? mpi::backproject(*ranks, shared, history, frequencies, positions,
                                               ranges, pixels, options)
                            : backproject(history, frequencies, positions, ranges, pixels, options);
  });
  return add_to.is_none() ? call.wrap(image) : nb::borrow(add_to);
}

}  // namespace

void bind_sar(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("backproject", form_image, nb::arg(), any, nb::arg(), any, any, any, any, any, any,
             any, any, any);
}

}  // namespace numkiln::python
