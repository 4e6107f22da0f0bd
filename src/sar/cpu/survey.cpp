#include <mutex>

#include "runtime/cpu/thread_pool.hpp"
#include "sar/backends.hpp"
#include "sar/cpu/layout.hpp"

namespace numkiln::sar {
namespace {

constexpr std::int64_t kGrainPatches = 1024;

Extent survey_patches(const Scene& scene, PatchShape shape, std::int64_t begin, std::int64_t end) {
  const Tiling tiling(scene, shape);
  Extent extent;
  double most_squared = 0;
  for (std::int64_t index = begin; index < end; ++index) {
    const Tiling::Patch patch = tiling.patch(index, 1);
    const Point centre = tiling.centre(scene, patch);
    for (int down = 0; down < shape.height; ++down) {
      for (int across = 0; across < shape.width; ++across) {
        const Pixel pixel = tiling.pixel(scene, patch, down, across);
        if (!is_finite(pixel.coordinates))
          extent.first_bad = std::min<std::int64_t>(extent.first_bad, pixel.index);
        extent.include(pixel.coordinates);
        const Point offset = scene.place(pixel.coordinates - centre);
        most_squared = std::max(most_squared, dot(offset, offset));
      }
    }
  }
  extent.radius = std::sqrt(most_squared);
  return extent;
}

}  // namespace

Patches patches_on(cpu::Context& /*context*/) {
  return {cpu_patch_for(float_lanes()), std::nullopt};
}

Extent survey(cpu::Context& context, const Scene& scene) {
  const PatchShape shape = patches_on(context).usual;
  Extent whole;
  std::mutex mutex;
  context.parallel_for(Tiling(scene, shape).patch_count(), kGrainPatches,
                       [&](std::int64_t begin, std::int64_t end) {
                         const Extent part = survey_patches(scene, shape, begin, end);
                         const std::scoped_lock lock(mutex);
                         whole.include(part.low);
                         whole.include(part.high);
                         whole.radius = std::max(whole.radius, part.radius);
                         whole.first_bad = std::min(whole.first_bad, part.first_bad);
                       });
  return whole;
}

Plan plan_on(cpu::Context& /*context*/, const Problem& problem) {
  return plan_for_cpu(problem, float_lanes(), cpu::thread_count());
}

}  // namespace numkiln::sar
