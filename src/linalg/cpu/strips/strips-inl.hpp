// One matrix in working memory, as strips of as many rows as a vector has lanes. The columns of a
// strip follow each other, so a product reads it straight through.

#if defined(NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#undef NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_STRIPS_INL
#endif

#include <memory>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "linalg/cpu/numbers-inl.hpp"
#include "runtime/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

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

  Real* data;
  std::int64_t strip_step;
  int rows;
  int columns;
};

/// The memory that a later strip will be loaded from, if any. Steps count bytes.
template <class N>
struct Lookahead {
  /// Asks for one row or column of the square that starts at `column`. Only the work on a single
  /// right-hand side is bound by latency, and has the time.
  template <int Width>
  HWY_INLINE void prefetch(std::int64_t column, std::int64_t line) const {
    for (int part = 0; Width == 1 && first != 0 && part < N::kParts; ++part) {
      cpu::prefetch_line(first + column * column_step + line * line_step +
                         part * sizeof(typename N::Reals));
    }
  }

  std::uintptr_t first = 0;
  std::int64_t column_step = 0;
  std::int64_t line_step = 0;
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
    for (int column = 0; column < a.columns; ++column) {
      value(strip, column, N::load(a.at(strip, column))).store(a.at(strip, column));
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
