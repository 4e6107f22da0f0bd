#include <cmath>
#include <vector>

#include "core/dtypes.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "numkiln/decay.hpp"
#include "numkiln/error.hpp"
#include "runtime/errand.hpp"
#include "runtime/placement.hpp"
#include "runtime/results.hpp"
#include "spamm/hilbert_sort.hpp"

namespace numkiln {
namespace tiled {
namespace {

constexpr std::string_view kName = "spatial_order";
/// Beyond any memory. Below it, a double counts exactly.
constexpr double kMostRows = 0x1p48;

void check(const Array& coordinates, const SpatialOrderOptions& options) {
  const Shape& shape = coordinates.shape();
  if (shape.size() != 2 || shape[1] < 1 || shape[1] > Site::kAxes) {
    throw ArgumentError(concat(kName, ": coordinates must have shape (n, d) with d from 1 to ",
                               Site::kAxes, ", but has ", shape));
  }
  if (is_complex(coordinates.dtype())) {
    throw DTypeError(concat(kName, ": coordinates must be real, but holds ", coordinates.dtype()));
  }
  if (const Device device = runtime::one_device(kName, options.execution.device, Device::cpu());
      device != Device::cpu()) {
    runtime::refuse_device(kName, device);
  }
  if (options.out) runtime::require_apart(kName, *options.out, "coordinates", coordinates);
  if (!options.sizes) return;
  if (options.out) runtime::require_apart(kName, *options.out, "sizes", *options.sizes);
  if (options.sizes->shape() != Shape{shape[0]}) {
    throw ArgumentError(concat(kName, ": sizes must have shape ", Shape{shape[0]},
                               ", a number for each site, but has ", options.sizes->shape()));
  }
  // An empty list has no type of its own.
  if (!is_integer(options.sizes->dtype()) && shape[0] > 0) {
    throw DTypeError(
        concat(kName, ": sizes must hold integers, but holds ", options.sizes->dtype()));
  }
}

/// Those that have rows. Both arrays hold float64, row-major on the CPU.
std::vector<Site> sites_of(const Array& coordinates, const std::optional<Array>& sizes) {
  std::vector<Site> sites;
  sites.reserve(coordinates.shape()[0]);
  const auto* next = coordinates.data<double>();
  std::int64_t total = 0;
  for (std::int64_t index = 0; index < coordinates.shape()[0]; ++index) {
    check_interrupt_at(index);
    const double rows = sizes ? sizes->data<double>()[index] : 1;
    if (rows < 0) {
      throw ArgumentError(
          concat(kName, ": sizes must not be negative, but that of site ", index, " is ", rows));
    }
    if (static_cast<double>(total) + rows > kMostRows) {
      throw OutOfMemoryError(concat(kName, ": sizes add up to more rows than any memory holds"));
    }
    Site site{.place = {}, .first_row = total, .rows = static_cast<std::int64_t>(rows)};
    for (int axis = 0; axis < coordinates.shape()[1]; ++axis) {
      site.place[axis] = *next++;
      if (std::isfinite(site.place[axis])) continue;
      throw ArgumentError(concat(kName, ": coordinates must be finite, but site ", index, " has ",
                                 site.place[axis]));
    }
    if (site.rows > 0) sites.push_back(site);
    total += site.rows;
  }
  return sites;
}

Array order_of(const Array& coordinates, const SpatialOrderOptions& options) {
  check(coordinates, options);
  runtime::Errand errand(kName, options.execution, coordinates.device(), Device::cpu());
  std::optional<Array> sizes;
  if (options.sizes && options.sizes->size() > 0) {
    sizes = errand.bring(*options.sizes, DType::kFloat64);
  }
  std::vector<Site> sites = sites_of(errand.bring(coordinates, DType::kFloat64), sizes);
  const std::int64_t rows = sites.empty() ? 0 : sites.back().first_row + sites.back().rows;
  auto* const order =
      errand.add_result(DType::kInt64, {rows}, options.out).mutable_data<std::int64_t>();
  hilbert_sort(sites, [&](std::size_t placed) {
    check_interrupt();
    errand.report(static_cast<double>(placed) / static_cast<double>(sites.size()));
  });
  for (std::int64_t placed = 0; const Site& site : sites) {
    for (std::int64_t row = site.first_row; row < site.first_row + site.rows; ++row) {
      check_interrupt_at(placed);
      order[placed++] = row;
    }
  }
  errand.report(1);
  return errand.finish().front();
}

}  // namespace
}  // namespace tiled

Array spatial_order(const Array& coordinates, const SpatialOrderOptions& options) {
  return tiled::order_of(coordinates, options);
}

}  // namespace numkiln
