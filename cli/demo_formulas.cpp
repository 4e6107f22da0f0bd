#include <cmath>

#include "cli/demo.hpp"
#include "numkiln/numkiln.hpp"
#include "workloads/random.hpp"

namespace numkiln::cli {
namespace {

constexpr std::int64_t kCount = 1'000'000;
/// 4 ulp of a result near 1.
constexpr double kLimit = 4 * 0x1p-23;

/// The largest of `error(value, position)`, or NaN if one is.
template <class Error>
double largest(const Array& result, const Error& error) {
  const Array on_host = asarray(result, Device::cpu());
  const auto* const values = on_host.data<float>();
  double worst = 0;
  for (std::int64_t at = 0; at < kCount; ++at) {
    const double size = std::abs(error(values[at], at));
    if (std::isnan(size) || size > worst) worst = size;
  }
  return worst;
}

}  // namespace

void demo_formulas(const std::vector<Device>& devices, std::vector<Outcome>& outcomes) {
  workloads::Random random(1);
  const auto draw = [&](const Shape& shape) {
    return workloads::uniform_array(DType::kFloat32, shape, 0, 1000, random);
  };
  const Array x = draw({kCount});
  const Array y = draw({kCount});
  const Array a = draw({kCount, 3});
  const Array b = draw({kCount, 3});
  const auto sine_error = [xs = x.data<float>(), ys = y.data<float>()](double value,
                                                                       std::int64_t at) {
    return value - std::sin(static_cast<double>(xs[at] + ys[at]));
  };
  const auto distance_error = [from = a.data<float>(), to = b.data<float>()](double value,
                                                                             std::int64_t at) {
    const auto along = [&](int axis) { return double{from[3 * at + axis]} - to[3 * at + axis]; };
    return value / std::hypot(along(0), along(1), along(2)) - 1;
  };

  for (const Device device : devices) {
    const Variables variables{{"x", asarray(x, device)}, {"y", asarray(y, device)}};
    const Points from = asarray(a, device);
    const Points to = asarray(b, device);
    Array result;
    const double evaluating =
        seconds_for(device, [&] { result = evaluate("sin(x + y)", variables); });
    outcomes.push_back({"evaluate", device, concat(kCount, " x sin(x + y)"), evaluating,
                        2.0 * kCount, largest(result, sine_error), kLimit});
    const double measuring = seconds_for(device, [&] { result = distance(from, to); });
    outcomes.push_back({"distance", device, concat(kCount, " pairs of points"), measuring,
                        9.0 * kCount, largest(result, distance_error), kLimit});
  }
}

}  // namespace numkiln::cli
