#include "numkiln/expression.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings/operands.hpp"
#include "core/text.hpp"
#include "expression/evaluate.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {
namespace {

/// Invalid if the mapping lacks the name.
nb::object look_up(nb::handle variables, const std::string& name) {
  if (variables.is_none()) return {};
  const nb::str key(name.data(), name.size());
  if (PyDict_CheckExact(variables.ptr()))
    return nb::borrow(PyDict_GetItem(variables.ptr(), key.ptr()));
  if (!nb::hasattr(variables, "keys")) {
    throw ArgumentError(concat("evaluate: variables must map names to values, but is a ",
                               nb::inst_name(variables).c_str()));
  }
  return nb::cast<bool>(variables.attr("__contains__")(key)) ? nb::object(variables[key])
                                                             : nb::object();
}

[[noreturn]] void refuse(const expression::Formula& formula, const expression::Name& name,
                         nb::handle variables) {
  std::vector<std::string> known;
  if (!variables.is_none()) {
    for (const nb::handle key : variables.attr("keys")()) {
      if (std::string text; nb::try_cast(key, text)) known.push_back(std::move(text));
    }
  }
  formula.refuse(name, {known.begin(), known.end()});
}

nb::object evaluate(nb::handle text, nb::handle variables, nb::handle device, nb::handle progress,
                    nb::handle out) {
  std::string_view characters;
  if (!nb::try_cast(text, characters)) {
    throw ArgumentError(concat("evaluate: the formula must be a str of valid Unicode, but is a ",
                               nb::inst_name(text).c_str()));
  }
  const auto formula = expression::Formula::of(characters);
  Operands given("evaluate", formula->names().size());
  for (const expression::Name& name : formula->names()) {
    if (const nb::object value = look_up(variables, name.text)) {
      given.add(name.text.c_str(), value);
    } else if (const auto constant = expression::find_constant(name.text)) {
      given.add_number(*constant);
    } else {
      refuse(*formula, name, variables);
    }
  }
  Call call("evaluate", given.take_arrays(), {device, progress, out});
  const std::vector<Operand> operands = given.resolve(call);
  const EvaluateOptions options{call.out(), call.execution()};
  return call.run([&] { return formula->evaluate(operands, options); });
}

/// Each of `vectors` is a pair: whether it is Planes, and its coordinates or its array.
nb::object measure(const std::string& function, const nb::tuple& vectors, nb::handle device,
                   nb::handle progress, nb::handle out) {
  Operands given(function.c_str(), vectors.size());
  std::vector<std::optional<std::size_t>> plane_counts;
  for (const nb::handle vector : vectors) {
    const char* const first_name = vectors.size() == 1 ? "v" : "a";
    const char* const name = plane_counts.empty() ? first_name : "b";
    const nb::object value = vector[1];
    if (!nb::cast<bool>(vector[0])) {
      plane_counts.emplace_back();
      given.add_array(name, value);
      continue;
    }
    plane_counts.emplace_back(nb::len(value));
    for (const nb::handle coordinate : value) given.add(name, coordinate);
  }
  Call call(function.c_str(), given.take_arrays(), {device, progress, out});
  const std::vector<Operand> operands = given.resolve(call);
  std::vector<Points> points;
  auto next = operands.begin();
  for (const auto& count : plane_counts) {
    const auto end = next + static_cast<std::ptrdiff_t>(count.value_or(1));
    points.push_back(count ? Points(Planes(std::vector(next, end))) : Points(*next->array()));
    next = end;
  }
  const GeometryOptions options{call.out(), call.execution()};
  return call.run([&] {
    if (function == "norm") return norm(points[0], options);
    return (function == "distance" ? distance : cos_angle)(points[0], points[1], options);
  });
}

nb::object interp(nb::handle values, nb::handle positions, nb::handle outside, nb::handle device,
                  nb::handle progress, nb::handle out) {
  const auto number = to_number("interp", "outside", outside);
  if (!number)
    throw ArgumentError(
        concat("interp: outside must be a number, but is a ", nb::inst_name(outside).c_str()));
  Call call("interp", {{"values", values}, {"positions", positions}}, {device, progress, out});
  const InterpOptions options{*number, call.out(), call.execution()};
  return call.run([&] { return numkiln::interp(call[0], call[1], options); });
}

}  // namespace

void bind_expression(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("evaluate", evaluate, any, any, any, any, any);
  module.def("measure", measure, nb::arg(), nb::arg(), any, any, any);
  module.def("interp", interp, any, any, any, any, any, any);
}

}  // namespace numkiln::python
