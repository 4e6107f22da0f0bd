// Load and store: moves one operand between the caller's systems and a group's lanes.

#if defined(NUMKILN_LINALG_CPU_LANES_TRANSFER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_TRANSFER_INL
#undef NUMKILN_LINALG_CPU_LANES_TRANSFER_INL
#else
#define NUMKILN_LINALG_CPU_LANES_TRANSFER_INL
#endif

#include <array>
#include <vector>

#include "linalg/cpu/lanes/workspace-inl.hpp"
#include "linalg/cpu/transpose-inl.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Moves a block of columns of one operand.
template <class N>
class Transfer {
 public:
  using Real = typename N::Real;

  /// The block lies at column `place` of each group.
  Transfer(const Systems& systems, const Operand& operand, int rows, int columns,
           const Workspace<N>& work, int place)
      : systems_(systems), operand_(operand), place_(place) {
    outer_ = {rows, operand.row_stride * N::kParts, N::kSize};
    inner_ = {columns, operand.column_stride * N::kParts, work[0].column_step};
    if (columns == 1 || (rows > 1 && operand.row_stride == 1)) std::swap(outer_, inner_);
    if (kVectorised && rows > 0 && columns > 0 && inner_.stride == N::kParts) plan_runs();
  }

  /// The block starts at `first_column` of the operand.
  void load(Workspace<N>& work, Int64 first_column = 0) const { move<true>(work, first_column); }
  void store(Workspace<N>& work, Int64 first_column = 0) const { move<false>(work, first_column); }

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

  /// Whether the lines of a group's lanes fall into one set of the first-level cache, and are more
  /// than it has ways. A line is then gone before its next block is stored.
  [[nodiscard]] bool crowds_cache() const {
    constexpr std::int64_t kBytesOfWay = 4 * kKiB;
    return N::kLanes > 8 &&
           operand_.batch_strides[0] * Int64{sizeof(typename N::Plain)} % kBytesOfWay == 0;
  }

  template <bool Loads>
  HWY_NOINLINE void move(Workspace<N>& work, Int64 first_column) const {
    const std::int64_t shift = first_column * operand_.column_stride * N::kParts;
    const bool even = systems_.batch_rank == 1 && !operand_.is_pointer_array;
    const int whole_groups = even ? work.systems() / N::kLanes : 0;
    if (whole_groups > 0) {
      const std::int64_t step = operand_.batch_strides[0] * N::kParts;
      Real* const first = static_cast<Real*>(operand_.data) + work.first_system() * step + shift;
      if (!move_if_tiny<Loads, kLongestInterleaved>(work, whole_groups, first, step)) {
        move_groups<Loads>(work, 0, whole_groups, EvenPlaces<Real>{first, step}, N::kLanes * step);
      }
    }
    for (int group = whole_groups; group < work.groups(); ++group) {
      std::array<Real*, N::kLanes> table;
      for (int lane = 0; lane < N::kLanes; ++lane) {
        table[lane] = reinterpret_cast<Real*>(
            locate<typename N::Plain>(systems_, operand_, work.system_of(group, lane)));
      }
      move_groups<Loads>(work, group, 1, AnyPlaces<Real>{table.data(), shift}, 0);
    }
  }

  /// Moves the first `count` groups if each system is one run of at most `Length` reals, and the
  /// next follows at once.
  template <bool Loads, int Length>
  HWY_INLINE bool move_if_tiny(Workspace<N>& work, int count, Real* systems,
                               std::int64_t step) const {
    if constexpr (kVectorised && Length >= 2) {
      if (runs_ != 1 || run_length_ != Length || step != Length) {
        return move_if_tiny<Loads, Length - 1>(work, count, systems, step);
      }
      std::array<std::int32_t, Length> slots{};
      std::ranges::copy(slots_, slots.begin());
      const std::int64_t lanes_step = work.group_size();
      Real* lanes = work[0].at(0, place_);
      for (int group = 0; group < count;
           ++group, systems += Length * N::kLanes, lanes += lanes_step) {
        const typename N::D d;
        typename N::Reals vectors[Length];
        for (int i = 0; !Loads && i < Length; ++i) vectors[i] = hn::Load(d, lanes + slots[i]);
        move_interleaved<Loads>(d, systems, vectors);
        for (int i = 0; Loads && i < Length; ++i) hn::Store(vectors[i], d, lanes + slots[i]);
      }
      return true;
    }
    return false;
  }

  /// `places` are those of the first group, and each next group lies `group_step` further.
  template <bool Loads, class Places>
  HWY_NOINLINE void move_groups(Workspace<N>& work, int first, int count, Places places,
                                std::int64_t group_step) const {
    Real* const lanes = work[first].at(0, place_);
    const std::int64_t lanes_step = work.group_size();
    const bool by_blocks = run_length_ >= kWidth;
    const bool is_most_of_work = !work.factors();
    cpu::Prefetcher prefetcher = work.prefetcher;
    if constexpr (kVectorised) {
      const std::int32_t* slots = slots_.data();
      for (int run = 0; by_blocks && run < runs_; ++run, slots += run_length_) {
        for (int group = 0; group < count; ++group) {
          Real* const vectors = lanes + group * lanes_step;
          move_run<Loads>(
              typename N::D(), places + (group * group_step + run * outer_.stride), run_length_,
              [&](std::int64_t real) { return vectors + slots[real]; },
              [&](std::int64_t /*real*/) {
                prefetcher.tick<kWidth / 2>();
                if (is_most_of_work) prefetcher.tick<kWidth / 2>();
              },
              crowds_cache() || work.mostly_stores());
        }
      }
    }
    for (int group = 0; !by_blocks && group < count; ++group) {
      move_singly<Loads>(places + group * group_step, lanes + group * lanes_step, prefetcher);
    }
    work.prefetcher = prefetcher;
  }

  template <bool Loads, class Places>
  HWY_INLINE void move_singly(Places places, Real* lanes, cpu::Prefetcher& prefetcher) const {
    for (int outer = 0; outer < outer_.extent; ++outer) {
      for (int inner = 0; inner < inner_.extent * N::kParts; ++inner) {
        const int number = inner / N::kParts;
        const int part = inner % N::kParts;
        const Places reals = places + (outer * outer_.stride + number * inner_.stride + part);
        Real* const vector =
            lanes + outer * outer_.lane_stride + number * inner_.lane_stride + part * N::kLanes;
        prefetcher.tick();
        for (int lane = 0; lane < N::kLanes; ++lane) {
          if constexpr (Loads) {
            vector[lane] = *reals[lane];
          } else {
            *reals[lane] = vector[lane];
          }
        }
      }
    }
  }

  const Systems& systems_;
  const Operand& operand_;
  int place_;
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
