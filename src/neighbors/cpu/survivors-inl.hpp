// Measures the pairs that a filter has let through, and offers them to their lists.
//
// A key is one chain of dependent sums, in the order of the axes. Several side by side take no
// longer than one.

#if defined(NUMKILN_NEIGHBORS_CPU_SURVIVORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_SURVIVORS_INL
#undef NUMKILN_NEIGHBORS_CPU_SURVIVORS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_SURVIVORS_INL
#endif

#include "neighbors/cpu/nearest-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

template <class T>
class Survivors {
 public:
  explicit Survivors(int dimension) : dimension_(dimension) {}

  /// The list gets the point at the next `measure`, or sooner.
  HWY_INLINE void add(Nearest<T>& list, Id<T> id, const T* query, const T* point) {
    ++count_;
    waiting_[waiting_count_++] = {&list, id, query, point};
    if (waiting_count_ == kTogether) measure();
  }

  HWY_INLINE void measure() {
    if (waiting_count_ > 1) return measure_together<kTogether>();
    if (waiting_count_ == 1) measure_together<1>();
  }

  /// Measures the rest, and returns how many there have been since the last call.
  Int64 finish() {
    measure();
    return std::exchange(count_, 0);
  }

 private:
  /// The addresses of more would not fit the registers.
  static constexpr int kTogether = 4;

  struct Pair {
    Nearest<T>* list;
    Id<T> id;
    const T* query;
    const T* point;
  };

  template <int Chains>
  HWY_NOINLINE void measure_together() {
    const int count = std::exchange(waiting_count_, 0);
    for (int at = count; at < Chains; ++at) waiting_[at] = waiting_[0];
    T keys[Chains] = {};
    for (int axis = 0; axis < dimension_; ++axis) {
      for (int at = 0; at < Chains; ++at) {
        const T apart = waiting_[at].point[axis] - waiting_[at].query[axis];
        keys[at] = std::fma(apart, apart, keys[at]);
      }
    }
    for (int at = 0; at < std::min(count, Chains); ++at)
      waiting_[at].list->offer_one(keys[at], waiting_[at].id);
  }

  int dimension_;
  int waiting_count_ = 0;
  Pair waiting_[kTogether]{};
  Int64 count_ = 0;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
