#include "sar/windows.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/names.hpp"
#include "sar/arguments.hpp"
#include "sar/profiles.hpp"

namespace numkiln::sar {
namespace {

constexpr std::array<std::string_view, 3> kNames{"hann", "hamming", "taylor"};

constexpr int kLevelSidelobes = 4;
constexpr double kSidelobeDecibels = 30;

using CosineSeries = std::array<double, kLevelSidelobes>;

/// Its pattern has its first zeros where Chebyshev's has them, and it is 1 in the middle.
CosineSeries taylor_series() {
  const double a = std::acosh(std::pow(10, kSidelobeDecibels / 20)) / std::numbers::pi;
  const auto unstretched_zero = [&](int n) { return a * a + (n - 0.5) * (n - 0.5); };
  const double stretch = kLevelSidelobes * kLevelSidelobes / unstretched_zero(kLevelSidelobes);
  CosineSeries coefficients{1};
  for (int m = 1; m < kLevelSidelobes; ++m) {
    double product = m % 2 == 1 ? 1 : -1;
    for (int n = 1; n < kLevelSidelobes; ++n) {
      product *= 1 - m * m / (stretch * unstretched_zero(n));
      if (n != m) product /= 1 - static_cast<double>(m * m) / (n * n);
    }
    coefficients[m] = product;
  }
  const double middle = std::reduce(coefficients.begin(), coefficients.end());
  for (double& coefficient : coefficients) coefficient /= middle;
  return coefficients;
}

/// `place` runs from -1/2 to 1/2.
double taylor_at(double place) {
  // A fork could leave the guard of a static locked.
  thread_local const CosineSeries series = taylor_series();
  double sum = 0;
  for (int m = 0; m < kLevelSidelobes; ++m) sum += series[m] * std::cos(kTau * m * place);
  return sum;
}

}  // namespace

Window parse_window(std::string_view name) {
  return parse_name<Window>(kFunction, "window", name, kNames);
}

std::string_view name_of(Window window) { return kNames.at(static_cast<std::size_t>(window)); }

double weight_of(Window window, std::int64_t index, std::int64_t count) {
  if (count == 1) return 1;
  const auto size = static_cast<double>(count);
  const double from_middle = static_cast<double>(index) - (size - 1) / 2;
  if (window == Window::kTaylor) return taylor_at(from_middle / size);
  const double swing = window == Window::kHann ? 0.5 : 0.46;
  return 1 - swing + swing * std::cos(kTau * from_middle / (size - 1));
}

}  // namespace numkiln::sar
