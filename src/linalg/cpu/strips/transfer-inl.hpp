// Load and store: moves one of the caller's matrices into strips, and back.

#if defined(NUMKILN_LINALG_CPU_STRIPS_TRANSFER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_TRANSFER_INL
#undef NUMKILN_LINALG_CPU_STRIPS_TRANSFER_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_TRANSFER_INL
#endif

#include <algorithm>

#include "linalg/cpu/strips/strips-inl.hpp"
#include "linalg/cpu/transpose-inl.hpp"
#include "linalg/systems.hpp"
#include "runtime/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// One system's part of an operand.
template <class N>
class Outside {
 public:
  using Real = typename N::Real;
  using Plain = typename N::Plain;

  Outside(const Systems& systems, const Operand& operand, int system, Int64 first_column = 0)
      : data_(locate<Plain>(systems, operand, system) + first_column * operand.column_stride),
        row_stride_(operand.row_stride),
        column_stride_(operand.column_stride) {
    const Int64 bytes = Int64{systems.rows} * systems.order * Int64{sizeof(Plain)};
    const Plain* const next =
        locate<Plain>(systems, operand, std::min(system + 1, systems.count - 1));
    to_next_ = address_of(next) - address_of(locate<Plain>(systems, operand, system));
    ahead_ = bytes <= kMostPrefetchedBytes ? to_next_ : N::kLanes * row_stride_ * sizeof(Plain);
  }

  [[nodiscard]] Outside transposed() const {
    Outside other = *this;
    std::swap(other.row_stride_, other.column_stride_);
    return other;
  }

  [[nodiscard]] Outside from_column(Int64 column) const {
    Outside other = *this;
    other.data_ += column * column_stride_;
    return other;
  }

  /// Its moves then ask for nothing new, and what is returned asks for a square of `order`, or its
  /// lower triangle: the next system's, or else its own.
  [[nodiscard]] cpu::RowPrefetcher hand_over_prefetching(int order, bool is_lower,
                                                         bool is_of_next = true) {
    constexpr Int64 kBytes = sizeof(Plain);
    const bool by_rows = column_stride_ == 1;
    const Int64 step = (by_rows ? row_stride_ : column_stride_) * kBytes;
    const Int64 length = order * kBytes;
    const std::uintptr_t first = address_of(data_) + (is_of_next ? to_next_ : 0);
    ahead_ = 0;
    if ((is_of_next && to_next_ == 0) || (!by_rows && row_stride_ != 1) ||
        order * length > kMostBytesAhead)
      return {};
    if (is_lower && by_rows) return {{first, step}, {first + kBytes - 1, step + kBytes}, order};
    if (is_lower) return {{first, step + kBytes}, {first + length - 1, step}, order};
    if (step == length) return {{first, 0}, {first + order * length - 1, 0}, 1};
    return {{first, step}, {first + length - 1, step}, order};
  }

  [[nodiscard]] Int64 row_stride() const { return row_stride_; }
  [[nodiscard]] Int64 column_stride() const { return column_stride_; }

  [[nodiscard]] Plain& operator()(Int64 row, Int64 column) const {
    return data_[row * row_stride_ + column * column_stride_];
  }

  /// Moves the columns from `column` up to `end` of a strip, which lies at `vectors`. Rows from
  /// `rows` on are loaded as zeros, and not stored.
  template <bool Loads>
  HWY_NOINLINE void move_strip(int strip, int rows, int column, int end, Real* vectors) const {
    const int top = strip * N::kLanes;
    const int height = std::min(rows - top, N::kLanes);
    const int width = end - column;
    if (width <= 0) return;
    check_interrupt_at_strip(strip, width);
    Real* const first = vectors + column * N::kSize;
    Real* const corner = (*this)(top, column).data();
    if constexpr (N::kLanes >= kBlock<Real>) {
      if (height == N::kLanes && row_stride_ == 1) return move_columns<Loads>(corner, width, first);
      if (column_stride_ == 1 && width * N::kParts >= kBlock<Real>) {
        if (height == N::kLanes) return move_rows<Loads>(corner, width, first);
        if (height > N::kLanes / 4) return move_few_rows<Loads>(corner, height, width, first);
      }
    }
    for (int j = 0; Loads && height < N::kLanes && j < width; ++j) {
      N::all(0).store(first + j * N::kSize);
    }
    for (int lane = 0; lane < height; ++lane) {
      Plain* number = &(*this)(top + lane, column);
      for (Int64 j = 0, step = column_stride_; j < width; ++j, number += step) {
        move_number<Loads, N>(first + j * N::kSize + lane, *number);
      }
    }
  }

  template <bool Loads>
  void move(Strips<N> a) const {
    for (int strip = 0; strip < a.strips(); ++strip) {
      move_strip<Loads>(strip, a.rows, 0, a.columns, a.at(strip, 0));
    }
  }

 private:
  /// Two such matrices fit the second-level cache beside the working memory.
  static constexpr Int64 kMostPrefetchedBytes = 256 * kKiB;
  /// Without working memory, and at an even pace, the next system may be this large.
  static constexpr Int64 kMostBytesAhead = kMiB;

  static std::uintptr_t address_of(const void* place) {
    return reinterpret_cast<std::uintptr_t>(place);
  }

  template <bool Loads>
  HWY_INLINE void move_columns(Real* column, int width, Real* vector) const {
    const typename N::D d;
    const std::uintptr_t ahead = ahead_;
    const Int64 step = column_stride_ * N::kParts;
    for (int j = 0; j < width; ++j, column += step, vector += N::kSize) {
      for (int part = 0; part < N::kParts; ++part)
        cpu::prefetch_line(address_of(column + part * N::kLanes) + ahead);
      const N value = Loads ? N::load_plain(column) : N::load(vector);
      if constexpr (Loads) value.store(vector);
      if constexpr (!Loads && N::kComplex) hn::StoreInterleaved2(value.re, value.im, d, column);
      if constexpr (!Loads && !N::kComplex) hn::StoreU(value.re, d, column);
    }
  }

  template <bool Loads>
  HWY_INLINE void move_rows(Real* corner, int width, Real* vectors) const {
    constexpr int kBlocksPerLine = kCacheLine / 16;
    const std::uintptr_t ahead = ahead_;
    const EvenPlaces<Real> rows{corner, row_stride_ * N::kParts};
    move_run<Loads>(
        typename N::D(), rows, width * N::kParts,
        [&](std::int64_t real) { return vectors + real * N::kLanes; },
        [&](std::int64_t real) {
          // The rows take turns, so that each has a request for every line.
          const auto turn = static_cast<int>(real / kBlock<Real> % kBlocksPerLine);
          for (int lane = 0; lane < N::kLanes; lane += kBlocksPerLine) {
            cpu::prefetch_line(address_of(corner + (lane + turn) * rows.step + real) + ahead);
          }
        },
        /*prefers_squares=*/true);
  }

  /// The lanes without a row go to and from one that stands in for it.
  template <bool Loads>
  HWY_NOINLINE void move_few_rows(Real* corner, int height, int width, Real* vectors) const {
    constexpr int kStretch = 256;
    const int length = width * N::kParts;
    Real absent[kStretch];
    if constexpr (Loads) std::fill_n(absent, std::min(length, kStretch), Real{0});
    for (int next = 0; next < length; next += kStretch) {
      const int start = std::min(next, length - kBlock<Real>);
      std::array<Real*, N::kLanes> rows;
      for (int lane = 0; lane < N::kLanes; ++lane) {
        rows[lane] = lane < height ? corner + lane * row_stride_ * N::kParts + start : absent;
      }
      move_run<Loads>(
          typename N::D(), AnyPlaces<Real>{rows.data(), 0}, std::min(length - start, kStretch),
          [&](std::int64_t real) { return vectors + (start + real) * N::kLanes; },
          [](std::int64_t) {});
    }
  }

  Plain* data_;
  Int64 row_stride_;
  Int64 column_stride_;
  /// The bytes to the same place in the next system.
  std::uintptr_t to_next_;
  /// Those, or in a large matrix the bytes to the next strip.
  std::uintptr_t ahead_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
