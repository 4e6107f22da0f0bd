#include "numkiln/density.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "runtime/placement.hpp"
#include "spamm/arguments.hpp"
#include "spamm/iterations/functions.hpp"
#include "spamm/whole_algebra.hpp"

namespace numkiln {
namespace tiled {
namespace {

struct Input {
  std::string_view name;
  /// Null if it was not given.
  const AnyMatrix* matrix;
};

/// Returns their common type. The first sets the shape.
DType check_inputs(std::string_view function, std::initializer_list<Input> inputs,
                   double tolerance) {
  const Input& first = *inputs.begin();
  DType dtype = values_of(*first.matrix).dtype();
  for (const auto& [name, matrix] : inputs) {
    if (matrix == nullptr) continue;
    const Shape& shape = shape_of(*matrix);
    require_real_matrix(function, name, shape, values_of(*matrix).dtype());
    if (shape[0] != shape[1] || shape[0] == 0) {
      throw ArgumentError(
          concat(function, ": ", name, " must be square and not empty, but has shape ", shape));
    }
    if (shape != shape_of(*first.matrix)) {
      throw ArgumentError(concat(function, ": ", name, " must have the shape of ", first.name, ", ",
                                 shape_of(*first.matrix), ", but has ", shape));
    }
    dtype = promote(dtype, values_of(*matrix).dtype());
  }
  if (dtype == DType::kFloat16) {
    throw DTypeError(concat(function, ": ", first.name,
                            " must hold float32 or float64, since float16 reaches no useful "
                            "tolerance"));
  }
  if (!(tolerance > 0) || std::isinf(tolerance)) {
    throw ArgumentError(concat(
        function, ": tolerance must be given as a finite number above 0, but is ", tolerance));
  }
  return as_inexact(dtype);
}

/// An estimate: those alive at once, which fill in beyond the input.
double bytes_of_iterates(const AnyMatrix& input, DType dtype) {
  constexpr double kIterates = 16;
  constexpr double kFill = 4;
  const auto across = static_cast<double>(tiles_along(shape_of(input)[0]));
  return cost_of(0, kIterates * std::min(kFill * tiles_of(input), across * across), dtype)
      .bytes_per_item;
}

/// A TileMatrix keeps its pattern at any order, since its result should be sparse. Streaming has no
/// say, so that a full card changes no more than the rounding.
bool is_iterated_whole(const AnyMatrix& first, const runtime::Workers& workers,
                       const Ranks& ranks) {
  // Above it, skipping pays in float32. In float64 it does from about 2,000.
  constexpr std::int64_t kLargestWholeOrder = 1280;
  const Device multiplier = workers.crew.size() == 1 ? workers.crew.front() : workers.device;
  return multiplier != Device::cpu() && ranks.is_alone() && is_dense(first) &&
         shape_of(first)[0] <= kLargestWholeOrder;
}

/// The errand and the algebra of one call.
class Workshop {
 public:
  Workshop(std::string_view function, const AnyMatrix& first, DType dtype,
           const Execution& execution, const runtime::Workers& workers, const Ranks& ranks)
      : function_(function),
        dtype_(dtype),
        home_(values_of(first).device()),
        quiet_{.stream = execution.stream},
        errand_(function, execution, home_, workers.device) {
    const std::int64_t order = shape_of(first)[0];
    std::optional<runtime::Crew> crew = workers.hire(function, quiet_);
    algebra_ = is_iterated_whole(first, workers, ranks)
                   ? std::make_unique<WholeAlgebra>(errand_, dtype, order, std::move(crew))
                   : std::make_unique<TileAlgebra>(errand_, dtype, order, ranks, std::move(crew));
  }

  Algebra& algebra() { return *algebra_; }

  Algebra::Element bring(const Input& input) {
    if (input.matrix == nullptr) return nullptr;
    return algebra_->take(bring_packed(function_, input.name, errand_, *input.matrix, dtype_));
  }

  AnyMatrix deliver(const Algebra::Element& result, bool as_dense) {
    errand_.report(1);
    const Matrix& matrix = TileAlgebra::unwrap(result);
    if (as_dense) return deliver_dense(errand_, matrix);
    return deliver_packed(function_, errand_, matrix, home_, quiet_.stream);
  }

 private:
  std::string_view function_;
  DType dtype_;
  Device home_;
  /// For a crew, since progress counts iterations.
  Execution quiet_;
  runtime::Errand errand_;
  std::unique_ptr<TileAlgebra> algebra_;
};

/// Only the iterations show how far they fill in. If that is too far for a GPU, they start again on
/// the host, and stream their products.
template <class Work>
auto in_workshop(std::string_view function, const AnyMatrix& first, DType dtype,
                 const Execution& given, const Ranks& ranks, const Work& work) {
  const Device home = values_of(first).device();
  const runtime::Workers workers = runtime::choose_workers(
      function, given.device, home, [&] { return gpu_iterates_faster(shape_of(first), dtype); },
      [&] { return ranks.is_alone() ? bytes_of_iterates(first, dtype) : 0; });
  double reached = 0;
  Execution execution = given;
  if (given.progress)
    execution.progress = [&](double share) {
      return given.progress(reached = std::max(reached, share));
    };
  const auto run_on = [&](const runtime::Workers& some) {
    Workshop workshop(function, first, dtype, execution, some, ranks);
    return work(workshop);
  };
  try {
    return run_on(workers);
  } catch (const OutOfMemoryError&) {
    if (home != Device::cpu() || workers.device == home || !ranks.is_alone()) throw;
  }
  return run_on({home, {workers.device}});
}

template <class Form>
InverseSqrtResult<Form> inverse_sqrt_as(const Form& s, const InverseSqrtOptions& options) {
  const auto [z, report] = inverse_sqrt_of(s, options);
  return {std::get<Form>(z), report};
}

template <class Form>
DensityResult<Form> density_as(const Form& h, const std::optional<AnyMatrix>& s,
                               const DensityOptions& options) {
  const auto [p, report] = density_of(h, s, options.inverse_sqrt, options);
  return {std::get<Form>(p), report};
}

}  // namespace

InverseSqrtResult<AnyMatrix> inverse_sqrt_of(const AnyMatrix& s, const InverseSqrtOptions& options,
                                             const Ranks& ranks) {
  constexpr std::string_view kName = "inverse_sqrt";
  const Input overlap{"s", &s};
  const DType dtype = check_inputs(kName, {overlap}, options.tolerance);
  return in_workshop(kName, s, dtype, options.execution, ranks, [&](Workshop& workshop) {
    const auto [z, report] =
        find_inverse_sqrt(workshop.algebra(), workshop.bring(overlap), options.tolerance);
    return InverseSqrtResult<AnyMatrix>{workshop.deliver(z, is_dense(s)), report};
  });
}

DensityResult<AnyMatrix> density_of(const AnyMatrix& h, const std::optional<AnyMatrix>& s,
                                    const std::optional<AnyMatrix>& z,
                                    const DensityOptions& options, const Ranks& ranks) {
  constexpr std::string_view kName = "density_matrix";
  const Input hamiltonian{"h", &h};
  const Input overlap{"s", s ? &*s : nullptr};
  const Input factor{"inverse_sqrt", z ? &*z : nullptr};
  const DType dtype = check_inputs(kName, {hamiltonian, overlap, factor}, options.tolerance);
  if (s) runtime::require_one_device(kName, "h", values_of(h), "s", values_of(*s));
  if (options.occupied < 0 || options.occupied > shape_of(h)[0]) {
    throw ArgumentError(concat(kName, ": occupied must be given as a number of orbitals from 0 to ",
                               shape_of(h)[0], ", but is ", options.occupied));
  }
  return in_workshop(kName, h, dtype, options.execution, ranks, [&](Workshop& workshop) {
    const auto [p, report] = find_density(
        workshop.algebra(), {workshop.bring(hamiltonian), workshop.bring(overlap),
                             workshop.bring(factor), options.occupied, options.tolerance});
    return DensityResult<AnyMatrix>{workshop.deliver(p, is_dense(h) || (s && is_dense(*s))),
                                    report};
  });
}

}  // namespace tiled

InverseSqrtResult<Array> inverse_sqrt(const Array& s, const InverseSqrtOptions& options) {
  return tiled::inverse_sqrt_as(s, options);
}

InverseSqrtResult<TileMatrix> inverse_sqrt(const TileMatrix& s, const InverseSqrtOptions& options) {
  return tiled::inverse_sqrt_as(s, options);
}

DensityResult<Array> density_matrix(const Array& h, const DensityOptions& options) {
  return tiled::density_as(h, std::nullopt, options);
}

DensityResult<Array> density_matrix(const Array& h, const Array& s, const DensityOptions& options) {
  return tiled::density_as(h, s, options);
}

DensityResult<TileMatrix> density_matrix(const TileMatrix& h, const DensityOptions& options) {
  return tiled::density_as(h, std::nullopt, options);
}

DensityResult<TileMatrix> density_matrix(const TileMatrix& h, const TileMatrix& s,
                                         const DensityOptions& options) {
  return tiled::density_as(h, s, options);
}

}  // namespace numkiln
