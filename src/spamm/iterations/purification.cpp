#include "spamm/iterations/purification.hpp"

#include <cmath>
#include <ranges>
#include <vector>

namespace numkiln::tiled {
namespace {

/// A narrow gap widens by at least this in a step, on average.
constexpr double kWidening = 1.2;
constexpr double kMostLoosening = 16;
/// From a wide gap to rounding.
constexpr int kFinalSteps = 24;
/// Below this, two steps at least halve the idempotency error, unless noise stops them.
constexpr double kNearProjector = 0.01;
/// How far the rounding of a step may move an eigenvalue, in roundoffs.
constexpr double kRoundingOfStep = 8;
/// Keeps the extreme eigenvalues inside [0, 1] despite truncation, as a share of the spectrum.
constexpr double kMargin = 1.0 / 1024;

struct Record {
  /// At least the norm of x^2 - x.
  double idempotency;
  /// The step that followed: x^2, or else 2 x - x^2.
  bool squares = false;
  /// How far that step may have moved an eigenvalue from its exact image.
  double noise = 0;
};

/// Where x^2 - x would exceed the norm. It is empty if that is 1/4 or more.
Interval free_of_eigenvalues(double idempotency) {
  const double half_width = std::sqrt(std::max(0.25 - idempotency, 0.0));
  return {0.5 - half_width, 0.5 + half_width};
}

/// Takes the gap of the last matrix back through the steps to the first, narrowed by their noise.
Interval first_gap(const std::vector<Record>& records) {
  Interval gap = free_of_eigenvalues(records.back().idempotency);
  for (const Record& record : records | std::views::reverse | std::views::drop(1)) {
    gap = {gap.low + record.noise, gap.high - record.noise};
    if (gap.width() <= 0) break;
    const auto origin = [&](double x) {
      return record.squares ? std::sqrt(x) : 1 - std::sqrt(1 - x);
    };
    gap = {origin(gap.low), origin(gap.high)};
    const Interval own = free_of_eigenvalues(record.idempotency);
    if (own.low < gap.high && gap.low < own.high) {
      gap = {std::min(gap.low, own.low), std::max(gap.high, own.high)};
    }
  }
  return gap;
}

bool is_stuck(const std::vector<Record>& records) {
  if (records.size() < 3) return false;
  const double earlier = records[records.size() - 3].idempotency;
  return earlier < kNearProjector && records.back().idempotency > earlier / 2;
}

}  // namespace

std::optional<Projector> purify(Algebra& algebra, const Algebra::Approximation& h,
                                std::int64_t occupied, double accuracy) {
  const double rounding = kRoundingOfStep * algebra.roundoff();
  const auto states = static_cast<double>(occupied);
  Interval spectrum = algebra.spectral_bounds(h.value);
  const double h_noise = h.error + rounding * spectrum.reach();
  if (!(spectrum.width() > h_noise)) return std::nullopt;
  const double margin = kMargin * spectrum.width() + h_noise;
  spectrum = {spectrum.low - margin, spectrum.high + margin};
  const double width = spectrum.width();

  auto x = algebra.truncate(algebra.scale(-1 / width, h.value, spectrum.high / width), accuracy);
  const double first_noise = h_noise + x.error * width;
  // A gap that needs longer is narrower than the noise.
  const int most_steps =
      kFinalSteps + static_cast<int>(-std::log(std::max(accuracy, rounding)) / std::log(kWidening));
  std::vector<Record> records;
  for (int step = 0; step <= most_steps; ++step) {
    const double tolerance = accuracy * std::min(std::pow(kWidening, step), kMostLoosening);
    const auto square =
        algebra.multiply(x.value, x.value, tolerance / 2, Algebra::Symmetry::kSymmetric);
    const auto [idempotency, trace, square_trace] = algebra.compare(x.value, square.value);
    if (!(idempotency < static_cast<double>(algebra.order()))) return std::nullopt;
    records.push_back({idempotency + square.error + rounding});
    algebra.tick();
    if (std::abs(trace - states) < 0.5 && (idempotency <= tolerance || is_stuck(records))) {
      const Interval scaled = first_gap(records);
      const Interval gap{spectrum.high - scaled.high * width + first_noise,
                         spectrum.high - scaled.low * width - first_noise};
      if (!(gap.width() > 0)) return std::nullopt;
      return Projector{x.value, idempotency + square.error, gap, spectrum, step};
    }
    Record& record = records.back();
    record.squares = std::abs(square_trace - states) <= std::abs(2 * trace - square_trace - states);
    x = algebra.truncate(record.squares ? square.value : algebra.add(2, x.value, -1, square.value),
                         tolerance / 2);
    record.noise = square.error + x.error + rounding;
  }
  return std::nullopt;
}

}  // namespace numkiln::tiled
