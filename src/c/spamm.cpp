#include "numkiln/spamm.hpp"

#include "c/call.hpp"
#include "c/dtypes.hpp"
#include "numkiln/decay.hpp"
#include "numkiln/density.hpp"

namespace numkiln::c {
namespace {

/// Calls `visitor` with the Array or the TileMatrix that `handle` holds.
template <class Visitor>
void visit_matrix(Call& call, std::string_view name, const numkiln_array* handle,
                  const Visitor& visitor) {
  const AnyArray& held = call.any_array(name, handle);
  if (std::holds_alternative<Triplets>(held)) {
    call.fail(name, " must be dense or tiles, but is triplets; convert it with tile_matrix");
  }
  if (std::holds_alternative<Array>(held)) return visitor(call.dense(name, handle));
  visitor(call.tiles(name, handle));
}

/// It must have the form of the Hamiltonian.
template <class Form>
const Form& overlap_of(Call& call, const numkiln_array* s) {
  if constexpr (std::is_same_v<Form, Array>) {
    return call.dense("s", s);
  } else {
    return call.tiles("s", s);
  }
}

SpammOptions spamm_options(Options& given) {
  return {.tolerance = given.real("tolerance"),
          .threshold = given.real("threshold"),
          .keep = given.real("keep"),
          .dry_run = given.flag("dry_run"),
          .out = given.out(),
          .execution = given.execution()};
}

DensityOptions density_options(Options& given) {
  DensityOptions options{.execution = given.execution()};
  if (const AnyArray* const z = given.any_array("inverse_sqrt")) {
    const TileMatrixOptions on_stream{.execution = {.stream = options.execution.stream}};
    options.inverse_sqrt =
        std::visit([&](const auto& held) { return TileMatrix(held, on_stream); }, *z);
  }
  return options;
}

numkiln_dict dict_of(const SpammReport& report) {
  return {{{"error_bound", report.error_bound},
           {"threshold", report.threshold},
           {"kept", report.kept},
           {"products", report.products}}};
}

numkiln_dict dict_of(const InverseSqrtReport& report) {
  return {{{"iterations", report.iterations},
           {"residual", report.residual},
           {"error_estimate", report.error_estimate}}};
}

numkiln_dict dict_of(const DensityReport& report) {
  return {{{"iterations", report.iterations},
           {"trace", report.trace},
           {"idempotency_error", report.idempotency_error},
           {"band_energy", report.band_energy},
           {"error_estimate", report.error_estimate}}};
}

numkiln_status generate(std::string_view function,
                        Array (*generator)(const Shape&, const DecayOptions&), const int64_t* shape,
                        double v, const numkiln_dict* options, numkiln_array** matrix) {
  const auto reader = [&](Options& given) {
    DecayOptions read{.v = v};
    read.c = given.real("c").value_or(read.c);
    if (const auto code = given.integer("dtype")) read.dtype = decode_dtype(function, *code);
    return read;
  };
  return guarded(function, options, {{"matrix", matrix}}, [&](Call& call) {
    call.give(generator(call.shape("shape", 2, shape), call.options(reader)));
  });
}

SpatialOrderOptions order_options(Options& given) {
  return {.sizes = given.array("sizes"), .out = given.out(), .execution = given.execution()};
}

}  // namespace
}  // namespace numkiln::c

using namespace numkiln;
using namespace numkiln::c;

extern "C" {

numkiln_status numkiln_spamm(const numkiln_array* a, const numkiln_array* b,
                             const numkiln_dict* options, numkiln_array** c,
                             numkiln_dict** report) {
  const auto* const dry_run = std::get_if<std::int64_t>(value_in(options, "dry_run"));
  const Result product{"c", c, dry_run != nullptr && *dry_run != 0};
  return guarded("spamm", options, {product, report_at(report)}, [&](Call& call) {
    const SpammOptions read = call.options(spamm_options);
    visit_matrix(call, "a", a, [&](const auto& left) {
      visit_matrix(call, "b", b, [&](const auto& right) {
        const auto result = spamm(left, right, read);
        call.give(result.c, dict_of(result.report));
      });
    });
  });
}

numkiln_status numkiln_inverse_sqrt(const numkiln_array* s, double tolerance,
                                    const numkiln_dict* options, numkiln_array** z,
                                    numkiln_dict** report) {
  return guarded("inverse_sqrt", options, {{"z", z}, report_at(report)}, [&](Call& call) {
    const InverseSqrtOptions read{tolerance, call.options(&Options::execution)};
    visit_matrix(call, "s", s, [&]<class Form>(const Form& overlap) {
      if (std::is_same_v<Form, TileMatrix>) call.refuse_out_for_tiles();
      const auto result = inverse_sqrt(overlap, read);
      call.give(result.z, dict_of(result.report));
    });
  });
}

numkiln_status numkiln_density_matrix(const numkiln_array* h, const numkiln_array* s,
                                      int64_t occupied, double tolerance,
                                      const numkiln_dict* options, numkiln_array** p,
                                      numkiln_dict** report) {
  return guarded("density_matrix", options, {{"p", p}, report_at(report)}, [&](Call& call) {
    DensityOptions read = call.options(density_options);
    read.occupied = occupied;
    read.tolerance = tolerance;
    visit_matrix(call, "h", h, [&]<class Form>(const Form& hamiltonian) {
      if (std::is_same_v<Form, TileMatrix>) call.refuse_out_for_tiles();
      const auto result = s == nullptr
                              ? density_matrix(hamiltonian, read)
                              : density_matrix(hamiltonian, overlap_of<Form>(call, s), read);
      call.give(result.p, dict_of(result.report));
    });
  });
}

numkiln_status numkiln_exponential_decay(const int64_t* shape, double v,
                                         const numkiln_dict* options, numkiln_array** matrix) {
  return generate("exponential_decay", exponential_decay, shape, v, options, matrix);
}

numkiln_status numkiln_algebraic_decay(const int64_t* shape, double v, const numkiln_dict* options,
                                       numkiln_array** matrix) {
  return generate("algebraic_decay", algebraic_decay, shape, v, options, matrix);
}

numkiln_status numkiln_truncate(const numkiln_array* a, double threshold,
                                const numkiln_dict* options, numkiln_array** result) {
  const auto reader = [&](Options& given) {
    return TruncateOptions{
        .threshold = threshold, .out = given.out(), .execution = given.execution()};
  };
  return guarded("truncate", options, {{"result", result}}, [&](Call& call) {
    call.give(truncate(call.dense("a", a), call.options(reader)));
  });
}

numkiln_status numkiln_spatial_order(const numkiln_array* coordinates, const numkiln_dict* options,
                                     numkiln_array** order) {
  return guarded("spatial_order", options, {{"order", order}}, [&](Call& call) {
    call.give(spatial_order(call.dense("coordinates", coordinates), call.options(order_options)));
  });
}

}  // extern "C"
