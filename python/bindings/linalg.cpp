// Each function is bound once; `checks` chooses between it and its `_ex` twin.

#include "numkiln/linalg.hpp"

#include <nanobind/stl/string.h>

#include <tuple>

#include "bindings/call.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {
namespace {

Transpose to_transpose(nb::handle trans) {
  const auto letter = nb::cast<std::string>(nb::str(trans));
  if (letter == "N") return Transpose::kNone;
  if (letter == "T") return Transpose::kTranspose;
  if (letter == "C") return Transpose::kConjugateTranspose;
  throw ArgumentError(concat("lu_solve: trans must be 'N', 'T' or 'C', but is '", letter, "'"));
}

std::tuple<Array, Array> as_tuple(const Solution& solution) { return {solution.x, solution.info}; }

nb::object solve(bool checks, nb::handle a, nb::handle b, bool vector, nb::handle device,
                 nb::handle progress, nb::handle out) {
  Call call("solve", {{"a", a}, {"b", b}}, {device, progress, out});
  const SolveOptions options{.vector = vector, .out = call.out(), .execution = call.execution()};
  if (checks) return call.run([&] { return numkiln::solve(call[0], call[1], options); });
  return call.run([&] { return as_tuple(solve_ex(call[0], call[1], options)); });
}

nb::object lu_factor(bool checks, nb::handle a, nb::handle device, nb::handle progress) {
  Call call("lu_factor", {{"a", a}}, {device, progress});
  const LuFactorOptions options{.execution = call.execution()};
  if (checks) {
    return call.run([&] {
      const LuFactors factors = numkiln::lu_factor(call[0], options);
      return std::tuple(factors.lu, factors.pivots);
    });
  }
  return call.run([&] {
    const LuFactorsWithInfo factors = lu_factor_ex(call[0], options);
    return std::tuple(factors.lu, factors.pivots, factors.info);
  });
}

nb::object lu_solve(bool checks, nb::handle lu, nb::handle pivots, nb::handle b, nb::handle trans,
                    bool vector, nb::handle device, nb::handle progress, nb::handle out) {
  Call call("lu_solve", {{"lu", lu}, {"pivots", pivots}, {"b", b}}, {device, progress, out});
  const LuSolveOptions options{.trans = to_transpose(trans),
                               .vector = vector,
                               .out = call.out(),
                               .execution = call.execution()};
  if (checks)
    return call.run([&] { return numkiln::lu_solve(call[0], call[1], call[2], options); });
  return call.run([&] { return as_tuple(lu_solve_ex(call[0], call[1], call[2], options)); });
}

}  // namespace

void bind_linalg(nb::module_& module) {
  // None must get through, to be taken as a default or refused with a clear message.
  const auto any = nb::arg().none();
  module.def("solve", solve, nb::arg(), any, any, nb::arg(), any, any, any);
  module.def("lu_factor", lu_factor, nb::arg(), any, any, any);
  module.def("lu_solve", lu_solve, nb::arg(), any, any, any, any, nb::arg(), any, any, any);
}

}  // namespace numkiln::python
