#include <nanobind/stl/string_view.h>

#include "bindings/call.hpp"
#include "bindings/numpy_arrays.hpp"
#include "bindings/options.hpp"
#include "bindings/reports.hpp"
#include "bindings/triplets.hpp"
#include "spamm/front.hpp"

namespace numkiln::python {
namespace {

using tiled::AnyMatrix;

/// A call whose matrices are arrays or tile matrices. Those after the first `required` may be None.
class MatrixCall {
 public:
  MatrixCall(const char* function, const std::vector<Call::Argument>& matrices,
             std::size_t required, const Call::Keywords& keywords)
      : call_(function, arrays_among(matrices, required), keywords) {
    for (std::size_t at = 0, array = 0; at < matrices.size(); ++at) {
      const nb::handle value = matrices[at].value;
      if (is_array(value, at < required)) {
        matrices_.emplace_back(call_[array++]);
      } else {
        matrices_.emplace_back(value.is_none() ? std::nullopt
                                               : std::optional(nb::cast<TileMatrix>(value)));
      }
    }
  }

  Call* operator->() { return &call_; }
  [[nodiscard]] const std::optional<AnyMatrix>& optional(std::size_t at) const {
    return matrices_[at];
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a required matrix is there
  const AnyMatrix& operator[](std::size_t at) const { return *matrices_[at]; }

  [[nodiscard]] nb::object wrap(const AnyMatrix& result) const {
    const auto* const dense = std::get_if<Array>(&result);
    return dense != nullptr ? call_.wrap(*dense) : nb::cast(std::get<TileMatrix>(result));
  }

 private:
  static bool is_array(nb::handle value, bool is_required) {
    return !nb::isinstance<TileMatrix>(value) && (is_required || !value.is_none());
  }

  static std::vector<Call::Argument> arrays_among(const std::vector<Call::Argument>& matrices,
                                                  std::size_t required) {
    std::vector<Call::Argument> arrays;
    for (std::size_t at = 0; at < matrices.size(); ++at) {
      if (is_array(matrices[at].value, at < required)) arrays.push_back(matrices[at]);
    }
    return arrays;
  }

  Call call_;
  std::vector<std::optional<AnyMatrix>> matrices_;
};

nb::tuple multiply(nb::handle a, nb::handle b, nb::handle tolerance, nb::handle threshold,
                   nb::handle keep, bool dry_run, nb::handle out, nb::handle device,
                   nb::handle progress) {
  const char* const name = "spamm";
  MatrixCall call(name, {{"a", a}, {"b", b}}, 2, {device, progress, out});
  const SpammOptions options{to_optional_real(name, "tolerance", tolerance),
                             to_optional_real(name, "threshold", threshold),
                             to_optional_real(name, "keep", keep),
                             dry_run,
                             call->out(),
                             call->execution()};
  const auto [c, report] = without_gil([&] { return tiled::multiply(call[0], call[1], options); });
  return with_report(c ? call.wrap(*c) : nb::none(), report);
}

nb::tuple inverse_sqrt_of(nb::handle s, nb::handle tolerance, nb::handle device,
                          nb::handle progress) {
  const char* const name = "inverse_sqrt";
  MatrixCall call(name, {{"s", s}}, 1, {device, progress});
  const InverseSqrtOptions options{to_real(name, "tolerance", tolerance), call->execution()};
  const auto [z, report] = without_gil([&] { return tiled::inverse_sqrt_of(call[0], options); });
  return with_report(call.wrap(z), report);
}

nb::tuple density_of(nb::handle h, nb::handle s, nb::handle z, nb::handle occupied,
                     nb::handle tolerance, nb::handle device, nb::handle progress) {
  const char* const name = "density_matrix";
  MatrixCall call(name, {{"h", h}, {"s", s}, {"inverse_sqrt", z}}, 1, {device, progress});
  const DensityOptions options{.occupied = to_count(name, "occupied", occupied),
                               .tolerance = to_real(name, "tolerance", tolerance),
                               .execution = call->execution()};
  const auto [p, report] = without_gil(
      [&] { return tiled::density_of(call[0], call.optional(1), call.optional(2), options); });
  return with_report(call.wrap(p), report);
}

constexpr const char* kTileMatrix = "TileMatrix";

/// Also returns the call's stand-in, if the matrix is an array.
nb::tuple tiles_of(nb::handle matrix, nb::handle tolerance, nb::handle device,
                   nb::handle progress) {
  MatrixCall call(kTileMatrix, {{"the matrix", matrix}}, 1, {device, progress});
  const TileMatrixOptions options{to_real(kTileMatrix, "tolerance", tolerance), call->execution()};
  const TileMatrix tiles = without_gil([&] {
    return std::visit([&](const auto& form) { return TileMatrix(form, options); }, call[0]);
  });
  return nb::make_tuple(tiles, nb::isinstance<TileMatrix>(matrix) ? nb::none() : call->stand_in());
}

TileMatrix tiles_of_entries(nb::handle entries, nb::handle tolerance, nb::handle device,
                            nb::handle progress) {
  const Call call(kTileMatrix, {}, {device, progress});
  const Triplets triplets = to_triplets(kTileMatrix, entries);
  const TileMatrixOptions options{to_real(kTileMatrix, "tolerance", tolerance), call.execution()};
  return without_gil([&] { return TileMatrix(triplets, options); });
}

/// The result is of the kind and on the device of `like`, which may be `out`.
nb::object to_dense(const TileMatrix& matrix, nb::handle like, nb::handle out) {
  Call call("to_dense", {{"out", like}}, {.out = out});
  ToDenseOptions options{call.out(), call.execution()};
  options.execution.device = call[0].device();
  return call.run([&] { return matrix.to_dense(options); });
}

}  // namespace

void bind_spamm(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::call_guard<WithoutGil> unlocked;
  module.def("spamm", multiply, any, any, any, any, any, nb::arg(), any, any, any);
  module.def("inverse_sqrt", inverse_sqrt_of, any, any, any, any);
  module.def("density_matrix", density_of, any, any, any, any, any, any, any);
  module.def("tiles_of", tiles_of, any, any, any, any);
  module.def("tiles_of_entries", tiles_of_entries, any, any, any, any);
  nb::class_<TileMatrix>(module, kTileMatrix)
      .def("shape", [](const TileMatrix& matrix) { return to_tuple(matrix.shape()); })
      .def("dtype", [](const TileMatrix& matrix) { return name_of(matrix.dtype()); })
      .def("device", &TileMatrix::device)
      .def("tile_count", &TileMatrix::tile_count)
      .def("norm", &TileMatrix::norm)
      .def("trace", &TileMatrix::trace, unlocked)
      .def("transposed", &TileMatrix::transposed, unlocked)
      .def(
          "plus", [](const TileMatrix& a, const TileMatrix& b) { return a + b; }, unlocked)
      .def(
          "minus", [](const TileMatrix& a, const TileMatrix& b) { return a - b; }, unlocked)
      .def(
          "times", [](const TileMatrix& a, double factor) { return factor * a; }, unlocked)
      .def("norms",
           [](const TileMatrix& matrix) {
             return to_numpy(without_gil([&] { return matrix.norms(); }));
           })
      .def("to_triplets",
           [](const TileMatrix& matrix) {
             return from_triplets(without_gil([&] { return matrix.to_triplets(); }));
           })
      .def("to_dense", to_dense, any, any);
}

}  // namespace numkiln::python
