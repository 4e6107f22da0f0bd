// The public functions across ranks. They compare their arguments, and run the usual code on each
// rank's strips.

#include "core/text.hpp"
#include "numkiln/cluster.hpp"
#include "numkiln/error.hpp"
#include "spamm/arguments.hpp"

namespace numkiln::mpi {
namespace {

using runtime::Ranks;
using tiled::Access;
using tiled::AnyMatrix;

constexpr std::string_view kName = "TileMatrix";

const Ranks& ranks_of(const TileMatrix& matrix) { return Ranks::of(matrix.communicator()); }

std::string describe(const TileMatrix& matrix) {
  return concat(matrix.shape(), " of ", matrix.dtype());
}

std::string describe(const std::optional<double>& number) {
  return number ? concat(*number) : "none";
}

/// `other` may be null.
std::string describe_beside(std::string_view function, const TileMatrix& first,
                            const TileMatrix* other) {
  if (other == nullptr) return "none";
  if (&ranks_of(first) == &ranks_of(*other)) return describe(*other);
  throw ArgumentError(concat(function, ": the matrices must have one communicator"));
}

std::optional<AnyMatrix> own_of(const TileMatrix* matrix) {
  return matrix != nullptr ? std::optional<AnyMatrix>(matrix->own()) : std::nullopt;
}

TileMatrix beside(const TileMatrix& input, const AnyMatrix& own) {
  return Access::share(input.communicator(), std::get<numkiln::TileMatrix>(own));
}

template <class Options>
Options on_own_device(std::string_view function, const Ranks& ranks, Options options, Device home) {
  options.execution = ranks.on_own_device(function, options.execution, home);
  return options;
}

/// For a function that takes nothing but one matrix.
template <class Work>
auto with_all(std::string_view function, const TileMatrix& matrix, const Work& work) {
  const Ranks& ranks = ranks_of(matrix);
  return ranks.together([&] {
    ranks.require_same(function, {{"the matrix", describe(matrix)}});
    return work(matrix.own(), ranks);
  });
}

template <class Operation>
TileMatrix combine(std::string_view sign, const TileMatrix& left, const TileMatrix& right,
                   const Operation& operation) {
  return with_all(kName, left, [&](const numkiln::TileMatrix& own, const Ranks& ranks) {
    ranks.require_same(kName,
                       {{"the other term", concat(sign, describe_beside(kName, left, &right))}});
    return beside(left, operation(own, right.own()));
  });
}

DensityResult<TileMatrix> density_of(const TileMatrix& h, const TileMatrix* s,
                                     const DensityOptions& options) {
  constexpr std::string_view kFunction = "density_matrix";
  const TileMatrix* const z = options.inverse_sqrt ? &*options.inverse_sqrt : nullptr;
  const Ranks& ranks = ranks_of(h);
  return ranks.together([&]() -> DensityResult<TileMatrix> {
    ranks.require_same(kFunction, {{"h", describe(h)},
                                   {"s", describe_beside(kFunction, h, s)},
                                   {"inverse_sqrt", describe_beside(kFunction, h, z)},
                                   {"occupied", concat(options.occupied)},
                                   {"tolerance", concat(options.tolerance)}});
    const Execution execution = ranks.on_own_device(kFunction, options.execution, h.device());
    const auto [p, report] = tiled::density_of(
        h.own(), own_of(s), own_of(z), {options.occupied, options.tolerance, {}, execution}, ranks);
    return {beside(h, p), report};
  });
}

}  // namespace

TileMatrix::TileMatrix(const Communicator& communicator, const Triplets& entries,
                       const TileMatrixOptions& options)
    : TileMatrix(communicator, Ranks::of(communicator).together([&] {
        const Ranks& ranks = Ranks::of(communicator);
        return tiled::from_entries(entries, on_own_device(kName, ranks, options, Device::cpu()),
                                   ranks);
      })) {}

std::pair<std::int64_t, std::int64_t> TileMatrix::rows() const {
  return tiled::Strips::own(ranks_of(*this), shape()[0]).rows_within(shape()[0]);
}

double TileMatrix::norm() const {
  return with_all("norm", *this, [](const numkiln::TileMatrix& own, const Ranks& ranks) {
    return tiled::whole_norm(ranks, own.norm());
  });
}

double TileMatrix::trace() const { return with_all("trace", *this, tiled::trace_of); }

TileMatrix TileMatrix::transposed() const {
  return {communicator_, with_all("transposed", *this, tiled::transpose_of)};
}

TileMatrix operator+(const TileMatrix& left, const TileMatrix& right) {
  return combine("+ ", left, right, std::plus{});
}

TileMatrix operator-(const TileMatrix& left, const TileMatrix& right) {
  return combine("- ", left, right, std::minus{});
}

TileMatrix operator*(double factor, const TileMatrix& matrix) {
  return with_all(kName, matrix, [&](const numkiln::TileMatrix& own, const Ranks& ranks) {
    ranks.require_same(kName, {{"the factor", concat(factor)}});
    return beside(matrix, factor * own);
  });
}

SpammResult<TileMatrix> spamm(const TileMatrix& a, const TileMatrix& b,
                              const SpammOptions& options) {
  constexpr std::string_view kFunction = "spamm";
  const Ranks& ranks = ranks_of(a);
  return ranks.together([&]() -> SpammResult<TileMatrix> {
    ranks.require_same(kFunction, {{"a", describe(a)},
                                   {"b", describe_beside(kFunction, a, &b)},
                                   {"tolerance", describe(options.tolerance)},
                                   {"threshold", describe(options.threshold)},
                                   {"keep", describe(options.keep)},
                                   {"dry_run", options.dry_run ? "true" : "false"}});
    const auto [c, report] = tiled::multiply(
        a.own(), b.own(), on_own_device(kFunction, ranks, options, a.device()), ranks);
    return {c ? std::optional(beside(a, *c)) : std::nullopt, report};
  });
}

InverseSqrtResult<TileMatrix> inverse_sqrt(const TileMatrix& s, const InverseSqrtOptions& options) {
  constexpr std::string_view kFunction = "inverse_sqrt";
  return with_all(kFunction, s, [&](const numkiln::TileMatrix& own, const Ranks& ranks) {
    ranks.require_same(kFunction, {{"tolerance", concat(options.tolerance)}});
    const auto [z, report] =
        tiled::inverse_sqrt_of(own, on_own_device(kFunction, ranks, options, s.device()), ranks);
    return InverseSqrtResult<TileMatrix>{beside(s, z), report};
  });
}

DensityResult<TileMatrix> density_matrix(const TileMatrix& h, const DensityOptions& options) {
  return density_of(h, nullptr, options);
}

DensityResult<TileMatrix> density_matrix(const TileMatrix& h, const TileMatrix& s,
                                         const DensityOptions& options) {
  return density_of(h, &s, options);
}

}  // namespace numkiln::mpi
