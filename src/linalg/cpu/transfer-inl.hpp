// Load and store: moves one operand between the caller's systems and a group's lanes.

#if defined(NUMKILN_LINALG_CPU_TRANSFER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_TRANSFER_INL
#undef NUMKILN_LINALG_CPU_TRANSFER_INL
#else
#define NUMKILN_LINALG_CPU_TRANSFER_INL
#endif

#include <array>
#include <vector>

#include "linalg/cpu/numbers-inl.hpp"
#include "linalg/cpu/prefetcher.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The reals in 128 bits. Shuffles within such a block are cheap on every instruction set, and the
/// load and store units can move whole blocks into place.
template <class Real>
inline constexpr int kBlock = 16 / sizeof(Real);

#if HWY_TARGET != HWY_SCALAR
/// Block i of the result comes from the system of lane i * kBlock.
template <class D, class Real>
HWY_INLINE hn::Vec<D> gather_blocks(D d, Real* const* systems, std::int64_t offset) {
  if constexpr (hn::MaxLanes(D()) <= kBlock<Real>) {
    return hn::LoadU(d, systems[0] + offset);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, gather_blocks(half, systems + hn::MaxLanes(half), offset),
                       gather_blocks(half, systems, offset));
  }
}

template <class D, class Real>
HWY_INLINE void scatter_blocks(D d, hn::Vec<D> blocks, Real* const* systems, std::int64_t offset) {
  if constexpr (hn::MaxLanes(D()) <= kBlock<Real>) {
    hn::StoreU(blocks, d, systems[0] + offset);
  } else {
    const hn::Half<D> half;
    scatter_blocks(half, hn::LowerHalf(half, blocks), systems, offset);
    scatter_blocks(half, hn::UpperHalf(half, blocks), systems + hn::MaxLanes(half), offset);
  }
}

/// Transposes the square that each block position forms across the vectors.
template <class D, int Count>
HWY_INLINE void transpose_blocks(D d, hn::Vec<D> (&vectors)[Count]) {
  for (int round = 1; round < Count; round *= 2) {
    hn::Vec<D> mixed[Count];
    for (int i = 0; i < Count / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, vectors[i], vectors[i + Count / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, vectors[i], vectors[i + Count / 2]);
    }
    for (int i = 0; i < Count; ++i) vectors[i] = mixed[i];
  }
}
#endif

template <class N>
class Transfer {
 public:
  using D = typename N::D;
  using Real = typename N::Real;
  /// Where the operand starts for each lane.
  using Places = std::array<Real*, N::kLanes>;

  Transfer(const Operand& operand, int rows, int columns, std::int64_t pitch) {
    outer_ = {rows, operand.row_stride * N::kParts, N::kSize};
    inner_ = {columns, operand.column_stride * N::kParts, pitch * N::kSize};
    if (columns == 1 || (rows > 1 && operand.row_stride == 1)) std::swap(outer_, inner_);
    if (kVectorised && inner_.stride == N::kParts) plan_runs();
  }

  HWY_INLINE void load(const Places& places, Real* lanes, Prefetcher& prefetcher) const {
    if constexpr (kVectorised) {
      if (!slots_.empty()) return move_runs<true>(places, lanes, &prefetcher);
    }
    move_singly<true>(places, lanes);
  }

  HWY_INLINE void store(const Places& places, Real* lanes) const {
    if constexpr (kVectorised) {
      if (!slots_.empty()) return move_runs<false>(places, lanes, nullptr);
    }
    move_singly<false>(places, lanes);
  }

 private:
  static constexpr int kWidth = kBlock<Real>;
  static constexpr bool kVectorised = N::kLanes >= kWidth;

  /// Strides count reals.
  struct Axis {
    int extent;
    std::int64_t stride;
    std::int64_t lane_stride;
  };

  /// A run is a stretch of a system without gaps: a row, a column, or all of it.
  void plan_runs() {
    const bool dense = outer_.extent == 1 || outer_.stride == inner_.extent * inner_.stride;
    runs_ = dense ? 1 : outer_.extent;
    run_length_ = (dense ? outer_.extent : 1) * inner_.extent * N::kParts;
    if (run_length_ < kWidth) return;
    slots_.resize(static_cast<std::size_t>(runs_) * static_cast<std::size_t>(run_length_));
    std::int32_t* slot = slots_.data();
    for (int outer = 0; outer < outer_.extent; ++outer) {
      for (int inner = 0; inner < inner_.extent; ++inner) {
        for (int part = 0; part < N::kParts; ++part) {
          *slot++ = static_cast<std::int32_t>(outer * outer_.lane_stride +
                                              inner * inner_.lane_stride + part * N::kLanes);
        }
      }
    }
  }

  template <bool Loads>
  HWY_INLINE void move_runs(const Places& places, Real* lanes, Prefetcher* prefetcher) const {
    const D d;
    const int length = run_length_;
    for (int run = 0; run < runs_; ++run) {
      const std::int32_t* const run_slots = slots_.data() + std::int64_t{run} * length;
      const std::int64_t run_offset = run * outer_.stride;
      for (int next = 0; next < length; next += kWidth) {
        // The last block overlaps the one before, so nothing outside the run is touched.
        const int first = std::min(next, length - kWidth);
        const std::int32_t* const slots = run_slots + first;
        hn::Vec<D> vectors[kWidth];
        if constexpr (Loads) {
          prefetcher->request(2);
          for (int i = 0; i < kWidth; ++i)
            vectors[i] = gather_blocks(d, &places[i], run_offset + first);
          transpose_blocks(d, vectors);
          for (int i = 0; i < kWidth; ++i) hn::Store(vectors[i], d, lanes + slots[i]);
        } else {
          for (int i = 0; i < kWidth; ++i) vectors[i] = hn::Load(d, lanes + slots[i]);
          transpose_blocks(d, vectors);
          for (int i = 0; i < kWidth; ++i)
            scatter_blocks(d, vectors[i], &places[i], run_offset + first);
        }
      }
    }
  }

  template <bool Loads>
  void move_singly(const Places& places, Real* lanes) const {
    for (int outer = 0; outer < outer_.extent; ++outer) {
      for (int inner = 0; inner < inner_.extent; ++inner) {
        const std::int64_t offset = outer * outer_.stride + inner * inner_.stride;
        Real* const number = lanes + outer * outer_.lane_stride + inner * inner_.lane_stride;
        for (int part = 0; part < N::kParts; ++part) {
          for (int lane = 0; lane < N::kLanes; ++lane) {
            Real& outside = places[lane][offset + part];
            Real& inside = number[part * N::kLanes + lane];
            (Loads ? inside : outside) = Loads ? outside : inside;
          }
        }
      }
    }
  }

  Axis outer_{};
  Axis inner_{};
  int runs_ = 0;
  int run_length_ = 0;
  /// For each real of a system, in the order of memory, where its vector is. Empty without runs.
  std::vector<std::int32_t> slots_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
