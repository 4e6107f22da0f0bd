// Scans some points for a block of queries, tile by tile.
//
// A tile is scored either by its keys, or at a half or a quarter of the cost by a filter, whose
// survivors are then measured. Data that lets too many survive goes back to the keys.

#if defined(NUMKILN_NEIGHBORS_CPU_SCANNER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_SCANNER_INL
#undef NUMKILN_NEIGHBORS_CPU_SCANNER_INL
#else
#define NUMKILN_NEIGHBORS_CPU_SCANNER_INL
#endif

#include <numeric>
#include <optional>

#include "core/interrupt.hpp"
#include "neighbors/cpu/in_place-inl.hpp"
#include "neighbors/cpu/integer_filter-inl.hpp"
#include "neighbors/cpu/lists-inl.hpp"
#include "neighbors/cpu/survivors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// In place of a filter, where the scores are the keys.
inline constexpr std::nullptr_t kNoFilter = nullptr;
template <class AnyFilter>
inline constexpr bool kFilters = !std::is_null_pointer_v<AnyFilter>;

/// Visits 0 up to `count` by steps of the golden ratio. In their own order, points that drift
/// towards a query would each displace the last.
template <class Body>
HWY_INLINE void for_each_scattered(Int64 count, const Body& body) {
  auto step = static_cast<Int64>(0.618 * static_cast<double>(count));
  while (count > 1 && std::gcd(step, count) != 1) ++step;
  for (Int64 done = 0, at = 0; done < count; ++done, at += at + step < count ? step : step - count)
    body(at);
}

template <class KeysOfSpace>
class Scanner {
 public:
  using T = typename KeysOfSpace::T;

  /// `most_points` is the longest stretch that will be scanned.
  Scanner(KeysOfSpace keys, const Space& space, const Request& request, Int64 most_points)
      : keys_(keys),
        space_(space),
        request_(request),
        tile_points_(std::min(Tile<T>::capacity(space.dimension),
                              round_up(most_points + 1, kBlockPoints<T>))),
        tile_(space.dimension, tile_points_) {}

  /// Offers the points of `cloud` from `begin` up to `end` to the lists.
  void scan(const T* cloud, Int64 begin, Int64 end, Lists<T>& lists) {
    cloud_ = cloud;
    queries_ = static_cast<const T*>(request_.queries) + lists.first() * space_.dimension;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    if constexpr (kHasFilter && std::is_same_v<T, float>) {
      if (IntegerFilter::suits(space_)) return scan_with<IntegerFilter>(begin, end, lists);
    }
#endif
    scan_with<RealFilter<T>>(begin, end, lists);
  }

 private:
  using V = hn::Vec<Reals<T>>;
  static constexpr bool kHasFilter = std::is_same_v<KeysOfSpace, Keys<T, Norm::kSquares, false>>;
  static constexpr Int64 kFewWanted = 2;
  static constexpr int kFewQueries = 3;
  /// Fewer queries do not make up for centring the points.
  static constexpr Int64 kLeastFilteredQueries = 12;

  /// A survivor takes about as long as the filter saves on so many pairs. In few dimensions, most
  /// of that is for finding it.
  [[nodiscard]] Int64 pairs_per_survivor() const {
    return std::min<Int64>(4 + 128 / space_.dimension, 12) * kLanes<T>;
  }

  template <class Filter>
  void scan_with(Int64 begin, Int64 end, Lists<T>& lists) {
    const int dimension = space_.dimension;
    std::optional<Filter> filter;
    Int64 filters_from = points_before_filter(end - begin, lists.size());
    Int64 scanned = 0;
    const auto scan_tile = [&](Int64 first, Int64 count) {
      const Int64 done = scan_in_place(first, count, lists);
      if (done == count) return;
      tile_.load(cloud_, first + done, count - done);
      if (scanned < filters_from) {
        score_tile(keys_, queries_, dimension, lists, kNoFilter);
      } else if constexpr (kHasFilter) {
        if (!filter)
          filter.emplace(
              Filtered<T>{space_, cloud_ + begin * dimension, end - begin, queries_, lists.size()});
        tile_.convert(*filter);
        score_tile(typename Filter::Step{}, filter->rows(), filter->row_length(), lists, *filter);
        const Int64 fair =
            tile_points_ / pairs_per_survivor() + (scanned == 0 ? 4 * kFewWanted : 1);
        // The lists may get tighter, so try again after twice as many points.
        if (survivors_.finish() > lists.size() * fair) filters_from = 2 * (scanned + count);
      }
    };
    // Few queries are bound by memory, which is quickest over long stretches.
    const Int64 stretch = tile_points_ * (lists.size() <= kFewQueries ? 8 : 1);
    for_each_scattered(ceil_div(end - begin, stretch), [&](Int64 number) {
      const Int64 stop = std::min(begin + (number + 1) * stretch, end);
      for (Int64 first = begin + number * stretch; first < stop; first += tile_points_) {
        check_interrupt();
        scan_tile(first, std::min(stop - first, tile_points_));
        scanned += tile_points_;
      }
    });
  }

  /// Among the first n points, about k / n of the pairs make it into a list.
  [[nodiscard]] Int64 points_before_filter(Int64 points, Int64 queries) const {
    const bool pays =
        can_filter(space_) && queries >= kLeastFilteredQueries && points * space_.dimension >= 8192;
    if (!pays) return std::numeric_limits<Int64>::max();
    if (request_.counts != nullptr || request_.k <= kFewWanted) return 0;
    return std::min(request_.k, points) * pairs_per_survivor();
  }

  /// For very few queries. Returns how many of the points it has scanned.
  Int64 scan_in_place(Int64 first, Int64 count, Lists<T>& lists) {
    const int dimension = space_.dimension;
    const T* const rows = cloud_ + first * dimension;
    const Int64 whole = count / kBlockPoints<T> * kBlockPoints<T>;
    tile_.stand_for(first, whole);
    HWY_ALIGN T least[kFewQueries][kLanes<T>];
    if constexpr (kHasFilter) {
      if (lists.size() <= kFewQueries && AnyOrder<T>::suits(space_)) {
        AnyOrder<T> filter(space_);
        for (Int64 q = 0; q < lists.size(); ++q) {
          if (!filter.score(rows, whole, queries_ + q * dimension, scores_ + q * whole, least[q]))
            return 0;
        }
        for (Int64 q = 0; q < lists.size(); ++q)
          harvest(q, lists[q], filter, scores_ + q * whole, least[q]);
        survivors_.finish();
        return whole;
      }
    }
    if (lists.size() > 1 || space_.norm() == Norm::kMaximum ||
        !keys_in_place(keys_, dimension, rows, whole, queries_, scores_, least[0])) {
      return 0;
    }
    harvest(0, lists[0], kNoFilter, scores_, least[0]);
    return whole;
  }

  template <class Step, class AnyFilter>
  void score_tile(Step step, const T* rows, int row_length, Lists<T>& lists, AnyFilter& filter) {
    HWY_ALIGN T least[kQueries * kLanes<T>];
    for (Int64 first = 0; first < lists.size();) {
      const int count = lists.size() - first >= kQueries ? kQueries : 1;
      if (count == kQueries) {
        tile_.template score<kQueries>(step, rows + first * row_length, row_length, scores_, least);
      } else {
        tile_.template score<1>(step, rows + first * row_length, row_length, scores_, least);
      }
      for (int q = 0; q < count; ++q, ++first) {
        harvest(first, lists[first], filter, scores_ + q * tile_.width(), least + q * kLanes<T>);
      }
    }
  }

  /// The highest score that the list could use.
  template <class AnyFilter>
  HWY_INLINE T cutoff(Int64 query, const Nearest<T>& list, AnyFilter& filter) const {
    if constexpr (kFilters<AnyFilter>) return filter.cutoff(query, list.worst_key());
    if (list.would_take(list.worst_key(), tile_.first_id())) return list.worst_key();
    // A tie with any of these points is lost, which spares a look at every duplicate.
    return list.worst_key() == 0 ? -1
                                 : std::bit_cast<T>(std::bit_cast<Id<T>>(list.worst_key()) - 1);
  }

  template <class AnyFilter>
  HWY_INLINE void harvest(Int64 query, Nearest<T>& list, AnyFilter& filter, const T* scores,
                          const T* least) {
    const Reals<T> d;
    if (list.is_closed()) return;
    T high = cutoff(query, list, filter);
    if (hn::AllFalse(d, hn::Le(hn::Load(d, least), hn::Set(d, high)))) return;
    T low = -kInfinity<T>;
    // An empty list first takes a few that fill it, and so need not look at most of the others.
    if (const Int64 needed = list.needed_to_fill(); needed > 0 && needed <= kLanes<T>) {
      T enough = needed == 1 ? hn::GetLane(least_of_lanes(hn::Load(d, least)))
                             : key_at(least, kLanes<T>, static_cast<int>(needed - 1));
      if constexpr (kFilters<AnyFilter>) enough = filter.with_room(query, enough);
      sweep<kFilters<AnyFilter>>(query, list, scores, low, std::min(enough, high));
      survivors_.measure();
      list.settle();
      low = enough;
      high = cutoff(query, list, filter);
    }
    if (low < high) sweep<kFilters<AnyFilter>>(query, list, scores, low, high);
  }

  /// Offers the points that score above `low` and at most `high`.
  template <bool Filters>
  HWY_NOINLINE void sweep(Int64 query, Nearest<T>& list, const T* scores, T low, T high) {
    const Reals<T> d;
    const V highest = hn::Set(d, high);
    // The places go through a buffer, since a branch on each vector would often be mispredicted.
    int places[kMostTilePoints / kBlockPoints<T> + 1];
    int blocks = 0;
    for (int at = 0; at < tile_.width(); at += kBlockPoints<T>) {
      V lowest = hn::Load(d, scores + at);
      for (int v = 1; v < kBlockVectors; ++v)
        lowest = hn::Min(lowest, hn::Load(d, scores + at + v * kLanes<T>));
      places[blocks] = at;
      blocks += hn::AllFalse(d, hn::Le(lowest, highest)) ? 0 : 1;
    }
    for (const int first : std::span(places, blocks)) {
      std::uint64_t passing = 0;
      for (int lane = 0; lane < kBlockPoints<T>; lane += kLanes<T>) {
        const V score = hn::Load(d, scores + first + lane);
        passing |= std::uint64_t{bits_of<T>(
                       hn::And(hn::Gt(score, hn::Set(d, low)), hn::Le(score, highest)))}
                   << lane;
      }
      take<Filters>(query, list, scores, first, passing);
    }
  }

  template <bool Filters>
  HWY_INLINE void take(Int64 query, Nearest<T>& list, const T* scores, int first,
                       std::uint64_t passing) {
    for (; passing != 0; passing &= passing - 1) {
      const int place = first + std::countr_zero(passing);
      const Id<T> id = tile_.id(place);
      if (id == kNobody) continue;
      if (!Filters) {
        list.offer_one(scores[place], id);
        continue;
      }
      const int dimension = space_.dimension;
      survivors_.add(list, id, queries_ + query * dimension, cloud_ + Int64{id} * dimension);
    }
  }

  KeysOfSpace keys_;
  const Space& space_;
  const Request& request_;
  Int64 tile_points_;
  Tile<T> tile_;
  const T* cloud_ = nullptr;
  const T* queries_ = nullptr;
  Survivors<T> survivors_{space_.dimension};
  alignas(kCacheLine) T scores_[kQueries * kMostTilePoints];
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
