// Adds a block of pulses to the image.
//
// A vector holds a small patch of pixels, and a task a square of patches. Cells are so long that a
// patch's mostly fit one vector or two, so loads and permutations take the place of each gather.

#include <complex>
#include <vector>

#include "core/interrupt.hpp"
#include "runtime/cpu/simd.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "sar/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sar/cpu/project.cpp"
#include <hwy/foreach_target.h>

#include "sar/cpu/ranging-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::sar::HWY_NAMESPACE {
namespace {

constexpr PatchShape kShape = cpu_patch_for(kLanes);

/// `coefficient` takes a row of the table.
template <int Degree, class Coefficient>
HWY_INLINE Values evaluate_cells(const float* table, std::int64_t pitch, Vector t,
                                 const Coefficient& coefficient) {
  const float* row = table + 2 * Degree * pitch;
  Values sum{coefficient(row), coefficient(row + pitch)};
#pragma GCC unroll 8
  for (int power = Degree - 1; power >= 0; --power) {
    row -= 2 * pitch;
    sum = {hn::MulAdd(sum.re, t, coefficient(row)),
           hn::MulAdd(sum.im, t, coefficient(row + pitch))};
  }
  return sum;
}

/// Whether all are from 0 up to `end`.
HWY_INLINE bool lie_below(IntVector cells, int end) {
  const hn::RebindToUnsigned<Floats> d;
  return kLanes > 1 && hn::AllTrue(d, hn::Lt(hn::BitCast(d, cells), hn::Set(d, end)));
}

template <int Degree>
HWY_INLINE Values look_up(const float* table, std::int64_t pitch, const Hits& hits) {
  const float* const window = table + hits.window;
  if (HWY_LIKELY(lie_below(hits.cells, kLanes))) {
    const auto indices = hn::IndicesFromVec(Floats{}, hits.cells);
    return evaluate_cells<Degree>(window, pitch, hits.t, [&](const float* row) HWY_ATTR {
      return hn::TableLookupLanes(load(row), indices);
    });
  }
  if (const IntVector wide = hn::Add(hits.cells, hn::Set(Ints{}, kLanes / 2));
      lie_below(wide, 2 * kLanes)) {
    const auto indices = hn::IndicesFromVec(Floats{}, hn::And(wide, hn::Set(Ints{}, kLanes - 1)));
    const auto is_low = hn::RebindMask(Floats{}, hn::Lt(wide, hn::Set(Ints{}, kLanes)));
    return evaluate_cells<Degree>(
        window - kLanes / 2, pitch, hits.t, [&](const float* row) HWY_ATTR {
          return hn::IfThenElse(is_low, hn::TableLookupLanes(load(row), indices),
                                hn::TableLookupLanes(load(row + kLanes), indices));
        });
  }
  const IntVector cells = hn::Add(hits.cells, hn::Set(Ints{}, hits.window));
  return evaluate_cells<Degree>(table, pitch, hits.t, [&](const float* row) HWY_ATTR {
    return hn::GatherIndex(Floats{}, row, cells);
  });
}

/// Another core wrote them. The next batch sees a patch at about the same cells as this one.
template <int Degree>
HWY_INLINE void prefetch_cells(const float* table, std::int64_t pitch, std::int32_t window) {
  for (int row = 0; row < 2 * (Degree + 1); ++row) {
    for (const int end : {0, kLanes}) __builtin_prefetch(table + row * pitch + window + end, 0, 2);
  }
}

struct Totals {
  HWY_INLINE void add(const Values& values) {
    HWY_ALIGN float narrow[2 * kLanes];
    hn::Store(values.re, Floats{}, narrow);
    hn::Store(values.im, Floats{}, narrow + kLanes);
    for (int at = 0; at < 2 * kLanes; at += kDoubleLanes) {
      const auto wide =
          hn::PromoteTo(Doubles{}, hn::LoadU(hn::Rebind<float, Doubles>{}, narrow + at));
      hn::StoreU(hn::Add(load(parts + at), wide), Doubles{}, parts + at);
    }
  }

  /// The real ones, then the imaginary ones.
  HWY_ALIGN double parts[2 * kLanes];
};

template <class Ranger>
struct Held {
  Ranger::Patch patch;
  Totals totals;
};

template <class Ranger, int Degree>
void add_batch(const Plan& plan, const Batch& batch, const float* tables,
               std::span<Held<Ranger>> patches) {
  const std::int64_t pitch = row_pitch(plan.resolution);
  const std::int64_t next_table = table_pitch(plan.resolution);
  for (int turn = 0; Held<Ranger> & held : patches) {
    const Ranger ranger(plan, batch, held.patch);
    if (batch.has_next) {
      const int pulse = turn++ % kBatch;
      prefetch_cells<Degree>(tables + (kBatch + pulse) * next_table, pitch,
                             ranger.hits(pulse).window);
    }
    Values sum = zeros();
    for (int pulse = 0; pulse < batch.count; ++pulse) {
      const Hits hits = ranger.hits(pulse);
      sum = add_product(sum, look_up<Degree>(tables + pulse * next_table, pitch, hits),
                        turned_by(hits.turns));
    }
    held.totals.add(sum);
  }
}

template <class T>
void add_to_pixel(void* sums, std::int64_t index, std::complex<double> value) {
  std::complex<T>& total = static_cast<std::complex<T>*>(sums)[index];
  total = std::complex<T>(std::complex<double>(total) + value);
}

template <class Ranger>
void project_with(const Plan& plan, const Projection& work, int band_height, std::int64_t begin,
                  std::int64_t end) {
  constexpr std::array kByDegree{add_batch<Ranger, 1>,          add_batch<Ranger, 2>,
                                 add_batch<Ranger, 3>,          add_batch<Ranger, 4>,
                                 add_batch<Ranger, 5>,          add_batch<Ranger, 6>,
                                 add_batch<Ranger, kMostDegree>};
  const Scene scene = work.scene;
  const Tiling tiling = work.tiling;
  std::vector<Held<Ranger>> patches(end - begin);
  // Those past the edge are negative.
  std::vector<std::array<std::int64_t, kLanes>> indices(patches.size());
  for (std::size_t at = 0; at < patches.size(); ++at) {
    const Tiling::Patch patch = tiling.patch(begin + static_cast<std::int64_t>(at), band_height);
    const Point centre = tiling.centre(scene, patch);
    for (int lane = 0; lane < kLanes; ++lane) {
      const Pixel pixel = tiling.pixel(scene, patch, lane / kShape.width, lane % kShape.width);
      patches[at].patch.set(lane, scene, pixel.coordinates, centre);
      indices[at][lane] = pixel.is_real ? pixel.index : -1;
    }
  }
  for (int first = 0; first < work.count; first += kBatch) {
    check_interrupt();
    kByDegree[plan.resolution.degree - 1](
        plan, Batch(work, plan.legs, first),
        static_cast<const float*>(work.tables) + first * table_pitch(plan.resolution), patches);
  }
  const double unscale = 1 / scale_for(*work.level);
  for (std::size_t at = 0; at < patches.size(); ++at) {
    const double* const parts = patches[at].totals.parts;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (indices[at][lane] < 0) continue;
      const std::complex<double> value(parts[lane] * unscale, parts[kLanes + lane] * unscale);
      work.has_double_sums ? add_to_pixel<double>(work.sums, indices[at][lane], value)
                           : add_to_pixel<float>(work.sums, indices[at][lane], value);
    }
  }
}

void project_patches(const Plan& plan, const Projection& work, int band_height, std::int64_t begin,
                     std::int64_t end) {
  if (plan.ranging == Ranging::kExact)
    return project_with<ExactRanger>(plan, work, band_height, begin, end);
  project_with<SeriesRanger>(plan, work, band_height, begin, end);
}

int lanes_here() { return kLanes; }

}  // namespace
}  // namespace numkiln::sar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::sar {
namespace {

HWY_EXPORT(project_patches);
HWY_EXPORT(lanes_here);

/// The edge of a task, in patches. A larger one reads less of the tables for each pixel.
constexpr int kLongestEdge = 16;
constexpr int kShortestEdge = 2;
constexpr std::int64_t kTasksPerThread = 8;

}  // namespace

int float_lanes() { return HWY_DYNAMIC_DISPATCH(lanes_here)(); }

void project(cpu::Context& /*context*/, const Plan& plan, Projection work) {
  work.tiling = Tiling(work.scene, cpu_patch_for(float_lanes()));
  const std::int64_t patches = work.tiling.patch_count();
  int edge = kLongestEdge;
  while (edge > kShortestEdge &&
         patches < edge * edge * kTasksPerThread * (cpu::thread_count() - 1))
    edge /= 2;
  const std::int64_t size = edge * edge;
  cpu::run_tasks(ceil_div(patches, size), [&](std::int64_t task) {
    cpu::with_default_arithmetic([&] {
      HWY_DYNAMIC_DISPATCH(project_patches)(plan, work, edge, task * size,
                                            std::min((task + 1) * size, patches));
    });
  });
}

}  // namespace numkiln::sar
#endif
