#include "numkiln/decay.hpp"

#include "bindings/call.hpp"
#include "bindings/numpy_arrays.hpp"
#include "bindings/options.hpp"
#include "core/dtypes.hpp"

namespace numkiln::python {
namespace {

/// `bytes` is the size of a real type.
nb::object generate(bool is_exponential, std::int64_t rows, std::int64_t columns, nb::handle c,
                    nb::handle v, std::int64_t bytes) {
  const char* const function = is_exponential ? "exponential_decay" : "algebraic_decay";
  const DecayOptions options{to_real(function, "c", c), to_real(function, "v", v),
                             find_dtype(DTypeKind::kReal, bytes).value_or(DType::kFloat64)};
  Array matrix;
  {
    const WithoutGil unlocked;
    matrix = (is_exponential ? exponential_decay : algebraic_decay)({rows, columns}, options);
  }
  return to_numpy(matrix);
}

nb::object truncate_array(nb::handle a, nb::handle threshold, nb::handle device,
                          nb::handle progress, nb::handle out) {
  const double least = to_real("truncate", "threshold", threshold);
  Call call("truncate", {{"a", a}}, {device, progress, out});
  const TruncateOptions options{least, call.out(), call.execution()};
  return call.run([&] { return truncate(call[0], options); });
}

nb::object order_sites(nb::handle coordinates, nb::handle sizes, nb::handle device,
                       nb::handle progress, nb::handle out) {
  std::vector<Call::Argument> arrays{{"coordinates", coordinates}};
  if (!sizes.is_none()) arrays.emplace_back("sizes", sizes);
  // As in a search, the result is indices, which JAX may narrow.
  Call call("spatial_order", std::move(arrays),
            {.device = device, .progress = progress, .out = out, .is_search = true});
  SpatialOrderOptions options{.out = call.out(), .execution = call.execution()};
  if (!sizes.is_none()) options.sizes = call[1];
  return call.run([&] { return spatial_order(call[0], options); });
}

}  // namespace

void bind_decay(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("generate_decay", generate, nb::arg(), nb::arg(), nb::arg(), any, any, nb::arg());
  module.def("truncate", truncate_array, any, any, any, any, any);
  module.def("spatial_order", order_sites, any, any, any, any, any);
}

}  // namespace numkiln::python
