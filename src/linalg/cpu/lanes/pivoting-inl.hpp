// Choosing pivots, and exchanging rows when every lane may have chosen another.

#if defined(NUMKILN_LINALG_CPU_LANES_PIVOTING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_PIVOTING_INL
#undef NUMKILN_LINALG_CPU_LANES_PIVOTING_INL
#else
#define NUMKILN_LINALG_CPU_LANES_PIVOTING_INL
#endif

#include "linalg/cpu/lanes/workspace-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The first largest of the numbers that it is shown, in each lane.
template <class N>
class PivotSearch {
 public:
  HWY_INLINE PivotSearch(const N& top, int k)
      : pivots_(hn::Set(Tag(), k)), largest_(top.magnitude()) {}

  HWY_INLINE void consider(const N& entry, typename N::Indices row) {
    const auto size = entry.magnitude();
    pivots_ = hn::IfThenElse(hn::Gt(size, largest_), row, pivots_);
    largest_ = hn::Max(largest_, size);
  }

  [[nodiscard]] HWY_INLINE typename N::Indices pivots() const { return pivots_; }

  /// Records the pivots of step `k`, and the first that is zero.
  HWY_INLINE typename N::Indices finish(Group<N> group, int k) const {
    hn::Store(pivots_, Tag(), group.pivots(k));
    const auto info = k == 0 ? hn::Zero(Tag()) : hn::Load(Tag(), group.info());
    const auto first_zero = hn::Eq(hn::Or(largest_, info), hn::Zero(Tag()));
    hn::Store(hn::IfThenElse(first_zero, hn::Set(Tag(), k + 1), info), Tag(), group.info());
    return pivots_;
  }

 private:
  using Tag = typename N::IndexTag;

  typename N::Indices pivots_;
  typename N::Indices largest_;
};

/// The lanes whose pivot is `row`.
template <class N>
HWY_INLINE auto lanes_choosing(typename N::Indices pivots, typename N::Index row) {
  return hn::RebindMask(typename N::D(), hn::Eq(pivots, hn::Set(typename N::IndexTag(), row)));
}

/// Applies the exchange of step `k` to the columns from `column` up to `end`, by blending every row
/// below it.
template <class N>
HWY_INLINE void exchange_by_blends(Group<N> group, int k, int column, int end) {
  const auto pivots = hn::Load(typename N::IndexTag(), group.pivots(k));
  for (; column < end; ++column) {
    const N displaced = N::load(group.at(k, column));
    N top = displaced;
    for (int row = k + 1; row < group.rows; ++row) {
      const auto chosen = lanes_choosing<N>(pivots, row);
      const N other = N::load(group.at(row, column));
      N::select(chosen, displaced, other).store(group.at(row, column));
      top = N::select(chosen, other, top);
    }
    top.store(group.at(k, column));
  }
}

/// Prepares step `k` for `exchange_rows`.
template <class N>
HWY_INLINE void list_partners(Group<N> group, int k) {
  constexpr int kBits = 64;
  const auto* const chosen = group.pivots(k);
  auto* const list = group.partners(k);
  int count = 0;
  if (group.rows <= kBits) {
    std::uint64_t rows = 0;
    for (int lane = 0; lane < N::kLanes; ++lane) rows |= std::uint64_t{1} << chosen[lane];
    for (rows &= ~(std::uint64_t{1} << k); rows != 0; rows &= rows - 1) {
      list[count++] = __builtin_ctzll(rows);
    }
  } else {
    for (int lane = 0; lane < N::kLanes; ++lane) {
      bool is_new = chosen[lane] != k;
      for (int earlier = 0; earlier < lane; ++earlier)
        is_new = is_new && chosen[earlier] != chosen[lane];
      if (is_new) list[count++] = chosen[lane];
    }
  }
  group.partner_count(k) = count;
}

/// Applies the exchange of step `k` to `Width` columns, by blending row k with each row that some
/// lane chose.
template <class N, int Width>
HWY_INLINE void exchange_rows(Group<N> group, int k, std::int64_t column,
                              cpu::Prefetcher& prefetcher) {
  const auto pivots = hn::Load(typename N::IndexTag(), group.pivots(k));
  const auto* const partners = group.partners(k);
  const std::int64_t count = group.partner_count(k);
  N top[Width];
  for (int j = 0; j < Width; ++j) top[j] = N::load(group.at(k, column + j));
  for (std::int64_t partner = 0; partner < count; ++partner) {
    const typename N::Index row = partners[partner];
    const auto chosen = lanes_choosing<N>(pivots, row);
    prefetcher.tick();
    for (int j = 0; j < Width; ++j) {
      const N other = N::load(group.at(row, column + j));
      N::select(chosen, top[j], other).store(group.at(row, column + j));
      top[j] = N::select(chosen, other, top[j]);
    }
  }
  for (int j = 0; j < Width; ++j) top[j].store(group.at(k, column + j));
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
