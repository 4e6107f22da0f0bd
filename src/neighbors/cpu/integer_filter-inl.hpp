// The filter in 16-bit integers, for float32. One instruction multiplies two coordinates in each
// lane, so it is about twice as fast as RealFilter, whose interface it has.
//
// Its planes and scores are integers in the bits of floats. Scores are raised into the range in
// which those bits order as the floats do, so the rest of the scan need not know.

#if defined(NUMKILN_NEIGHBORS_CPU_INTEGER_FILTER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_INTEGER_FILTER_INL
#undef NUMKILN_NEIGHBORS_CPU_INTEGER_FILTER_INL
#else
#define NUMKILN_NEIGHBORS_CPU_INTEGER_FILTER_INL
#endif

#include <bit>

#include "neighbors/cpu/filter-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
class IntegerFilter {
 public:
  using V = hn::Vec<Reals<float>>;

  /// In few dimensions there is little to gain, and in many the sums leave a coordinate few bits.
  static bool suits(const Space& space) {
    return space.dimension >= 6 && space.dimension <= 1024 &&
           (HWY_TARGET == HWY_AVX2 || __builtin_cpu_supports("avx512vnni"));
  }

  struct Step {
    static constexpr bool kStartsAtLastPlane = true;

    static HWY_INLINE V add(V score, V query, V point, int /*axis*/ = 0) {
#if HWY_TARGET == HWY_AVX3
      // Highway has this instruction only in a target of its own, which is not built.
      asm("vpdpwssd %2, %1, %0" : "+v"(score.raw) : "v"(query.raw), "v"(point.raw));
#else
      // Given the two apart, GCC does all products first, and spills the sums to make room.
      decltype(score.raw) pairs;
      asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
          : "+x"(score.raw), "=&x"(pairs)
          : "x"(query.raw), "x"(point.raw));
#endif
      return score;
    }
  };

  explicit IntegerFilter(const Filtered<float>& work)
      : margin_(margin_in_integers(work.space)),
        dimension_(work.space.dimension),
        clamp_(std::floor(std::sqrt(kMostSquares / static_cast<float>(dimension_)))),
        origin_(work.origin()),
        scale_(scale_for(work)),
        rows_(work.query_count * row_length()),
        cutoffs_(work.query_count) {
    std::vector<std::int32_t> rounded(2 * row_length());
    for (Int64 query = 0; query < work.query_count; ++query) {
      round_query(work.queries + query * dimension_, rounded.data());
      std::int32_t squares = 0;
      for (int pair = 0; pair < row_length(); ++pair) {
        const std::int32_t even = -rounded[2 * pair];
        const std::int32_t odd = -rounded[2 * pair + 1];
        rows_[query * row_length() + pair] = std::bit_cast<float>((even & 0xFFFF) | odd << 16);
        squares += even * even + odd * odd;
      }
      cutoffs_[query].half_norm = squares / 2.0;
    }
  }

  [[nodiscard]] const float* rows() const { return rows_.data(); }
  [[nodiscard]] int row_length() const { return (dimension_ + 1) / 2; }

  /// Each pair of planes becomes one.
  void convert(float* planes) const {
    const Reals<float> d;
    const Ids<float> di;
    constexpr int kBlock = kBlockPoints<float>;
    for (float* const end = planes + kBlock; planes < end; planes += kLanes<float>) {
      const auto rounded = [&](int axis) HWY_ATTR {
        return axis < dimension_
                   ? round(d, hn::Load(d, planes + axis * kBlock), hn::Set(d, origin_[axis]))
                   : hn::Zero(di);
      };
      V squares = hn::Zero(d);
      for (int pair = 0; pair < row_length(); ++pair) {
        const V both = hn::BitCast(d, hn::Or(hn::And(rounded(2 * pair), hn::Set(di, 0xFFFF)),
                                             hn::ShiftLeft<16>(rounded(2 * pair + 1))));
        hn::Store(both, d, planes + pair * kBlock);
        squares = Step::add(squares, both, both);
      }
      const auto start = hn::Add(hn::ShiftRight<1>(hn::BitCast(di, squares)), hn::Set(di, kRaise));
      hn::Store(hn::BitCast(d, start), d, planes + dimension_ * kBlock);
    }
  }

  HWY_INLINE float cutoff(Int64 query, float key) {
    return cutoffs_[query].for_key(key, [&](float worst) {
      return as_score(margin_.cutoff(worst, scale_, cutoffs_[query].half_norm, root));
    });
  }

  [[nodiscard]] float with_room(Int64 query, float score) const {
    const double half_norm = cutoffs_[query].half_norm;
    const double apart = root(2 * (std::bit_cast<std::int32_t>(score) - kRaise + half_norm + 1));
    // Rounding seldom takes half of what it could.
    const double wider = apart * (1 + 2 * margin_.key_error) + 3 * margin_.rounding_floor;
    return as_score(wider * wider / 2 - half_norm);
  }

 private:
  /// Of any clamped row. A score then lies between -0.5 and 1.5 times this.
  static constexpr float kMostSquares = 1e9;
  /// Lifts all scores above the subnormal floats, and leaves them below infinity.
  static constexpr std::int32_t kRaise = 520'000'000;

  static float as_score(double score) {
    return score < 1.6e9 ? std::bit_cast<float>(static_cast<std::int32_t>(score + kRaise) + 1)
                         : kInfinity<float>;
  }

  /// The largest coordinate of a usual point comes to a third of the clamp.
  [[nodiscard]] float scale_for(const Filtered<float>& work) const {
    const float usual = Filtered<float>::median([&](int at) {
      float reach = 0;
      for (int axis = 0; axis < dimension_; ++axis)
        reach = std::max(reach, std::abs(work.sample(at)[axis] - origin_[axis]));
      return reach;
    });
    // Within these bounds, a difference that overflows is one that gets clamped anyway.
    return usual > 0 ? std::clamp(clamp_ / 3 / usual, 1e-30F, 1e30F) : 1;
  }

  /// Even a NaN comes out within the clamp.
  template <class D>
  HWY_INLINE hn::Vec<hn::RebindToSigned<D>> round(D d, hn::Vec<D> coordinates,
                                                  hn::Vec<D> origin) const {
    const auto scaled = hn::Mul(hn::Sub(coordinates, origin), hn::Set(d, scale_));
    return hn::NearestInt(hn::Min(hn::Max(scaled, hn::Set(d, -clamp_)), hn::Set(d, clamp_)));
  }

  /// The last vector may overlap the one before.
  void round_query(const float* row, std::int32_t* rounded) const {
    const hn::FixedTag<float, 4> d;
    for (int next = 0; next < dimension_; next += 4) {
      const int axis = std::min(next, dimension_ - 4);
      hn::StoreU(round(d, hn::LoadU(d, row + axis), hn::LoadU(d, &origin_[axis])),
                 hn::RebindToSigned<decltype(d)>(), rounded + axis);
    }
  }

  Margin margin_;
  int dimension_;
  float clamp_;
  std::vector<float> origin_;
  float scale_;
  std::vector<float> rows_;
  std::vector<Cutoff<float>> cutoffs_;
};
#endif

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
