#include "sar/resident_scene.hpp"

#include <span>

#include "core/shapes.hpp"
#include "core/views.hpp"

namespace numkiln::sar {
namespace {

std::span<const double> values_of(const Array& host) {
  return {host.data<double>(), static_cast<std::size_t>(host.size())};
}

/// The farthest that a coordinate lies from the centre of its run, as Tiling::centre has it.
double reach_within_runs(std::span<const double> coordinates, std::size_t length) {
  double reach = 0;
  for (std::size_t first = 0; first < coordinates.size(); first += length) {
    const auto run = coordinates.subspan(first, std::min(length, coordinates.size() - first));
    for (const double value : run)
      reach = std::max(reach, std::abs(value - (run.front() + run.back()) / 2));
  }
  return reach;
}

}  // namespace

ResidentScene::ResidentScene(const Pixels& pixels, const Shape& shape,
                             const runtime::Errand& errand, void* stream)
    : shape_(shape) {
  const int rank = shape.size();
  scene_.rows = rank >= 2 ? shape[rank - 2] : 1;
  scene_.columns = rank >= 1 ? shape[rank - 1] : 1;
  scene_.count = product(shape);
  if (const auto* const grid = std::get_if<Grid>(&pixels)) {
    take_grid(*grid, errand, stream);
    return;
  }
  scene_.points = reinterpret_cast<const Point*>(keep(errand, std::get<Array>(pixels)));
  scene_.axes[0].x = scene_.axes[1].y = scene_.axes[2].z = 1;
}

void ResidentScene::take_grid(const Grid& grid, const runtime::Errand& errand, void* stream) {
  host_x_ = finite_on_host("the grid's x", grid.x, "column", stream);
  host_y_ = finite_on_host("the grid's y", grid.y, "row", stream);
  scene_.x = keep(errand, host_x_);
  scene_.y = keep(errand, host_y_);
  for (int axis = 0; axis < 3; ++axis)
    scene_.axes[axis] = {grid.axes[axis][0], grid.axes[axis][1], grid.axes[axis][2]};
  const auto* const heights = std::get_if<Array>(&grid.z);
  if (heights != nullptr && heights->size() != 1) {
    scene_.heights = keep(errand, broadcast_to(*heights, shape_));
    return;
  }
  scene_.height =
      heights != nullptr ? *on_host(*heights, stream).data<double>() : std::get<double>(grid.z);
  if (!std::isfinite(scene_.height)) refuse("the grid's z must be finite, but is ", scene_.height);
}

const double* ResidentScene::keep(const runtime::Errand& errand, const Array& array) {
  return kept_.emplace_back(errand.bring(array, DType::kFloat64)).data<double>();
}

void ResidentScene::check(const Extent& extent) const {
  if (extent.first_bad == kNoPixel) return;
  refuse(scene_.points != nullptr ? "pixels" : "the grid's z",
         " must be finite, but is not for pixel ", unravel(extent.first_bad, shape_));
}

std::optional<double> ResidentScene::level_radius(PatchShape shape) const {
  if (scene_.points != nullptr || scene_.heights != nullptr || Tiling(scene_, shape).is_list())
    return std::nullopt;
  const Point across = reach_within_runs(values_of(host_x_), shape.width) * scene_.axes[0];
  const Point down = reach_within_runs(values_of(host_y_), shape.height) * scene_.axes[1];
  return std::max(length_of(across + down), length_of(across - down));
}

}  // namespace numkiln::sar
