// Where the pixels of one patch lie in the tables of a batch of pulses.

#if defined(NUMKILN_SAR_CPU_RANGING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SAR_CPU_RANGING_INL
#undef NUMKILN_SAR_CPU_RANGING_INL
#else
#define NUMKILN_SAR_CPU_RANGING_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <numeric>

#include "sar/cpu/vectors-inl.hpp"
#include "sar/plan.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::sar::HWY_NAMESPACE {

/// The lines of their tables that one patch needs stay in the first cache for the next.
inline constexpr int kBatch = 16;

/// The pulses of a batch, side by side. The last is repeated to fill it.
struct Batch {
  Batch(const Projection& work, int legs, int first)
      : count(std::min(kBatch, work.count - first)), has_next(first + 2 * kBatch <= work.count) {
    for (int at = 0; at < kBatch; ++at) {
      const Pulse& pulse = work.pulses[first + std::min(at, count - 1)];
      for (int leg = 0; leg < legs; ++leg) {
        antennas[leg][0][at] = pulse.antennas[leg].x;
        antennas[leg][1][at] = pulse.antennas[leg].y;
        antennas[leg][2][at] = pulse.antennas[leg].z;
      }
      cells_per_metre[at] = pulse.cells_per_metre / legs;
      metres_per_cell[at] = legs / pulse.cells_per_metre;
      cell_of_start[at] = pulse.cell_of_start;
      turns_per_cell[at] = pulse.turns_per_cell;
      narrow_turns_per_cell[at] = static_cast<float>(pulse.turns_per_cell);
    }
  }

  HWY_ALIGN double antennas[2][3][kBatch];
  /// Of each leg.
  double cells_per_metre[kBatch];
  double metres_per_cell[kBatch];
  double cell_of_start[kBatch];
  double turns_per_cell[kBatch];
  float narrow_turns_per_cell[kBatch];
  int count;
  /// Whether a whole batch follows.
  bool has_next;
};

/// For one pulse. The cells count from `window`, and mostly lie within a vector's length of it.
struct Hits {
  std::int32_t window;
  IntVector cells;
  Vector t;
  Vector turns;
};

HWY_INLINE DoubleVector length_of(DoubleVector x, DoubleVector y, DoubleVector z) {
  return hn::Sqrt(hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z))));
}

/// With an offset v from the centre, at a distance r in direction d, a leg grows by
/// r (sqrt(1 + 2 s) - 1), where s r = d.v + v.v / 2 r. The lanes first find r and d for all pulses.
class SeriesRanger {
 public:
  struct Patch {
    void set(int lane, const Scene& scene, const Point& coordinates,
             const Point& centre_coordinates) {
      const Point v = scene.place(coordinates - centre_coordinates);
      x[lane] = static_cast<float>(v.x);
      y[lane] = static_cast<float>(v.y);
      z[lane] = static_cast<float>(v.z);
      squared[lane] = static_cast<float>(dot(v, v));
      if (lane == 0) centre = scene.place(centre_coordinates);
    }

    HWY_ALIGN float x[kLanes];
    float y[kLanes];
    float z[kLanes];
    float squared[kLanes];
    Point centre;
  };

  HWY_INLINE SeriesRanger(const Plan& plan, const Batch& batch, const Patch& patch)
      : batch_(batch), patch_(patch), legs_(plan.legs), terms_(plan.terms) {
    for (int at = 0; at < kBatch; at += kDoubleLanes) {
      const DoubleVector rate = load(batch.cells_per_metre + at);
      DoubleVector place = hn::Neg(load(batch.cell_of_start + at));
      for (int leg = 0; leg < legs_; ++leg) {
        const DoubleVector x = hn::Sub(all(patch.centre.x), load(batch.antennas[leg][0] + at));
        const DoubleVector y = hn::Sub(all(patch.centre.y), load(batch.antennas[leg][1] + at));
        const DoubleVector z = hn::Sub(all(patch.centre.z), load(batch.antennas[leg][2] + at));
        const DoubleVector length = length_of(x, y, z);
        const DoubleVector reciprocal = hn::Div(all(1.0), length);
        const DoubleVector factor = hn::Mul(rate, reciprocal);
        place = hn::MulAdd(length, rate, place);
        store_narrowed(hn::Mul(x, factor), sights_[leg].x + at);
        store_narrowed(hn::Mul(y, factor), sights_[leg].y + at);
        store_narrowed(hn::Mul(z, factor), sights_[leg].z + at);
        store_narrowed(hn::Mul(all(0.5), factor), sights_[leg].squared + at);
        store_narrowed(hn::Mul(reciprocal, load(batch.metres_per_cell + at)),
                       sights_[leg].to_ratio + at);
      }
      const DoubleVector cell = hn::Round(place);
      store_narrowed(hn::Sub(place, cell), offsets_ + at);
      store_narrowed(hn::Sub(cell, all(double{kMiddle})), windows_ + at);
    }
    // In a loop of its own, so that the chains of several pulses overlap.
    for (int pulse = 0; pulse < kBatch; ++pulse) {
      places_[pulse] = add_leg(sights_[0], pulse, all(offsets_[pulse]));
      if (legs_ == 2) places_[pulse] = add_leg(sights_[1], pulse, places_[pulse]);
    }
  }

  [[nodiscard]] HWY_INLINE Hits hits(int pulse) const {
    const Vector place = places_[pulse];
    const Vector rounded = hn::Add(place, all(kRounder + kMiddle));
    const Vector t = hn::Sub(place, hn::Sub(rounded, all(kRounder + kMiddle)));
    return {windows_[pulse],
            hn::Sub(hn::BitCast(Ints{}, rounded), hn::BitCast(Ints{}, all(kRounder))), t,
            fraction_of(t, all(batch_.narrow_turns_per_cell[pulse]))};
  }

 private:
  static constexpr int kMiddle = kLanes / 2;

  /// These give s r in cells, and `to_ratio` makes s of that.
  struct Sights {
    HWY_ALIGN float x[kBatch];
    float y[kBatch];
    float z[kBatch];
    float squared[kBatch];
    float to_ratio[kBatch];
  };

  [[nodiscard]] HWY_INLINE Vector add_leg(const Sights& sights, int pulse, Vector place) const {
    static constexpr auto kCoefficients = [] {
      std::array<float, kMostTerms + 1> coefficients{};
      for (int term = 1; term <= kMostTerms; ++term)
        coefficients[term] = static_cast<float>(root_coefficient(term));
      return coefficients;
    }();
    Vector w = hn::Mul(load(patch_.squared), all(sights.squared[pulse]));
    w = hn::MulAdd(load(patch_.z), all(sights.z[pulse]), w);
    w = hn::MulAdd(load(patch_.y), all(sights.y[pulse]), w);
    w = hn::MulAdd(load(patch_.x), all(sights.x[pulse]), w);
    const Vector s = hn::Mul(w, all(sights.to_ratio[pulse]));
    Vector series = all(kCoefficients[terms_]);
    for (int term = terms_ - 1; term > 1; --term)
      series = hn::MulAdd(series, s, all(kCoefficients[term]));
    return hn::MulAdd(w, hn::MulAdd(series, s, all(1.0F)), place);
  }

  Vector places_[kBatch];
  Sights sights_[2];
  float offsets_[kBatch];
  std::int32_t windows_[kBatch];
  const Batch& batch_;
  const Patch& patch_;
  int legs_;
  int terms_;
};

/// Finds each pixel's range in float64.
class ExactRanger {
 public:
  struct Patch {
    void set(int lane, const Scene& scene, const Point& coordinates, const Point& /*centre*/) {
      const Point point = scene.place(coordinates);
      x[lane] = point.x;
      y[lane] = point.y;
      z[lane] = point.z;
    }

    HWY_ALIGN double x[kLanes];
    double y[kLanes];
    double z[kLanes];
  };

  HWY_INLINE ExactRanger(const Plan& plan, const Batch& batch, const Patch& patch) {
    const DoubleVector period = all(static_cast<double>(plan.resolution.cells));
    for (int pulse = 0; pulse < batch.count; ++pulse) {
      for (int at = 0; at < kLanes; at += kDoubleLanes) {
        DoubleVector place = all(-batch.cell_of_start[pulse]);
        for (int leg = 0; leg < plan.legs; ++leg) {
          const auto& antenna = batch.antennas[leg];
          const DoubleVector length =
              length_of(hn::Sub(load(patch.x + at), all(antenna[0][pulse])),
                        hn::Sub(load(patch.y + at), all(antenna[1][pulse])),
                        hn::Sub(load(patch.z + at), all(antenna[2][pulse])));
          place = hn::MulAdd(length, all(batch.cells_per_metre[pulse]), place);
        }
        DoubleVector cell = hn::Round(place);
        store_narrowed(hn::Sub(place, cell), t_[pulse] + at);
        if (plan.wraps)
          cell = hn::NegMulAdd(period, hn::Floor(hn::Div(hn::Add(cell, all(0.5)), period)), cell);
        const DoubleVector turns = hn::Mul(hn::Sub(place, cell), all(batch.turns_per_cell[pulse]));
        store_narrowed(hn::Sub(turns, hn::Round(turns)), turns_[pulse] + at);
        store_narrowed(cell, cells_[pulse] + at);
      }
    }
  }

  [[nodiscard]] HWY_INLINE Hits hits(int pulse) const {
    const std::int32_t* const cells = cells_[pulse];
    const std::int32_t window = std::midpoint(cells[0], cells[kLanes - 1]) - kLanes / 2;
    return {window, hn::Sub(hn::LoadU(Ints{}, cells), hn::Set(Ints{}, window)), load(t_[pulse]),
            load(turns_[pulse])};
  }

 private:
  HWY_ALIGN float t_[kBatch][kLanes];
  float turns_[kBatch][kLanes];
  std::int32_t cells_[kBatch][kLanes];
};

}  // namespace numkiln::sar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
