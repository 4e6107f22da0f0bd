#include "signal/cpu/plans.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "runtime/recent.hpp"

namespace numkiln::signal {
namespace {

constexpr std::size_t kKeptPlans = 16;

/// The largest comes first, since the first pass has no twiddles.
std::vector<int> radices_of(std::int64_t length) {
  std::vector<int> radices;
  int twos = std::countr_zero(static_cast<std::uint64_t>(length));
  length >>= twos;
  while (twos > 0) {
    const int taken = twos == 4 ? 2 : std::min(twos, 3);
    radices.push_back(1 << taken);
    twos -= taken;
  }
  for (int factor = 3; length > 1; factor += 2) {
    for (; length % factor == 0; length /= factor) radices.push_back(factor);
  }
  std::ranges::sort(radices, std::greater());
  return radices;
}

template <class T>
Pass<T> make_pass(int radix, std::int64_t span) {
  Pass<T> pass{radix, span, {}, {}};
  for (std::int64_t element = 0; element < span; ++element) {
    for (int part = 1; part < radix; ++part)
      pass.twiddles.emplace_back(root_of_unity(element * part, span * radix));
  }
  for (int power = 0; radix % 2 == 1 && power < radix; ++power)
    pass.roots.emplace_back(root_of_unity(power, radix));
  return pass;
}

}  // namespace

std::complex<double> root_of_unity(std::int64_t numerator, std::int64_t denominator) {
  // Whole quarter turns are taken out in integers, so that the angle is small and exact.
  const std::int64_t quarters = 4 * (numerator % denominator);
  const std::int64_t quadrant = (quarters + denominator / 2) / denominator;
  const double angle = std::numbers::pi / 2 *
                       static_cast<double>(quarters - quadrant * denominator) /
                       static_cast<double>(denominator);
  std::complex<double> root(std::cos(angle), -std::sin(angle));
  for (std::int64_t turn = 0; turn < quadrant; ++turn) root = {root.imag(), -root.real()};
  return root;
}

template <class T>
LanePlan<T>::LanePlan(std::int64_t length) : places{0} {
  for (const int radix : radices_of(length)) {
    const std::int64_t span = std::ssize(places);
    passes.push_back(make_pass<T>(radix, span));
    std::vector<std::int64_t> longer(span * radix);
    for (std::int64_t at = 0; at < span * radix; ++at)
      longer[at] = at % radix * span + places[at / radix];
    places = std::move(longer);
  }
}

Split best_split(std::int64_t length, int lanes) {
  const auto waste = [&](std::int64_t extent) {
    return static_cast<double>(round_up(extent, lanes)) / static_cast<double>(extent);
  };
  // Of two that fill the lanes about as well, the squarer one stays in a nearer cache.
  constexpr double kPreferSquare = 1.03;
  constexpr std::int64_t kMostUneven = 64;
  Split best{1, length, 0};
  for (auto height = static_cast<std::int64_t>(std::sqrt(length)); height >= 1; --height) {
    if (best.efficiency * kPreferSquare > 1 || kMostUneven * height < best.height) break;
    if (length % height != 0) continue;
    const double efficiency = 2 / (waste(height) + waste(length / height));
    if (efficiency > best.efficiency * kPreferSquare) best = {height, length / height, efficiency};
  }
  return best;
}

template <class T>
SplitPlan<T>::SplitPlan(const Split& split, int lanes)
    : columns(split.height), rows(split.width), by_lane(2 * lanes * split.width) {
  const std::int64_t length = split.height * split.width;
  by_group.reserve(split.width * ceil_div(split.height, lanes));
  for (std::int64_t column = 0; column < split.width; ++column) {
    check_interrupt();
    for (int lane = 0; lane < lanes; ++lane) {
      const std::complex<T> root(root_of_unity(column * lane, length));
      by_lane[2 * column * lanes + lane] = root.real();
      by_lane[(2 * column + 1) * lanes + lane] = root.imag();
    }
    for (std::int64_t row = 0; row < split.height; row += lanes)
      by_group.emplace_back(root_of_unity(column * row, length));
  }
}

template <class T>
std::shared_ptr<const LanePlan<T>> lane_plan(std::int64_t length) {
  static thread_local runtime::Recent<const LanePlan<T>> plans(kKeptPlans);
  return plans.get(concat(length), [&] { return LanePlan<T>(length); });
}

template <class T>
std::shared_ptr<const SplitPlan<T>> split_plan(const Split& split, int lanes) {
  static thread_local runtime::Recent<const SplitPlan<T>> plans(kKeptPlans);
  return plans.get(concat(split.height * split.width, ' ', lanes),
                   [&] { return SplitPlan<T>(split, lanes); });
}

template std::shared_ptr<const LanePlan<float>> lane_plan(std::int64_t);
template std::shared_ptr<const LanePlan<double>> lane_plan(std::int64_t);
template std::shared_ptr<const SplitPlan<float>> split_plan(const Split&, int);
template std::shared_ptr<const SplitPlan<double>> split_plan(const Split&, int);

}  // namespace numkiln::signal
