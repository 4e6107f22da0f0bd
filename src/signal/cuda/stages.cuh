#pragma once

// A transform of kLength numbers within a block.
//
// kThreadsInRow threads hold a row in registers, and a block holds kRows rows. Each stage of
// Stockham's algorithm is one butterfly for each thread, or a few, and shared memory reorders the
// row between stages. The first stage reads the input and the last writes the output, both
// coalesced.

#include "signal/cuda/butterflies.cuh"

namespace numkiln::signal {

inline constexpr int kLength = constants::kLength;
inline constexpr int kThreadsInRow = constants::kThreadsInRow;
inline constexpr int kRows = constants::kRows;
/// Whether neighbouring threads take neighbouring rows, as suits an axis that is not the last.
inline constexpr bool kAcross = constants::kAcross;
inline constexpr bool kHasSteps = constants::kHasSteps;
inline constexpr bool kIsInverse = constants::kIsInverse;
/// How many rows ahead a block asks the second cache for its input, or 0.
inline constexpr int kAhead = constants::kAhead;

constexpr int radix_of(int stage) {
  constexpr int kRadices[kMostStages] = {constants::kRadix0, constants::kRadix1, constants::kRadix2,
                                         constants::kRadix3, constants::kRadix4};
  return kRadices[stage];
}

/// The length of the transforms that a stage joins.
constexpr int span_of(int stage) {
  return stage == 0 ? 1 : span_of(stage - 1) * radix_of(stage - 1);
}

constexpr unsigned with_gaps(unsigned at) {
  constexpr unsigned kFirst = radix_of(0);
  return kFirst % 2 == 0 ? at + at / kFirst : at;
}

/// The twiddles of parts 1, 2, 4 and so on. They are part of the kernel, so a call prepares
/// nothing.
template <int Span, int Radix>
struct Twiddles {
  static constexpr int kPowers =
      1 + (Radix > 2) + (Radix > 4) + (Radix > 8) + (Radix > 16) + (Radix > 32);

  constexpr Twiddles() {
    for (int power = 0; power < kPowers; ++power) {
      for (int at = 0; at < Span; ++at) of[power][at] = root_of_unity(at << power, Span * Radix);
    }
  }

  Number of[kPowers][Span] = {};
};

/// With one table for two transforms, the compiler would keep the first one's twiddles, and spill.
template <int Span, int Radix, bool Again>
__device__ constexpr Twiddles<Span, Radix> kTwiddles;

/// Products give the other parts' twiddles sooner than loads would.
template <int Span, bool Again, int Radix>
__forceinline__ void apply_twiddles(Number (&x)[Radix], unsigned element) {
  Number twiddles[Radix];
#pragma unroll
  for (int part = 1, power = 0; part < Radix; ++part) {
    const int lowest = part & -part;
    if (part == lowest) {
      twiddles[part] = kTwiddles<Span, Radix, Again>.of[power++][element];
    } else {
      twiddles[part] = multiply(twiddles[lowest], twiddles[part - lowest]);
    }
    x[part] = multiply(x[part], twiddles[part]);
  }
}

/// Has the second cache fetch the whole line, whose other parts the next blocks will want.
__forceinline__ Number read_with_line(const Number* from) {
  if constexpr (sizeof(Number) != sizeof(float2)) return *from;
  float2 z;
  asm volatile("ld.global.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(z.x), "=f"(z.y) : "l"(from));
  return {z.x, z.y};
}

/// Conjugating both ends inverts the transform.
__forceinline__ Number turned(Number z) { return {z.re, kIsInverse ? -z.im : z.im}; }

/// Moves the place of a result round its row. `offset` stays a constant.
template <int Shift, int Span>
__forceinline__ void shift_place(int& first, int& offset) {
  offset = (offset + Shift) % kLength;
  if (offset + Span > kLength && first + offset >= kLength) first -= kLength;
}

/// A thread's way to its row.
class Ends {
 public:
  /// Whether the input and the result lie where the stages exchange their numbers.
  static constexpr bool kAreShared = false;

  __forceinline__ explicit Ends(const RowArguments& rows)
      : Ends(rows, static_cast<int>(rows.given)) {}
  __forceinline__ Ends(const RowArguments& rows, int given)
      : rows_(rows),
        is_live_(kRows == 1 || index() < rows.count),
        row_(row_at(rows, is_live_ ? index() : 0)),
        given_(is_live_ ? given : 0) {}

  static __forceinline__ unsigned row_in_block() {
    return kAcross ? threadIdx.x % kRows : threadIdx.x / kThreadsInRow;
  }
  static __forceinline__ unsigned thread() {
    return kAcross ? threadIdx.x / kRows : threadIdx.x % kThreadsInRow;
  }

  __forceinline__ bool is_given(int first, int offset) const { return offset < given_ - first; }

  /// `offset` is a constant, which becomes part of the instruction.
  __forceinline__ Number load(int first, int offset) const {
    const Number* const from =
        kHasSteps ? row_.x + (first + offset) * rows_.from.step : row_.x + first + offset;
    Number z{};
    if (is_given(first, offset)) z = kAcross ? read_with_line(from) : *from;
    return turned(z);
  }

  __forceinline__ void write(int first, int offset, Number z, bool is_wanted = true) const {
    const auto factor = static_cast<Real>(rows_.scale);
    Number* const to =
        kHasSteps ? row_.y + (first + offset) * rows_.to.step : row_.y + first + offset;
    if (is_live_ && is_wanted) *to = {z.re * factor, z.im * (kIsInverse ? -factor : factor)};
  }

  /// Keeps the memory busy where a multiprocessor holds one block, which takes turns to load and
  /// to compute.
  __forceinline__ void prefetch() const {
    if (kAhead == 0 || rows_.count - min(index(), rows_.count) <= kAhead) return;
    constexpr int kInSector = kSectorBytes / sizeof(Number);
    // Across, the rows of a block share their sectors.
    constexpr int kStep = kThreadsInRow * kInSector;
    const int first =
        kAcross ? thread() + row_in_block() % kInSector * kThreadsInRow : thread() * kInSector;
    const Number* const x = row_at(rows_, index() + kAhead).x;
#pragma unroll 1
    for (int at = first; at < given_; at += kStep)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(x + at * (kHasSteps ? rows_.from.step : 1)));
  }

 protected:
  static __forceinline__ unsigned index() { return blockIdx.x * kRows + row_in_block(); }

  const RowArguments& rows_;

 private:
  bool is_live_;
  Row row_;
  int given_;
};

/// `ends.load(first, offset)` gives an element of the input, and `ends.store<Span>(first, offset,
/// z)` takes one of the result, where `first` lies below Span and `offset` is a multiple of it.
///
/// With `Again`, a second transform follows, of what `ends.filter(at, z)` makes of the first. The
/// first and last radices are then equal, so its first stage finds its numbers in the registers.
template <int Stage, bool Again, class OwnEnds>
__forceinline__ void run_stages(const OwnEnds& ends) {
  constexpr int kRadix = radix_of(Stage);
  constexpr int kSpan = span_of(Stage);
  constexpr int kButterflies = kLength / kRadix;
  constexpr int kTurns = (kButterflies + kThreadsInRow - 1) / kThreadsInRow;
  constexpr bool kIsLast = kSpan * kRadix == kLength && !Again;
  constexpr bool kRestarts = kSpan * kRadix == kLength && Again;
  static_assert(!kRestarts || (Stage > 0 && kRadix == radix_of(0)));
  const auto is_idle = [](unsigned at) {
    return kButterflies % kThreadsInRow != 0 && at >= kButterflies;
  };
  extern __shared__ Number shared_rows[];
  Number* const shared = shared_rows + Ends::row_in_block() * constants::kPitch;
  const unsigned thread = Ends::thread();

  Number x[kTurns][kRadix];
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    const unsigned at = thread + turn * kThreadsInRow;
    if (is_idle(at)) continue;
#pragma unroll
    for (int part = 0; part < kRadix; ++part) {
      x[turn][part] = Stage == 0 ? ends.load(at, part * kButterflies)
                                 : (shared + with_gaps(at))[with_gaps(part * kButterflies)];
    }
  }
  if constexpr (OwnEnds::kAreShared || (Stage > 0 && !kIsLast)) __syncthreads();
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    const unsigned at = thread + turn * kThreadsInRow;
    if (is_idle(at)) continue;
    if constexpr (Stage > 0) apply_twiddles<kSpan, Again>(x[turn], at % kSpan);
    butterfly(x[turn]);
    if constexpr (kRestarts) {
#pragma unroll
      for (int part = 0; part < kRadix; ++part)
        x[turn][part] = ends.filter(at + part * kSpan, x[turn][part]);
      butterfly(x[turn]);
    }
    constexpr int kJoined = kRestarts ? 1 : kSpan;
    Number* const to = shared + with_gaps(at / kJoined * kJoined * kRadix + at % kJoined);
#pragma unroll
    for (int part = 0; part < kRadix; ++part) {
      if constexpr (kIsLast) {
        ends.template store<kSpan>(at, part * kSpan, x[turn][part]);
      } else {
        to[with_gaps(part * kJoined)] = x[turn][part];
      }
    }
  }
  if constexpr (Stage == 0) ends.prefetch();
  if constexpr (!kIsLast) {
    __syncthreads();
    run_stages<kRestarts ? 1 : Stage + 1, Again && !kRestarts>(ends);
  }
}

}  // namespace numkiln::signal
