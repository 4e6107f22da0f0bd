#pragma once

// A matrix, and then the fields of its report.

#include "bindings/bindings.hpp"
#include "numkiln/density.hpp"
#include "numkiln/spamm.hpp"

namespace numkiln::python {

inline nb::tuple with_report(nb::handle matrix, const SpammReport& report) {
  return nb::make_tuple(matrix, report.error_bound, report.threshold, report.kept, report.products);
}

inline nb::tuple with_report(nb::handle matrix, const InverseSqrtReport& report) {
  return nb::make_tuple(matrix, report.iterations, report.residual, report.error_estimate);
}

inline nb::tuple with_report(nb::handle matrix, const DensityReport& report) {
  return nb::make_tuple(matrix, report.iterations, report.trace, report.idempotency_error,
                        report.band_energy, report.error_estimate);
}

}  // namespace numkiln::python
