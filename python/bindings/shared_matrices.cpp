// Tile matrices across ranks.

#include <nanobind/stl/pair.h>

#include "bindings/call.hpp"
#include "bindings/options.hpp"
#include "bindings/reports.hpp"
#include "bindings/triplets.hpp"
#include "numkiln/cluster.hpp"

namespace numkiln::python {
namespace {

using Shared = mpi::TileMatrix;

Shared share_entries(const mpi::Communicator& ranks, nb::handle entries, nb::handle tolerance,
                     nb::handle device, nb::handle progress) {
  const char* const name = "TileMatrix";
  const Call call(name, {}, {device, progress});
  const Triplets triplets = to_triplets(name, entries);
  const TileMatrixOptions options{to_real(name, "tolerance", tolerance), call.execution()};
  return without_gil([&] { return Shared(ranks, triplets, options); });
}

nb::tuple multiply(const Shared& a, const Shared& b, nb::handle tolerance, nb::handle threshold,
                   nb::handle keep, bool dry_run, nb::handle device, nb::handle progress) {
  const char* const name = "spamm";
  const Call call(name, {}, {device, progress});
  const SpammOptions options{.tolerance = to_optional_real(name, "tolerance", tolerance),
                             .threshold = to_optional_real(name, "threshold", threshold),
                             .keep = to_optional_real(name, "keep", keep),
                             .dry_run = dry_run,
                             .execution = call.execution()};
  const auto [c, report] = without_gil([&] { return mpi::spamm(a, b, options); });
  return with_report(c ? nb::cast(*c) : nb::none(), report);
}

nb::tuple inverse_sqrt_of(const Shared& s, nb::handle tolerance, nb::handle device,
                          nb::handle progress) {
  const char* const name = "inverse_sqrt";
  const Call call(name, {}, {device, progress});
  const InverseSqrtOptions options{to_real(name, "tolerance", tolerance), call.execution()};
  const auto [z, report] = without_gil([&] { return mpi::inverse_sqrt(s, options); });
  return with_report(nb::cast(z), report);
}

nb::tuple density_of(const Shared& h, const Shared* s, const Shared* z, nb::handle occupied,
                     nb::handle tolerance, nb::handle device, nb::handle progress) {
  const char* const name = "density_matrix";
  const Call call(name, {}, {device, progress});
  const mpi::DensityOptions options{
      to_count(name, "occupied", occupied), to_real(name, "tolerance", tolerance),
      z != nullptr ? std::optional(*z) : std::nullopt, call.execution()};
  const auto [p, report] = without_gil([&] {
    return s != nullptr ? mpi::density_matrix(h, *s, options) : mpi::density_matrix(h, options);
  });
  return with_report(nb::cast(p), report);
}

}  // namespace

void bind_shared_matrices(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::call_guard<WithoutGil> unlocked;
  module.def("share_entries", share_entries, nb::arg(), any, any, any, any);
  nb::class_<Shared>(module, "SharedMatrix")
      .def("own", [](const Shared& matrix) { return matrix.own(); })
      .def("rows", &Shared::rows)
      .def("norm", &Shared::norm, unlocked)
      .def("trace", &Shared::trace, unlocked)
      .def("transposed", &Shared::transposed, unlocked)
      .def(
          "plus", [](const Shared& a, const Shared& b) { return a + b; }, unlocked)
      .def(
          "minus", [](const Shared& a, const Shared& b) { return a - b; }, unlocked)
      .def(
          "times", [](const Shared& a, double factor) { return factor * a; }, unlocked)
      .def("spamm", multiply, nb::arg(), any, any, any, nb::arg(), any, any)
      .def("inverse_sqrt", inverse_sqrt_of, any, any, any)
      .def("density_matrix", density_of, any, any, any, any, any, any);
}

}  // namespace numkiln::python
