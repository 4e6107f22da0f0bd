// One matrix in working memory, as strips of as many rows as a vector has lanes. The columns of a
// strip follow each other, so a product reads it straight through.

#if defined(NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#undef NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#endif

#include <limits>
#include <memory>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "core/interrupt.hpp"
#include "linalg/cpu/numbers-inl.hpp"
#include "runtime/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Up to this, work on a row or a column is too short to pay for a check for an interruption.
inline constexpr int kLargestQuickOrder = 256;

/// For a loop over the strips of a matrix, which may be tall and thin.
HWY_INLINE void check_interrupt_at_strip(int strip, int columns) {
  constexpr int kThinStrips = 1024;
  if (HWY_UNLIKELY(columns > kLargestQuickOrder || (strip + 1) % kThinStrips == 0))
    check_interrupt();
}

/// A view, which kernels take by value.
template <class N>
struct Strips {
  using Real = typename N::Real;

  [[nodiscard]] HWY_INLINE Real* at(std::int64_t strip, std::int64_t column) const {
    return data + strip * strip_step + column * N::kSize;
  }
  [[nodiscard]] HWY_INLINE Real* entry(int row, std::int64_t column) const {
    const auto place = static_cast<unsigned>(row);
    return at(place / N::kLanes, column) + place % N::kLanes;
  }
  [[nodiscard]] HWY_INLINE int strips() const { return (rows + N::kLanes - 1) / N::kLanes; }
  [[nodiscard]] HWY_INLINE Strips column(int index) const {
    return {at(0, index), strip_step, rows, 1};
  }

  Real* data;
  std::int64_t strip_step;
  int rows;
  int columns;
};

template <class N>
class StripMemory {
 public:
  // An odd step spreads a column over the sets of the cache.
  StripMemory(int rows, int columns)
      : strip_step_((columns | 1) * N::kSize),
        memory_(allocate_host(ceil_div(rows, N::kLanes) * strip_step_ *
                              std::int64_t{sizeof(typename N::Real)})) {}

  [[nodiscard]] Strips<N> first(int rows, int columns) const {
    return {static_cast<typename N::Real*>(memory_->address()), strip_step_, rows, columns};
  }

 private:
  std::int64_t strip_step_;
  std::shared_ptr<detail::Buffer> memory_;
};

/// Asks for the next system's matrix, and for the place of this one's factors, while it is
/// factored.
struct Ahead {
  /// For a part of the work that has `Vectors` vectors of each to its share.
  template <class N, int Vectors>
  HWY_INLINE void tick() {
    constexpr int kLines = ceil_div(Vectors * N::kSize * sizeof(typename N::Real), kCacheLine);
    input.tick<kLines>();
    output.tick<kLines>();
  }

  cpu::RowPrefetcher input;
  cpu::RowPrefetcher output;
};

/// The row of each lane.
template <class N>
HWY_INLINE typename N::Indices rows_of(int strip) {
  const typename N::IndexTag tag;
  return hn::Add(hn::Iota(tag, 0), hn::Set(tag, strip * N::kLanes));
}

template <class N>
HWY_INLINE auto rows_before(int strip, int row) {
  return N::below(rows_of<N>(strip), hn::Set(typename N::IndexTag(), row));
}

template <class N>
HWY_INLINE auto rows_after(int strip, int row) {
  return N::below(hn::Set(typename N::IndexTag(), row), rows_of<N>(strip));
}

/// `value` in `row`, with `above` and `below` around it.
template <class N>
HWY_INLINE N around_row(int strip, int row, const N& above, const N& value, const N& below) {
  return N::select(rows_before<N>(strip, row), above,
                   N::select(rows_after<N>(strip, row), below, value));
}

/// The first row with the largest of the entries that it is shown, from the top down.
template <class N>
class RowSearch {
 public:
  HWY_INLINE explicit RowSearch(int k) : largest_(hn::Set(Tag(), -1)), rows_(hn::Set(Tag(), k)) {}

  HWY_INLINE void consider(const N& entries, int strip, hn::Mask<typename N::D> counts) {
    const auto size = entries.magnitude();
    const auto is_larger = hn::And(hn::RebindMask(Tag(), counts), hn::Gt(size, largest_));
    rows_ = hn::IfThenElse(is_larger, rows_of<N>(strip), rows_);
    largest_ = hn::IfThenElse(is_larger, size, largest_);
  }

  [[nodiscard]] HWY_INLINE int row() const {
    const auto ties = hn::Eq(largest_, hn::MaxOfLanes(Tag(), largest_));
    HWY_ALIGN typename N::Index rows[N::kLanes];
    hn::Store(rows_, Tag(), rows);
    if (hn::CountTrue(Tag(), ties) == 1)
      return static_cast<int>(rows[hn::FindFirstTrue(Tag(), ties)]);
    const auto never = hn::Set(Tag(), std::numeric_limits<int>::max());
    return static_cast<int>(hn::GetLane(hn::MinOfLanes(Tag(), hn::IfThenElse(ties, rows_, never))));
  }

 private:
  using Tag = typename N::IndexTag;

  typename N::Indices largest_;
  typename N::Indices rows_;
};

/// The first row from `k` on with the largest entry in a column.
template <class N>
HWY_INLINE int find_pivot(Strips<N> a, int k, int column) {
  RowSearch<N> search(k);
  for (int strip = k / N::kLanes; strip < a.strips(); ++strip) {
    search.consider(N::load(a.at(strip, column)), strip,
                    hn::And(rows_after<N>(strip, k - 1), rows_before<N>(strip, a.rows)));
  }
  return search.row();
}

/// Exchanges two rows in the columns from `column` up to `end`.
template <class N>
HWY_INLINE void exchange_rows(Strips<N> a, int row, int other, int column, int end) {
  if (row == other) return;
  auto* const first = a.entry(row, column);
  auto* const second = a.entry(other, column);
#pragma GCC unroll 4
  for (std::int64_t real = 0; real < (end - column) * N::kSize; real += N::kLanes) {
    std::swap(first[real], second[real]);
  }
}

template <class N>
HWY_INLINE void exchange_columns(Strips<N> a, int column, int other) {
  for (int strip = 0; column != other && strip < a.strips(); ++strip) {
    const N displaced = N::load(a.at(strip, column));
    N::load(a.at(strip, other)).store(a.at(strip, column));
    displaced.store(a.at(strip, other));
  }
}

/// Sets each vector to `value(strip, column, vector)`.
template <class N, class Value>
HWY_INLINE void rewrite(Strips<N> a, const Value& value) {
  for (int strip = 0; strip < a.strips(); ++strip) {
    check_interrupt_at_strip(strip, a.columns);
    for (int column = 0; column < a.columns; ++column) {
      value(strip, column, N::load(a.at(strip, column))).store(a.at(strip, column));
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
