#include "spamm/threshold.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "spamm/root_sum.hpp"

namespace numkiln::tiled {
namespace {

using Limits = std::numeric_limits<double>;

/// Of a threshold. What is left unopened below it then adds about a billionth to the bound.
constexpr double kNegligibleShare = 0x1p-32;
constexpr int kEdgeBits = std::countr_zero(unsigned{kEdges});
constexpr int kOctaveShift = Limits::digits - 1;
constexpr int kTwoOctavesShift = kOctaveShift + 1;
/// Products that agree to a millionth count as a tie, unless there are very many.
constexpr int kTieShift = kOctaveShift - 20;
/// The shift with which one bracket spans all numbers.
constexpr int kWidestShift = 63 - kEdgeBits;

UInt64 bits_of(double value) { return std::bit_cast<UInt64>(value); }
double value_of(UInt64 bits) { return std::bit_cast<double>(bits); }

double finite_largest(const Extent& extent) { return std::min(extent.largest, Limits::max()); }

double cutoff_below(double threshold, const Extent& extent) {
  if (threshold == 0) return 0;
  return std::max(std::min(threshold, finite_largest(extent)) * kNegligibleShare,
                  Limits::denorm_min());
}

/// A threshold that meets the tolerance even if every product lies just below it.
double safe_threshold(double tolerance, const Extent& extent) {
  const double terms = static_cast<double>(extent.inner) *
                       std::sqrt(static_cast<double>(extent.rows * extent.columns));
  return std::max(std::min(tolerance / (2 * std::max(terms, 1.0)), finite_largest(extent)),
                  Limits::denorm_min());
}

/// A threshold and what it does.
struct Point {
  UInt64 bits;
  Int64 kept;
  double bound;
};

class Search {
 public:
  Search(const Rule& rule, const Extent& extent, double rest, Survey survey)
      : rule_(rule), extent_(extent), rest_(rest), survey_(survey) {}

  Point at_threshold(double threshold) {
    survey(bits_of(threshold), 0, bits_of(threshold), 1);
    return point(0);
  }

  /// The highest threshold within a tolerance, or the one that keeps nearest to a share.
  Point best(Int64 sample_stride) {
    if (sample_stride == 1 || !survey_around_guess(sample_stride)) survey_widely(1);
    const auto [lower, upper] = narrow();
    const auto miss = [&](const Point& point) {
      return std::abs(static_cast<double>(point.kept) - target());
    };
    return is_by_share() && upper && miss(*upper) < miss(lower) ? *upper : lower;
  }

 private:
  [[nodiscard]] bool is_by_share() const { return rule_.kind == Rule::Kind::kKeep; }

  /// The bracket starts at a threshold that is allowed, if one is, and ends above all that matter.
  void survey_widely(Int64 stride) {
    if (is_by_share()) {
      const UInt64 top = bits_of(2 * finite_largest(extent_)) + 1;
      const UInt64 span = UInt64{kEdges - 1} << kTwoOctavesShift;
      survey_from(top - std::min(top, span), kTwoOctavesShift, stride);
      if (stride == 1 && !is_allowed(point(0))) survey_from(0, kWidestShift, stride);
      return;
    }
    // No product above the tolerance can be skipped.
    const UInt64 low = bits_of(safe_threshold(rule_.value, extent_));
    const UInt64 high = std::max(bits_of(std::min(rule_.value, finite_largest(extent_))), low);
    survey_from(low, static_cast<int>(std::bit_width((high - low) / (kEdges - 1))), stride);
  }

  /// One step of a sample's bracket, around where it crosses the rule. False if the threshold
  /// proves to lie elsewhere.
  bool survey_around_guess(Int64 stride) {
    survey_widely(stride);
    const int edge = first_refused_edge(0);
    if (edge == 0 || edge == kEdges) return false;
    const auto excess = [&](const Point& point) {
      return is_by_share() ? target() - static_cast<double>(point.kept) : point.bound - rule_.value;
    };
    const Point lower = point(edge - 1);
    const double share = excess(lower) / (excess(lower) - excess(point(edge)));
    if (!(share >= 0) || bracket_.shift < kEdgeBits) return false;
    const auto step = static_cast<double>(UInt64{1} << bracket_.shift);
    const UInt64 guess = lower.bits + static_cast<UInt64>(share * step);
    const UInt64 low = guess - std::min(guess, static_cast<UInt64>(step / 2));
    // The cutoff of a tolerance is fixed, and must stay below every edge.
    if (value_of(low) < cutoff_for(rule_, extent_)) return false;
    survey_from(low, bracket_.shift - kEdgeBits, 1);
    return is_allowed(point(0)) && !is_allowed(point(kEdges - 1));
  }

  [[nodiscard]] double target() const {
    return rule_.value * static_cast<double>(extent_.products());
  }

  [[nodiscard]] bool is_allowed(const Point& point) const {
    return is_by_share() ? static_cast<double>(point.kept) >= target() : point.bound <= rule_.value;
  }

  /// Or kEdges. By bisection, since the roots in each point are much of a small product's time.
  [[nodiscard]] int first_refused_edge(int first) const {
    for (int end = kEdges; first < end;) {
      const int middle = std::midpoint(first, end);
      if (is_allowed(point(middle))) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }

  /// Whether the products between two thresholds are too few for another survey.
  [[nodiscard]] bool is_settled(const Point& lower, const Point& upper) const {
    // Below this many kept products a survey takes microseconds, and the search is exact.
    constexpr Int64 kManyProducts = Int64{1} << 18;
    constexpr Int64 kKeptForOneSpare = 128;
    constexpr Int64 kKeptForOneAmiss = 32;
    const Int64 open = lower.kept - upper.kept;
    if (open <= std::max<Int64>(rule_.spare_products, 1) || bracket_.shift == 0) return true;
    if (open > extent_.products() / kKeptForOneSpare) return false;
    if (bracket_.shift <= kTieShift) return true;
    if (is_by_share()) return open <= lower.kept / kKeptForOneAmiss;
    return lower.kept >= kManyProducts && open <= lower.kept / kKeptForOneSpare;
  }

  /// The last threshold that the rule allows, and the first that it does not.
  std::pair<Point, std::optional<Point>> narrow() {
    Point lower = point(0);
    std::optional<Point> upper;
    if (!is_allowed(lower)) return {lower, upper};
    for (;;) {
      const int edge = first_refused_edge(1);
      if (edge > 1) lower = point(edge - 1);
      if (edge < kEdges) upper = point(edge);
      if (!upper || is_settled(lower, *upper)) return {lower, upper};
      survey_from(lower.bits, std::max(bracket_.shift - kEdgeBits, 0), 1);
    }
  }

  void survey_from(UInt64 low, int shift, Int64 stride) {
    survey(low, shift, std::min(low + (UInt64{kEdges - 1} << shift), bits_of(Limits::infinity())),
           stride);
  }

  void survey(UInt64 low, int shift, UInt64 top, Int64 stride) {
    constexpr int kMostExponent = 1000;
    const double cutoff =
        is_by_share() ? cutoff_below(value_of(low), extent_) : cutoff_for(rule_, extent_);
    const double size = std::min(value_of(top), finite_largest(extent_));
    const int exponent = std::clamp(std::ilogb(size), -kMostExponent, kMostExponent);
    bracket_ = {low, shift, top, cutoff, std::ldexp(1.0, -exponent)};
    tally_ = survey_(bracket_, stride);
    stride_ = stride;
  }

  /// Of a sample, it is scaled up to the whole.
  [[nodiscard]] Point point(int edge) const {
    const double scaled = std::sqrt(tally_.squares[edge]) + std::sqrt(tally_.unopened_squares);
    return {bracket_.edge_bits(edge), tally_.kept[edge] * stride_,
            (std::sqrt(static_cast<double>(stride_)) * scaled / bracket_.scale + rest_) *
                kRoundingRoom};
  }

  Rule rule_;
  Extent extent_;
  double rest_;
  Survey survey_;
  Bracket bracket_{};
  Tally tally_{};
  Int64 stride_ = 1;
};

}  // namespace

Int64 Extent::products() const {
  Int64 count = 0;
  return __builtin_mul_overflow(rows * columns, inner, &count) ? std::numeric_limits<Int64>::max()
                                                               : count;
}

Tally add_tallies(Tally left, const Tally& right) {
  for (int edge = 0; edge < kEdges; ++edge) {
    left.squares[edge] += right.squares[edge];
    left.kept[edge] += right.kept[edge];
  }
  left.unopened_squares += right.unopened_squares;
  return left;
}

double cutoff_for(const Rule& rule, const Extent& extent) {
  // The safe threshold is far below the one that will be found.
  constexpr double kHeadroom = 0x1p16;
  switch (rule.kind) {
    case Rule::Kind::kThreshold: return cutoff_below(rule.value, extent);
    case Rule::Kind::kTolerance: {
      const double safe = safe_threshold(rule.value, extent);
      return std::min(cutoff_below(safe * kHeadroom, extent), safe);
    }
    default: return 0;
  }
}

SpammReport find_threshold(const Rule& rule, const Extent& extent, double rest, Int64 sample_stride,
                           Survey survey) {
  Search search(rule, extent, rest, survey);
  const Point found = [&] {
    // The sum turns -0 into 0, whose bits are the lowest.
    if (rule.kind == Rule::Kind::kThreshold) return search.at_threshold(rule.value + 0.0);
    if (rule.kind == Rule::Kind::kKeep) {
      return rule.value == 1 ? search.at_threshold(0) : search.best(sample_stride);
    }
    return rule.value == 0 ? search.at_threshold(Limits::denorm_min()) : search.best(sample_stride);
  }();
  return {found.bound, value_of(found.bits), found.kept, extent.products()};
}

}  // namespace numkiln::tiled
