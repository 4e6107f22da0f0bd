// The columns that QR has not reached yet. Reflectors are applied to them eight at a time, so a
// step only reads them, which is what a matrix beyond the first-level cache can afford. Until then
// the true columns are the stored ones less reflectors times shares, and their norms are estimates.

#if defined(NUMKILN_LINALG_CPU_STRIPS_DEFERRED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_DEFERRED_INL
#undef NUMKILN_LINALG_CPU_STRIPS_DEFERRED_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_DEFERRED_INL
#endif

#include <algorithm>
#include <utility>

#include "linalg/cpu/reflect-inl.hpp"
#include "linalg/cpu/strips/totals-inl.hpp"
#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The rows of all but `reflectors` stand for the columns of `a`.
template <class N>
struct Deferred {
  using Norms = Numbers<typename N::D, false>;

  Strips<N> a;
  /// A column for each that is pending, with its head of one and zeros above.
  Strips<N> reflectors;
  /// How much of each reflector is to be subtracted. Zero for columns that are up to date.
  Strips<N> shares;
  /// For one step: row k of `a`, and minus the products of reflector k with the columns.
  Strips<N> row;
  Strips<N> products;
  /// Squared, of the rows that are left.
  Strips<Norms> norms;
  /// As they were last summed.
  Strips<Norms> summed_norms;
};

/// Applies the reflectors of the steps from `first` up to `k` to `Width` columns from `column` on,
/// and adds up the squares of the rows from `k` on.
template <int Width, class N>
HWY_INLINE auto apply_pending(const Deferred<N>& deferred, int first, int k, int column) {
  const Strips<N> a = deferred.a;
  const Strips<N> reflectors = deferred.reflectors;
  const auto* const shares = deferred.shares.entry(column, 0);
  const std::int64_t shares_step = deferred.shares.strip_step;
  N norms[Width];
  for (N& norm : norms) norm = N::all(0);
  sum_rows(first / N::kLanes, a.strips(), norms,
           [=](int strip, N(&sums)[Width]) HWY_ATTR __attribute__((always_inline)) {
             N values[Width];
#pragma GCC unroll 8
             for (int j = 0; j < Width; ++j) values[j] = N::load(a.at(strip, column + j));
             for (std::int64_t i = 0; i < k - first; ++i) {
               const N own = N::load(reflectors.at(strip, i));
#pragma GCC unroll 8
               for (int j = 0; j < Width; ++j) {
                 values[j] = values[j].minus_product(
                     own, N::spread(shares + i * N::kSize + j / N::kLanes * shares_step +
                                    j % N::kLanes));
               }
             }
             const auto left = rows_after<N>(strip, k - 1);
#pragma GCC unroll 8
             for (int j = 0; j < Width; ++j) {
               values[j].store(a.at(strip, column + j));
               sums[j].re = hn::IfThenElse(left, values[j].add_square_to(sums[j].re), sums[j].re);
             }
           });
  return Totals<typename Deferred<N>::Norms, Width>(norms);
}

template <class N>
class TrailingColumns {
 public:
  /// For matrices up to this size.
  TrailingColumns(int rows, int columns)
      : reflectors_(rows, std::min(columns, kMostPending)),
        notes_(columns, kMostPending + 2),
        norms_(columns, 2) {}

  void start(Strips<N> a) {
    const Strips<N> notes = notes_.first(a.columns, kMostPending + 2);
    const Strips<Norms> norms = norms_.first(a.columns, 2);
    rewrite(notes, [](int, int, const N&) HWY_ATTR { return N::all(0); });
    rewrite(norms, [](int, int, const Norms&) HWY_ATTR { return Norms::all(0); });
    state_ = {a,
              reflectors_.first(a.rows, 0),
              notes,
              notes.column(kMostPending),
              notes.column(kMostPending + 1),
              norms.column(0),
              norms.column(1)};
    first_ = 0;
    settle(0);
  }

  /// Brings the longest to place `k`, and returns where it was.
  HWY_INLINE int raise_longest(int k) {
    const int pivot = find_pivot(state_.norms, k, 0);
    exchange_columns(state_.a, k, pivot);
    exchange_rows(state_.shares, k, pivot, 0, k - first_);
    *state_.norms.entry(pivot, 0) = *state_.norms.entry(k, 0);
    *state_.summed_norms.entry(pivot, 0) = *state_.summed_norms.entry(k, 0);
    return pivot;
  }

  /// Brings column `k` up to date, and returns its true squared norm.
  HWY_INLINE typename N::Reals finish_column(int k) {
    const auto squared_norm = apply_pending<1>(state_, first_, k, k)[0].re;
    const Strips<N> shares = state_.shares;
    for (int real = 0; real < kMostPending * N::kSize; real += N::kLanes)
      shares.entry(k, 0)[real] = 0;
    return squared_norm;
  }

  /// Takes up the reflector that column `k` now holds.
  HWY_INLINE void defer(int k, const N& minus_weight) {
    const Strips<N> a = state_.a;
    if (k + 1 == a.columns) return;
    const Strips<N> u = state_.reflectors.column(k - first_);
    for (int strip = first_ / N::kLanes; strip < a.strips(); ++strip) {
      check_interrupt_at_strip(strip, 1);
      around_row(strip, k, N::all(0), N::all(1), N::load(a.at(strip, k))).store(u.at(strip, 0));
    }
    find_products(k);
    const bool norms_hold = find_shares(k, minus_weight);
    if (!norms_hold || (k + 1) % kMostPending == 0) settle(k + 1);
  }

 private:
  using Norms = typename Deferred<N>::Norms;

  static constexpr int kMostPending = 8;
  /// An estimate that has fallen to this share has lost ten bits.
  static constexpr typename N::Real kLeastTrustedShare = 0x1p-10;

  /// The products with the pending reflectors come along, since their columns hold them.
  HWY_NOINLINE void find_products(int k) const {
    const Strips<N> a = state_.a;
    const Strips<N> u = state_.reflectors.column(k - first_);
    const Strips<N> row = state_.row;
    const Strips<N> products = state_.products;
    const auto multiply = [=]<int Width>(int column) HWY_ATTR __attribute__((always_inline)) {
      N totals[Width];
      for (N& total : totals) total = N::all(0);
      sum_rows(k / N::kLanes, a.strips(), totals,
               [=](int strip, N(&sums)[Width]) HWY_ATTR __attribute__((always_inline)) {
                 const N own = N::load(u.at(strip, 0));
#pragma GCC unroll 8
                 for (int j = 0; j < Width; ++j) {
                   sums[j] = sums[j].minus_conjugate_product(N::load(a.at(strip, column + j)), own);
                 }
               });
      Totals<N, Width>(totals).store(products, column);
      const auto* const from = a.entry(k, column);
      auto* const to = row.entry(column, 0);
#pragma GCC unroll 8
      for (int j = 0; j < Width; ++j) {
        for (int part = 0; part < N::kSize; part += N::kLanes) {
          to[j / N::kLanes * row.strip_step + j % N::kLanes + part] = from[j * N::kSize + part];
        }
      }
    };
    constexpr int kWidth = kColumnsTogether<N>;
    const int begin = first_ / kWidth;
    const int end = a.columns / kWidth;
    // Turning round at every step starts with the columns that are still in the cache.
    for (int block = begin; block < end; ++block) {
      multiply.template operator()<kWidth>((k % 2 == 0 ? block : begin + end - 1 - block) * kWidth);
    }
    for_each_block<kWidth / 2>(end * kWidth, a.columns, multiply);
  }

  /// Takes row `k` of R out of the norms, and returns whether they can still be trusted.
  HWY_INLINE bool find_shares(int k, const N& minus_weight) const {
    const typename N::D d;
    const Deferred<N> state = state_;
    const int first = first_;
    auto lost = hn::FirstN(d, 0);
    for (int strip = k / N::kLanes; strip < state.shares.strips(); ++strip) {
      N product = N::load(state.products.at(strip, 0));
      N entry = N::load(state.row.at(strip, 0));
      for (int step = first; step < k; ++step) {
        const N share = N::load(state.shares.at(strip, step - first));
        product = product.minus_product(N::spread(state.products.entry(step, 0)), share);
        entry = entry.minus_product(N::spread(state.row.entry(step, 0)), share);
      }
      const auto left = rows_after<N>(strip, k);
      const N share = N::select(left, product.times(minus_weight), N::all(0));
      share.store(state.shares.at(strip, k - first));
      const auto norm = hn::Sub(hn::Load(d, state.norms.at(strip, 0)),
                                entry.minus(share).add_square_to(hn::Zero(d)));
      hn::Store(norm, d, state.norms.at(strip, 0));
      const auto least =
          hn::Mul(hn::Load(d, state.summed_norms.at(strip, 0)), hn::Set(d, kLeastTrustedShare));
      lost = hn::Or(lost, hn::And(left, hn::Lt(norm, least)));
    }
    return hn::AllFalse(d, lost);
  }

  /// Applies all that is pending to the columns from `k` on, and sums their norms afresh.
  HWY_NOINLINE void settle(int k) {
    const Deferred<N> state = state_;
    const int first = std::exchange(first_, k);
    for_each_block<kColumnsTogether<N>>(
        k - k % kColumnsTogether<N>, state.a.columns,
        [&]<int Width>(int column) HWY_ATTR __attribute__((always_inline)) {
          const auto norms = apply_pending<Width>(state, first, k, column);
          norms.store(state.norms, column);
          norms.store(state.summed_norms, column);
        });
  }

  StripMemory<N> reflectors_;
  StripMemory<N> notes_;
  StripMemory<Norms> norms_;
  Deferred<N> state_{};
  /// The step of the first pending reflector.
  int first_ = 0;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
