// The working memory of one group of systems: as many as a vector has lanes.

#if defined(NUMKILN_LINALG_CPU_GROUP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_GROUP_INL
#undef NUMKILN_LINALG_CPU_GROUP_INL
#else
#define NUMKILN_LINALG_CPU_GROUP_INL
#endif

#include <algorithm>
#include <memory>

#include "core/host_memory.hpp"
#include "linalg/cpu/numbers-inl.hpp"
#include "linalg/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Up to this order the kernels are unrolled, and an exchange blends every row below the pivot's.
inline constexpr int kLargestUnrolledOrder = 8;

/// The numbers from one column to the next. Odd, so that columns fall into different cache sets.
constexpr std::int64_t pitch_of(int order) { return order | 1; }

template <class N>
struct Group {
  using Real = typename N::Real;
  using Index = typename N::Index;

  Group(int order, int rhs_columns) : order(order), pitch(pitch_of(order)) {
    const std::int64_t vectors =
        pitch * (order + rhs_columns) * N::kParts + std::int64_t{order} * (N::kParts + 4) + 2;
    memory = allocate_host(vectors * N::kLanes * std::int64_t{sizeof(Real)});
    matrix = static_cast<Real*>(memory->address());
    rhs = matrix + pitch * order * N::kSize;
    divisors = rhs + pitch * rhs_columns * N::kSize;
    pivots = reinterpret_cast<Index*>(divisors + order * Divisor<N>::kSize);
    info = pivots + std::int64_t{order} * N::kLanes;
    partners = info + N::kLanes;
    partner_counts = partners + std::int64_t{order} * N::kLanes;
  }

  /// Lists the different rows that the lanes exchange with row `k`.
  HWY_INLINE void list_partners(int k) {
    const Index* const chosen = pivots + std::int64_t{k} * N::kLanes;
    Index* const list = partners + std::int64_t{k} * N::kLanes;
    int count = 0;
    if (order <= 64) {
      std::uint64_t rows = 0;
      for (int lane = 0; lane < N::kLanes; ++lane) rows |= std::uint64_t{1} << chosen[lane];
      for (rows &= ~(std::uint64_t{1} << k); rows != 0; rows &= rows - 1) {
        list[count++] = __builtin_ctzll(rows);
      }
    } else {
      for (int lane = 0; lane < N::kLanes; ++lane) {
        if (chosen[lane] != k && std::find(list, list + count, chosen[lane]) == list + count) {
          list[count++] = chosen[lane];
        }
      }
    }
    partner_counts[k] = count;
  }

  int order;
  std::int64_t pitch;
  std::shared_ptr<detail::Buffer> memory;
  /// Column-major, as is `rhs`.
  Real* matrix;
  Real* rhs;
  /// One for each number on the diagonal.
  Real* divisors;
  /// A vector for each step: the row, from 0, that each lane exchanges.
  Index* pivots;
  /// One vector.
  Index* info;
  Index* partners;
  Index* partner_counts;
  Prefetcher prefetcher;
};

/// A group's sizes, as constants if `Order` is not 0.
template <class N, int Order>
struct Extents {
  explicit Extents(const Group<N>& group) : given_order(group.order) {}

  [[nodiscard]] HWY_INLINE int order() const { return Order > 0 ? Order : given_order; }
  /// The reals from the top of one column to a number.
  [[nodiscard]] HWY_INLINE std::int64_t at(std::int64_t row, std::int64_t column) const {
    return (column * pitch_of(order()) + row) * N::kSize;
  }

  int given_order;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
