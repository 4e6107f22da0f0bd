// A long row is taken as a matrix. The lanes hold neighbouring columns, and after a transposition
// neighbouring rows. So one row fills them, and each short transform stays in the first cache.

#if defined(NUMKILN_SIGNAL_CPU_ROW_AS_MATRIX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SIGNAL_CPU_ROW_AS_MATRIX_INL
#undef NUMKILN_SIGNAL_CPU_ROW_AS_MATRIX_INL
#else
#define NUMKILN_SIGNAL_CPU_ROW_AS_MATRIX_INL
#endif

#include <hwy/highway.h>

#include "core/interrupt.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "signal/cpu/moves-inl.hpp"
#include "signal/cpu/passes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::signal::HWY_NAMESPACE {

/// A group is as many columns or rows as there are lanes.
template <class T>
class RowAsMatrix {
 public:
  RowAsMatrix(const Transforms& work, const SplitPlan<T>& plan)
      : plan_(plan),
        ends_(work),
        height_(plan.columns.length()),
        width_(plan.rows.length()),
        given_(work.given()),
        shift_(work.shift),
        x_step_(2 * work.x_step()),
        y_step_(2 * work.y_step()),
        is_cached_(work.length() * std::int64_t{2 * sizeof(T)} <= kCachedBytes),
        together_(is_cached_ ? 1 : std::max<int>(kRunBytes / (kSlot<T> * sizeof(T)), 1)) {}

  [[nodiscard]] std::int64_t column_groups() const { return ceil_div(width_, kLanes<T>); }
  [[nodiscard]] std::int64_t row_groups() const { return ceil_div(height_, kLanes<T>); }

  /// For the slots of all groups of rows.
  [[nodiscard]] Array allocate_middle() const { return allocate_slots<T>(row_groups() * pitch()); }

  /// For the groups that are read together.
  [[nodiscard]] Array allocate_columns() const {
    const Array columns = allocate_slots<T>(together_ * column_pitch() / kSlot<T>);
    for (int group = 0; group < together_; ++group) {
      T* const slots = columns.mutable_data<T>() + group * column_pitch();
      std::fill(slots + height_ * kSlot<T>, slots + column_pitch(), 0);
    }
    return columns;
  }

  /// The groups that a thread should take at least.
  [[nodiscard]] int grain() const { return together_; }

  /// For a row, if its elements are neighbours and it fits the second cache beside the scratch.
  [[nodiscard]] cpu::Prefetcher prefetcher_for(const T* row, std::int64_t count,
                                               std::int64_t step) const {
    const std::int64_t bytes = count * std::int64_t{2 * sizeof(T)};
    return {row, step == 1 && bytes <= kCachedBytes ? bytes : 0,
            row_groups() * width_ * kSlotLines<T>};
  }

  void transform_columns(const T* x, std::int64_t begin, std::int64_t end, T* columns, T* middle,
                         cpu::Prefetcher ahead = {}) const {
    for (std::int64_t first = begin; first < end; first += together_) {
      const std::int64_t count = std::min<std::int64_t>(together_, end - first);
      const auto column = [&](std::int64_t at) { return columns + at * column_pitch(); };
      for_each_stretch(height_, count, [&](std::int64_t at, Stretch rows) HWY_ATTR {
        if (!is_cached_ && x_step_ == 2) prefetch_after(x, (first + at) * kLanes<T>, rows);
        read(x, (first + at) * kLanes<T>, rows, column(at));
      });
      for (std::int64_t at = 0; at < count; ++at) {
        run_passes<T>(plan_.columns.passes, column(at));
        ahead = turn(column(at), (first + at) * kLanes<T>, middle, ahead);
      }
    }
  }

  void transform_rows(T* middle, std::int64_t begin, std::int64_t end, T* y,
                      cpu::Prefetcher ahead = {}) const {
    for (std::int64_t first = begin; first < end; first += together_) {
      const std::int64_t count = std::min<std::int64_t>(together_, end - first);
      const auto row = [&](std::int64_t at) { return middle + (first + at) * pitch() * kSlot<T>; };
      for (std::int64_t at = 0; at < count; ++at) run_passes<T>(plan_.rows.passes, row(at));
      for_each_stretch(width_, count, [&](std::int64_t at, Stretch columns) HWY_ATTR {
        ahead = write(row(at), (first + at) * kLanes<T>, columns, y, ahead);
      });
    }
  }

 private:
  /// A longer row is not in the second cache. Memory delivers lone lines slowly, so several groups
  /// are then moved together, in runs of kRunBytes.
  static constexpr std::int64_t kCachedBytes = 256 * kKiB;
  static constexpr int kRunBytes = 512;
  /// Rows a power of two apart share a set of the cache, which has only so many ways.
  static constexpr int kStretch = 4;

  struct Stretch {
    std::int64_t begin;
    std::int64_t end;
  };

  /// The first walk down a fresh matrix touches all its pages, which can take seconds.
  HWY_INLINE void check_interrupt_at_row(std::int64_t row) const {
    constexpr int kRowsBetweenChecks = 256;
    if (HWY_UNLIKELY(!is_cached_ && row % kRowsBetweenChecks == 0)) check_interrupt();
  }

  /// Calls `visit(group, stretch)`, so that the groups advance side by side.
  template <class Visit>
  HWY_INLINE void for_each_stretch(std::int64_t length, std::int64_t groups,
                                   const Visit& visit) const {
    const std::int64_t step = is_cached_ ? length : kStretch;
    for (std::int64_t begin = 0; begin < length; begin += step) {
      check_interrupt_at_row(begin);
      for (std::int64_t group = 0; group < groups; ++group)
        visit(group, Stretch{begin, std::min(begin + step, length)});
    }
  }

  [[nodiscard]] std::int64_t column_pitch() const {
    return (row_groups() * kLanes<T> | 1) * kSlot<T>;
  }
  /// Odd, so that the groups fall into different sets of the caches.
  [[nodiscard]] std::int64_t pitch() const { return width_ | 1; }

  /// The processor does not foresee a walk down the columns.
  HWY_INLINE void prefetch_after(const T* x, std::int64_t left, Stretch rows) const {
    for (std::int64_t row = rows.end; row < rows.end + kStretch; ++row) {
      const auto first =
          reinterpret_cast<std::uintptr_t>(x) + 2 * sizeof(T) * (row * width_ + left);
      for (int line = 0; line < kSlotLines<T>; ++line)
        cpu::prefetch_line(first + line * kCacheLine);
    }
  }

  void read(const T* x, std::int64_t left, Stretch rows, T* column) const {
    const Ends<T> ends = ends_;
    const std::int64_t* const places = plan_.columns.places.data();
    const std::int64_t width = width_;
    const std::int64_t whole_end =
        x_step_ == 2 ? std::min(given_ - kLanes<T> + 1, rows.end * width) : 0;
    std::int64_t row = rows.begin;
    std::int64_t at = row * width + left;
    for (; at < whole_end; ++row, at += width)
      ends.put_run(x + 2 * at, column + places[row] * kSlot<T>);
    for (; row < rows.end; ++row, at += width) {
      T* const slot = column + places[row] * kSlot<T>;
      clear(slot);
      for (int lane = 0; lane < kLanes<T> && at + lane < given_; ++lane)
        ends.put_one(x + (at + lane) * x_step_, slot, lane);
    }
  }

  cpu::Prefetcher turn(const T* column, std::int64_t left, T* middle, cpu::Prefetcher ahead) const {
    const std::int64_t groups = row_groups();
    const std::int64_t group_step = pitch() * kSlot<T>;
    const std::int64_t count = std::min<std::int64_t>(kLanes<T>, width_ - left);
    const std::int64_t* const places = plan_.rows.places.data() + left;
    const T* const by_lane = plan_.by_lane.data() + left * kSlot<T>;
    const std::complex<T>* const by_group = plan_.by_group.data() + left * groups;
    for (std::int64_t group = 0; group < groups; ++group) {
      check_interrupt_at_row(group * kLanes<T>);
      for (int first = 0; first < count; first += kTurned<T>) {
        const cpu::HWY_NAMESPACE::EvenPlaces<const T> rows{
            column + group * kLanes<T> * kSlot<T> + first, kSlot<T>};
        hn::Vec<Tag<T>> re[kTurned<T>];
        hn::Vec<Tag<T>> im[kTurned<T>];
        load_turned<T>(rows, re);
        load_turned<T>(rows + kLanes<T>, im);
#pragma GCC unroll 4
        for (int i = 0; i < kTurned<T>; ++i) {
          const int at = first + i;
          if (at >= count) break;
          const Number<T> twiddle =
              load(by_lane + at * kSlot<T>) * in_every_lane(by_group[at * groups + group]);
          store(Number<T>{re[i], im[i]} * twiddle,
                middle + group * group_step + places[at] * kSlot<T>);
          ahead.tick<kSlotLines<T>>();
        }
      }
    }
    return ahead;
  }

  cpu::Prefetcher write(const T* slots, std::int64_t top, Stretch columns, T* y,
                        cpu::Prefetcher ahead) const {
    const Ends<T> ends = ends_;
    const std::int64_t height = height_;
    const std::int64_t length = height * width_;
    const std::int64_t count = std::min<std::int64_t>(kLanes<T>, height - top);
    const std::int64_t whole_end = y_step_ == 2 && count == kLanes<T> ? length - count + 1 : 0;
    const T* const end = slots + columns.end * kSlot<T>;
    slots += columns.begin * kSlot<T>;
    for (std::int64_t at = columns.begin * height + top + shift_; slots < end;
         slots += kSlot<T>, at += height) {
      ahead.tick<kSlotLines<T>>();
      if (at >= length) at -= length;
      if (at < whole_end) {
        ends.take_run(slots, y + 2 * at);
        continue;
      }
      for (int lane = 0; lane < count; ++lane)
        ends.take_one(slots, lane,
                      y + (at + lane < length ? at + lane : at + lane - length) * y_step_);
    }
    return ahead;
  }

  const SplitPlan<T>& plan_;
  Ends<T> ends_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t given_;
  std::int64_t shift_;
  std::int64_t x_step_;
  std::int64_t y_step_;
  bool is_cached_;
  int together_;
};

/// The threads share each row in turn.
template <class T>
void share_each_row(const Transforms& work, const RowAsMatrix<T>& matrix) {
  const Array scratch = matrix.allocate_middle();
  T* const middle = scratch.mutable_data<T>();
  for_each_row<T>(work, 0, work.count(), [&](const T* x, T* y) {
    cpu::parallel_for(matrix.column_groups(), matrix.grain(),
                      [&](std::int64_t begin, std::int64_t end) {
                        const Array columns = matrix.allocate_columns();
                        matrix.transform_columns(x, begin, end, columns.mutable_data<T>(), middle);
                      });
    cpu::parallel_for(matrix.row_groups(), matrix.grain(),
                      [&](std::int64_t begin, std::int64_t end) {
                        matrix.transform_rows(middle, begin, end, y);
                      });
  });
}

template <class T>
void transform_as_matrices(const Transforms& work, const Split& split) {
  const auto plan = split_plan<T>(split, kLanes<T>);
  const RowAsMatrix<T> matrix(work, *plan);
  const bool is_long = work.length() >= 4 * kGrainElements;
  // The scratch of a very long row is also too large to have one for each thread.
  if (is_long && (work.count() < cpu::thread_count() || work.length() > kMiB))
    return share_each_row(work, matrix);
  cpu::parallel_for(
      work.count(), grain_for(work.length()), [&](std::int64_t begin, std::int64_t end) {
        const Array columns = matrix.allocate_columns();
        const Array scratch = matrix.allocate_middle();
        T* const middle = scratch.mutable_data<T>();
        for_each_row<T>(work, begin, end, [&](const T* x, T* y) {
          matrix.transform_columns(x, 0, matrix.column_groups(), columns.mutable_data<T>(), middle,
                                   matrix.prefetcher_for(y, work.length(), work.y_step()));
          const T* const likely_next = x + 2 * work.given();
          matrix.transform_rows(middle, 0, matrix.row_groups(), y,
                                matrix.prefetcher_for(likely_next, work.given(), work.x_step()));
        });
      });
}

}  // namespace numkiln::signal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
