#include "sar/plan.hpp"

#include "core/arithmetic.hpp"
#include "sar/cuda/arguments.hpp"
#include "sar/polynomials.hpp"

namespace numkiln::sar {
namespace {

// Each source of error may take a share of the tolerance. They are independent, so their squares
// add up, to less than 1. Each is held to its share at the worst frequency, pulse and pixel.
constexpr double kInterpolationShare = 0.5;
constexpr double kTableShare = 0.5;
constexpr double kRangeRoundingShare = 0.5;
constexpr double kUnevennessShare = 0.35;
constexpr double kRangeSeriesShare = 0.25;
/// With float16 tables this is negligible, and their underflow takes the share.
constexpr double kSummingShare = 0.25;

/// The RMS error of a cubic that is stored and evaluated in float16.
constexpr double kHalfError = 3.5e-4;
/// That from a subnormal last coefficient, over a variable within 1.
constexpr double kHalfUnderflow = 1e-8;
/// The RMS error of a phase from a few operations, relative to its size.
constexpr double kFloatError = 6e-8;
constexpr double kDoubleError = 2e-16;
/// Of a transform in float32.
constexpr double kTransformError = 3e-7;

constexpr double kMostPower = 1e24;
constexpr int kMostCorrections = 16;
constexpr std::int64_t kMarginCells = 2;
/// float32 rounds a range to a cell, which must so be counted in 22 bits.
constexpr std::int64_t kMostCells = std::int64_t{1} << 22;

double tolerance_of(const Problem& problem) { return std::pow(10, -problem.accuracy_db / 20); }

[[noreturn]] void refuse_unevenness(const Problem& problem) {
  refuse("the frequencies are too uneven for ", problem.accuracy_db,
         " dB over this scene: one of pulse ", problem.demands.most_uneven_pulse, " lies ",
         static_cast<float>(problem.demands.unevenness),
         " Hz from an even spacing. Resample them, or form the image in smaller parts");
}

/// The series for exp(i x) rounds as that for exp(x) does.
int corrections_for(const Problem& problem) {
  const double drift = problem.demands.drift;
  const double allowed =
      kUnevennessShare * tolerance_of(problem) - kTransformError * std::exp(drift);
  double remainder = drift;
  for (int corrections = 0; corrections <= kMostCorrections; ++corrections) {
    if (remainder <= allowed) return corrections;
    remainder *= drift / (corrections + 2);
  }
  refuse_unevenness(problem);
}

/// 4, 5 or 6 times a power of two, so that few transforms are ever compiled.
std::int64_t length_for(const Problem& problem, int degree) {
  const Demands& demands = problem.demands;
  for (std::int64_t unit = 4;; unit *= 2) {
    for (const std::int64_t length : {4 * unit, 5 * unit, 6 * unit}) {
      const double turns = demands.half_band / static_cast<double>(length);
      if (static_cast<double>(length) >= demands.least_length && turns <= 0.5 &&
          interpolation_error(degree, turns) <= kInterpolationShare * tolerance_of(problem))
        return length;
    }
  }
}

void check_feasible(const Problem& problem) {
  const Demands& demands = problem.demands;
  const double rounding = kDoubleError * demands.farthest *
                          std::max(demands.wavenumber, demands.intervals_per_metre *
                                                           static_cast<double>(demands.samples));
  if (std::isnan(rounding) || rounding > kRangeRoundingShare * tolerance_of(problem)) {
    refuse("float64 cannot give ", problem.accuracy_db,
           " dB at these frequencies with ranges or coordinates of ",
           static_cast<float>(demands.farthest), " m");
  }
  if (demands.half_band > 2 * static_cast<double>(demands.samples)) refuse_unevenness(problem);
}

/// The fewest terms of the series that meet the accuracy.
std::optional<int> terms_for(const Problem& problem) {
  const Demands& demands = problem.demands;
  const double ratio = problem.radius / demands.nearest;
  const double s = ratio + ratio * ratio / 2;
  for (int terms = 2; terms <= kMostTerms && 4 * s < 1; ++terms) {
    // On a GPU the coefficients hold powers of the range, and those that underflow must not matter.
    if (std::pow(demands.wavenumber * problem.radius, terms) > kMostPower) break;
    const double remainder = demands.nearest * std::abs(root_coefficient(terms + 1)) *
                             std::pow(s, terms + 1) / (1 - 2 * s);
    if (demands.wavenumber * remainder <= kRangeSeriesShare * tolerance_of(problem)) return terms;
  }
  return std::nullopt;
}

void choose_ranging(const Problem& problem, Plan& plan) {
  const Demands& demands = problem.demands;
  const double tolerance = tolerance_of(problem);
  const auto suits_float = [&](double radius) {
    const double across_cell = kTau * demands.carrier / static_cast<double>(plan.resolution.length);
    return kFloatError * (demands.wavenumber * radius + 2 * across_cell) <=
           kRangeRoundingShare * tolerance;
  };
  plan.ranging = Ranging::kExact;
  // A pixel within a millimetre of an antenna would overflow the series' coefficients.
  if (plan.wraps || plan.resolution.cells > kMostCells || demands.nearest < 1e-3) return;
  if (const auto radius = problem.quadratic_radius; radius && suits_float(*radius)) {
    // The most of a distance's third derivative, over 3!.
    const double remainder = 0.1925 * std::pow(*radius, 3) / (demands.nearest * demands.nearest);
    if (demands.wavenumber * remainder <= kRangeSeriesShare * tolerance) {
      plan.ranging = Ranging::kQuadratic;
      return;
    }
  }
  if (const auto terms = terms_for(problem); terms && suits_float(problem.radius)) {
    plan.ranging = Ranging::kSeries;
    plan.terms = *terms;
  }
}

/// All but the blocks.
Plan plan_with(const Problem& problem, int degree) {
  Plan plan{};
  plan.legs = problem.legs;
  Resolution& resolution = plan.resolution;
  resolution = {problem.demands.samples, length_for(problem, degree), 0, degree,
                corrections_for(problem)};
  // A table covers the scene, however often that wraps, unless it would outgrow the image.
  const auto length = static_cast<double>(resolution.length);
  const double needed = 2 * (std::ceil(problem.demands.depth * length / 2) + kMarginCells);
  const double most = std::max<double>(4 * length, kMostCells);
  plan.wraps = resolution.corrections == 0 &&
               needed > std::clamp(static_cast<double>(problem.pixels) / 2, 4 * length, most);
  if (!plan.wraps && needed > most) refuse_unevenness(problem);
  resolution.cells = plan.wraps ? resolution.length : static_cast<std::int64_t>(needed);
  choose_ranging(problem, plan);
  return plan;
}

struct Capacity {
  std::int64_t pulses;
  std::int64_t cells;
  /// The roundings of a pixel's sum in each block.
  int roundings;
};

void choose_blocks(const Problem& problem, const Capacity& most, Plan& plan) {
  const Resolution& resolution = plan.resolution;
  const std::int64_t fitting = std::clamp<std::int64_t>(
      most.cells / std::max(resolution.cells, resolution.samples), 1, most.pulses);
  const std::int64_t blocks = ceil_div(problem.demands.pulses, fitting);
  plan.pulses_in_block = ceil_div(problem.demands.pulses, blocks);
  plan.needs_double_sums = static_cast<double>(blocks * most.roundings) * kFloatError >
                           kSummingShare * tolerance_of(problem);
}

/// Of one pulse, if each of its planes has `length` numbers.
std::int64_t plane_bytes(const Resolution& resolution, std::int64_t length) {
  return resolution.planes() * length * size_of(DType::kComplex64);
}

std::int64_t pulses_within(std::int64_t bytes, const Plan& plan, std::int64_t length) {
  return std::clamp<std::int64_t>(bytes / plane_bytes(plan.resolution, length), 1,
                                  plan.pulses_in_block);
}

void choose_cpu_turns(int threads, Plan& plan) {
  constexpr std::int64_t kBytesOfTurn = 512 * kKiB;
  constexpr std::int64_t kMostScratchBytes = 32 * kMiB;
  const Resolution& resolution = plan.resolution;
  // A turn stays in one core's cache. Its size sets the bits, so the threads have no say in it.
  plan.pulses_in_turn =
      pulses_within(kBytesOfTurn, plan, std::max(resolution.length, resolution.cells));
  const std::int64_t scratch_bytes =
      plan.pulses_in_turn * plane_bytes(resolution, resolution.samples + resolution.length);
  const std::int64_t turns = ceil_div(plan.pulses_in_block, plan.pulses_in_turn);
  plan.turns_at_once = std::clamp<std::int64_t>(kMostScratchBytes / scratch_bytes, 1,
                                                std::min<std::int64_t>(threads, turns));
}

/// For each pulse, in vector operations.
double cost_on_cpu(const Problem& problem, const Plan& plan, int lanes) {
  const Resolution& resolution = plan.resolution;
  const auto length = static_cast<double>(resolution.length);
  const Demands& demands = problem.demands;
  const double reach =
      problem.radius * demands.foreshortening * demands.intervals_per_metre * length;
  // A vector takes its coefficients by permutations if its cells lie together, or else one by one.
  const double windows = std::ceil(2 * (reach + 1) / lanes);
  const double lookup = windows <= 2 ? 4 * windows : 2 + 4.0 * lanes;
  const double for_pixel = 35 + lookup * (resolution.degree + 1);
  const double for_plane =
      16 * length * std::log2(length) + 100 * static_cast<double>(resolution.cells);
  return static_cast<double>(problem.pixels) * for_pixel + resolution.planes() * for_plane;
}

/// In radians, each coefficient is smaller than the last by the phase across a cell. So a narrow
/// band makes the last underflow float16, and a low carrier makes it overflow.
bool suits_radians(const Problem& problem, const Plan& plan) {
  const Demands& demands = problem.demands;
  const double per_step = kTau / static_cast<double>(plan.resolution.length);
  if (plan.ranging == Ranging::kExact || demands.least_carrier * per_step < 1) return false;
  const double error = kHalfUnderflow * std::pow(demands.carrier * per_step / 2, kGpuDegree);
  // At worst, one pulse of the block holds all its energy.
  const double level =
      kTableLevel / std::sqrt(2 * static_cast<double>(demands.samples * plan.pulses_in_block));
  return plan.has_half_tables && error <= kSummingShare * tolerance_of(problem) * level;
}

}  // namespace

Plan plan_for_cpu(const Problem& problem, int lanes, int threads) {
  check_feasible(problem);
  Plan best = plan_with(problem, kMostDegree);
  for (int degree = kMostDegree - 1; degree >= 1; --degree) {
    const auto length = static_cast<double>(length_for(problem, degree));
    if (length * std::max(problem.demands.depth, 1.0) > kMostCells / 2.0) break;
    const Plan plan = plan_with(problem, degree);
    if (cost_on_cpu(problem, plan, lanes) < cost_on_cpu(problem, best, lanes)) best = plan;
  }
  choose_blocks(problem, {.pulses = 256, .cells = kMiB, .roundings = 1}, best);
  choose_cpu_turns(threads, best);
  return best;
}

Plan plan_for_gpu(const Problem& problem) {
  check_feasible(problem);
  const double tolerance = tolerance_of(problem);
  Plan plan = plan_with(problem, kGpuDegree);
  plan.has_half_tables = kHalfError <= kTableShare * tolerance;
  // A thread adds up a block in float32, and equal terms round alike.
  const auto pulses =
      static_cast<std::int64_t>(std::min(2 * kSummingShare * tolerance / kFloatError, 1024.0));
  constexpr std::int64_t kLargestCell = 32;
  // Half of the scratch is for a block, and a quarter each for the spectra and the planes.
  const std::int64_t pulse_bytes =
      plan.resolution.cells * kLargestCell + problem.demands.samples * problem.bytes_of_sample;
  choose_blocks(problem,
                {std::clamp<std::int64_t>(problem.scratch_bytes / 2 / pulse_bytes, 1, pulses),
                 kMostCells, kWarpsInBlock},
                plan);
  plan.pulses_in_turn = pulses_within(
      std::min(problem.scratch_bytes / 4, kMostCells * kLargestCell), plan, plan.resolution.length);
  plan.turns_at_once = 1;
  plan.is_in_radians = suits_radians(problem, plan);
  return plan;
}

}  // namespace numkiln::sar
