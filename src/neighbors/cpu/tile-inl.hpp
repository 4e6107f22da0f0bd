// A tile of points in the cache, and the scores of a few queries against it.
//
// The inner loop keeps the scores of kQueries queries and one block of points in registers. It has
// no branch: it stores them, and the least in each lane, for the scan to look at afterwards.

#if defined(NUMKILN_NEIGHBORS_CPU_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_TILE_INL
#undef NUMKILN_NEIGHBORS_CPU_TILE_INL
#else
#define NUMKILN_NEIGHBORS_CPU_TILE_INL
#endif

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "neighbors/cpu/planes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// With kQueries, these fill the registers.
inline constexpr int kBlockVectors = HWY_TARGET <= HWY_AVX3 ? 4 : 2;
inline constexpr int kQueries = 6;
inline constexpr int kMostTilePoints = 1024;

template <class T>
inline constexpr int kBlockPoints = kBlockVectors * kLanes<T>;

/// Each block of points has a plane for each axis, and one at which the sums start.
template <class T>
class Tile {
 public:
  /// The most points in a tile, which fills a part of the second cache.
  static Int64 capacity(int dimension) {
    const Int64 fitting = 128 * kKiB / (dimension * Int64{sizeof(T)});
    return round_up(std::clamp<Int64>(fitting, 1, kMostTilePoints), kBlockPoints<T>);
  }

  Tile(int dimension, Int64 most_points) : dimension_(dimension), most_points_(most_points) {}

  /// A multiple of kBlockPoints.
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] Id<T> first_id() const { return first_id_; }
  /// kNobody for an invalid or absent point.
  [[nodiscard]] Id<T> id(int place) const {
    return is_whole_ || present_[place] < kInfinity<T> ? first_id_ + place : kNobody;
  }

  void load(const T* cloud, Int64 first, Int64 count) {
    if (!memory_) {
      memory_ = allocate_host((dimension_ + 2) * most_points_ * Int64{sizeof(T)});
      present_ = static_cast<T*>(memory_->address());
      blocks_ = present_ + most_points_;
    }
    first_id_ = static_cast<Id<T>>(first);
    width_ = static_cast<int>(round_up(count, kBlock));
    is_whole_ = count == width_;
    for (int at = 0; at < width_; at += kBlock) {
      const Int64 rows = std::min<Int64>(count - at, kBlock);
      is_whole_ &= fill_planes(cloud + (first + at) * dimension_, dimension_, rows, kBlock,
                               block(at), kBlock);
    }
    for (int at = 0; !is_whole_ && at < width_; at += kBlock)
      std::copy_n(block(at), kBlock, present_ + at);
  }

  /// Stands for whole blocks of valid points that were scored without loading them.
  void stand_for(Int64 first, Int64 count) {
    first_id_ = static_cast<Id<T>>(first);
    width_ = static_cast<int>(count);
    is_whole_ = true;
  }

  /// Turns the loaded points into those of a filter.
  template <class Filter>
  void convert(const Filter& filter) {
    for (int at = 0; at < width_; at += kBlock) filter.convert(block(at));
  }

  /// Writes `width()` scores for each of `Count` rows, and a vector of the least.
  template <int Count, class Step>
  HWY_NOINLINE void score(Step step, const T* HWY_RESTRICT rows, int row_length,
                          T* HWY_RESTRICT scores, T* HWY_RESTRICT least) const {
    const Reals<T> d;
    const int dimension = dimension_;
    const int width = width_;
    for (int q = 0; q < Count; ++q) hn::Store(hn::Set(d, kInfinity<T>), d, least + q * kLanes<T>);
    for (int at = 0; at < width; at += kBlock) {
      const T* plane = block(at);
      hn::Vec<Reals<T>> sums[Count][kBlockVectors];
      for (int v = 0; v < kBlockVectors; ++v) {
        const auto start = Step::kStartsAtLastPlane
                               ? hn::Load(d, plane + dimension * kBlock + v * kLanes<T>)
                               : hn::Zero(d);
        for (int q = 0; q < Count; ++q) sums[q][v] = start;
      }
      int axis = 0;
      do {
        hn::Vec<Reals<T>> points[kBlockVectors];
        for (int v = 0; v < kBlockVectors; ++v) points[v] = hn::Load(d, plane + v * kLanes<T>);
        for (int q = 0; q < Count; ++q) {
          const auto query = hn::Set(d, rows[Int64{q} * row_length + axis]);
          for (int v = 0; v < kBlockVectors; ++v)
            sums[q][v] = step.add(sums[q][v], query, points[v], axis);
        }
        plane += kBlock;
      } while (++axis < row_length);
      for (int q = 0; q < Count; ++q) keep(sums[q], scores + q * width + at, least + q * kLanes<T>);
    }
  }

 private:
  static constexpr int kBlock = kBlockPoints<T>;

  static HWY_INLINE void keep(const hn::Vec<Reals<T>> (&sums)[kBlockVectors], T* scores, T* least) {
    const Reals<T> d;
    auto lowest = hn::Load(d, least);
    for (int v = 0; v < kBlockVectors; ++v) {
      hn::Store(sums[v], d, scores + v * kLanes<T>);
      lowest = hn::Min(lowest, sums[v]);
    }
    hn::Store(lowest, d, least);
  }

  [[nodiscard]] T* block(int place) const { return blocks_ + Int64{place} * (dimension_ + 1); }

  int dimension_;
  Int64 most_points_;
  /// A scan that stays in place needs none.
  std::shared_ptr<detail::Buffer> memory_;
  /// Unless the tile is whole, the first coordinate of each point.
  T* present_ = nullptr;
  T* blocks_ = nullptr;
  int width_ = 0;
  Id<T> first_id_ = 0;
  /// Whether every place has a valid point.
  bool is_whole_ = true;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
