#include <cmath>

#include "cli/commands.hpp"
#include "cli/matrices.hpp"
#include "cli/values.hpp"
#include "core/dtypes.hpp"
#include "numkiln/numkiln.hpp"
#include "runtime/cpu/copy.hpp"

namespace numkiln::cli {
namespace {

using tiled::AnyMatrix;

void check_flags(const SpammFlags& flags) {
  if (!flags.a && !flags.decay) throw WrongCall("a matrix or --decay is required");
  const std::array rules{flags.tolerance, flags.threshold, flags.keep};
  if (std::ranges::count(rules, std::optional<double>()) != 2) {
    throw WrongCall("exactly one of --tolerance, --threshold and --keep is required");
  }
  if (flags.keep > 1) throw WrongCall("--keep must be a share from 0 to 1");
  check_outputs(flags.result, flags.plot);
}

/// Row-major.
Array converted(const Array& values, DType dtype) {
  if (values.dtype() == dtype && values.is_contiguous()) return values;
  Array copy = Array::empty(dtype, values.shape());
  cpu::copy(values, copy);
  return copy;
}

/// As `--dtype` and `--truncate` ask. Complex values pass, for `spamm` to refuse.
Array prepared(const SpammFlags& flags, const Array& values) {
  if (is_complex(values.dtype())) return values;
  const DType dtype = parse_dtype(flags.dtype.value_or("")).value_or(as_inexact(values.dtype()));
  const Array typed = values.dtype() == dtype ? values : converted(values, dtype);
  return flags.truncate ? truncate(typed, {.threshold = *flags.truncate}) : typed;
}

AnyMatrix load(const SpammFlags& flags, const std::string& name) {
  const AnyMatrix matrix = to_matrix(io::read_stored(name));
  if (const auto* const dense = std::get_if<Array>(&matrix)) return prepared(flags, *dense);
  if (!flags.dtype && !flags.truncate) return matrix;
  // By way of the tiles, repeated entries have been added up.
  Triplets entries = std::get<TileMatrix>(matrix).to_triplets();
  entries.values = prepared(flags, entries.values);
  return TileMatrix(entries);
}

AnyMatrix make_up(const SpammFlags& flags) {
  const auto generate = flags.decay == "exponential" ? exponential_decay : algebraic_decay;
  return prepared(flags, generate({flags.order, flags.order}, flags.decay_options));
}

Array dense_float64(const AnyMatrix& matrix) {
  const auto* const tiles = std::get_if<TileMatrix>(&matrix);
  return converted(tiles != nullptr ? tiles->to_dense() : std::get<Array>(matrix), DType::kFloat64);
}

/// Where both have NaN or the same infinity, they do not differ.
std::vector<Figure> check(const AnyMatrix& a, const AnyMatrix& b, const AnyMatrix& c,
                          const ResultFlags& flags) {
  const Array left = dense_float64(a);
  const Array exact =
      Array::empty(DType::kFloat64, std::visit([](auto& m) { return m.shape(); }, c));
  compute_with_progress(flags, [&](const Execution& execution) {
    spamm(left, dense_float64(b), {.threshold = 0, .out = exact, .execution = execution});
  });
  const Array found = dense_float64(c);
  long double error = 0;
  long double size = 0;
  for (std::int64_t at = 0; at < exact.size(); ++at) {
    const long double wanted = exact.data<double>()[at];
    const long double got = found.data<double>()[at];
    if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
      error += (got - wanted) * (got - wanted);
    if (std::isfinite(wanted)) size += wanted * wanted;
  }
  return {{"error", static_cast<double>(std::sqrt(error))},
          {"norm", static_cast<double>(std::sqrt(size))}};
}

}  // namespace

void multiply_files(const SpammFlags& flags) {
  check_flags(flags);
  std::vector inputs{flags.a ? load(flags, *flags.a) : make_up(flags)};
  if (flags.b) inputs.push_back(load(flags, *flags.b));
  SpammResult<AnyMatrix> product;
  const double seconds = compute_with_progress(flags.result, [&](const Execution& execution) {
    product = tiled::multiply(
        inputs.front(), inputs.back(),
        {flags.tolerance, flags.threshold, flags.keep, flags.dry_run, {}, execution});
  });
  const SpammReport& report = product.report;
  std::vector<Figure> figures{{"error_bound", report.error_bound},
                              {"threshold", report.threshold},
                              {"kept", report.kept},
                              {"products", report.products}};
  if (flags.check && product.c) {
    std::ranges::copy(check(inputs.front(), inputs.back(), *product.c, flags.result),
                      std::back_inserter(figures));
  }
  deliver_matrix(flags.result, flags.plot, {inputs, product.c, {figures, seconds}});
}

}  // namespace numkiln::cli
