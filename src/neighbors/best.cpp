#include "neighbors/best.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "neighbors/cpu/finish.hpp"
#include "runtime/cpu/parallel_for.hpp"

namespace numkiln::neighbors {
namespace {

constexpr Int64 kGrainEntries = 16 * kKiB;

template <class T>
struct Entry {
  T key = std::numeric_limits<T>::infinity();
  Int64 index = -1;

  /// A missing neighbour comes after one at infinity.
  [[nodiscard]] bool precedes(const Entry& other) const {
    return key < other.key || (key == other.key && static_cast<std::uint64_t>(index) <
                                                       static_cast<std::uint64_t>(other.index));
  }
};

template <class T>
struct List {
  T* keys;
  Int64* indices;
  Int64 length;

  [[nodiscard]] List row(Int64 at) const {
    return {keys + at * length, indices + at * length, length};
  }
  [[nodiscard]] bool is_empty(Int64 at) const { return length == 0 || indices[at * length] < 0; }
};

template <class T>
List<T> list_of(const Neighbors& lists) {
  return {lists.distances.mutable_data<T>(), lists.indices.mutable_data<Int64>(),
          lists.indices.shape()[lists.indices.rank() - 1]};
}

/// `old` is a copy of what `to` held.
template <class T>
void merge_row(std::span<const Entry<T>> old, const List<T>& found, const Best::Place& place,
               const List<T>& to) {
  Int64 read = 0;
  const auto next_found = [&]() -> Entry<T> {
    for (; read < found.length && found.indices[read] >= 0; ++read) {
      const Int64 index = found.indices[read] + place.shift;
      if (index != place.own) return {found.keys[read++], index};
    }
    return {};
  };
  Entry<T> fresh = next_found();
  for (Int64 at = 0; at < to.length; ++at) {
    const bool takes_old = !old.empty() && old.front().precedes(fresh);
    const Entry<T> taken = takes_old ? old.front() : std::exchange(fresh, next_found());
    if (takes_old) old = old.subspan(1);
    to.keys[at] = taken.key;
    to.indices[at] = taken.index;
  }
}

template <class T>
T worst_of(const T* lists, Int64 k, Int64 row) {
  return k > 0 ? lists[(row + 1) * k - 1] : 0;
}

}  // namespace

Best Best::results_of(runtime::Errand& host, DType dtype, const Shape& shape) {
  // The braces fix the order.
  return Best({host.add_result(dtype, shape), host.add_result(DType::kInt64, shape)});
}

Best::Best(Neighbors lists)
    : lists_(std::move(lists)), k_(lists_.indices.shape()[lists_.indices.rank() - 1]) {}

void Best::clear() const {
  visit_real(lists_.distances.dtype(), [&]<class T>(T) {
    cpu::parallel_for(lists_.indices.size(), kGrainEntries, [&](Int64 begin, Int64 end) {
      const List<T> all = list_of<T>(lists_);
      std::fill(all.keys + begin, all.keys + end, Entry<T>{}.key);
      std::fill(all.indices + begin, all.indices + end, Entry<T>{}.index);
    });
  });
}

void Best::set(const Neighbors& found, Placing placing) const { merge(found, placing, 0); }

void Best::add(const Neighbors& found, Placing placing) const { merge(found, placing, k_); }

void Best::merge(const Neighbors& found, Placing placing, Int64 known) const {
  if (lists_.indices.size() == 0) return;
  visit_real(lists_.distances.dtype(), [&]<class T>(T) {
    const List<T> all = list_of<T>(lists_);
    const List<T> from = list_of<T>(found);
    cpu::parallel_for(found.indices.shape()[0], ceil_div(kGrainEntries, k_),
                      [&](Int64 begin, Int64 end) {
                        std::vector<Entry<T>> old(known);
                        for (Int64 row = begin; row < end; ++row) {
                          if (known > 0 && from.is_empty(row)) continue;
                          const Place place = placing(row);
                          const List<T> to = all.row(place.row);
                          for (Int64 at = 0; at < known; ++at)
                            old[at] = {to.keys[at], to.indices[at]};
                          merge_row<T>(old, from.row(row), place, to);
                        }
                      });
  });
}

double Best::worst_key(Int64 row) const {
  return visit_real(lists_.distances.dtype(), [&]<class T>(T) -> double {
    return worst_of(lists_.distances.data<T>(), k_, row);
  });
}

Array Best::worst_keys(Int64 count, FunctionRef<Int64(Int64)> row_at) const {
  const Array keys = Array::empty(lists_.distances.dtype(), {count});
  visit_real(keys.dtype(), [&]<class T>(T) {
    T* const to = keys.mutable_data<T>();
    const T* const lists = lists_.distances.data<T>();
    for (Int64 at = 0; at < count; ++at) to[at] = worst_of(lists, k_, row_at(at));
  });
  return keys;
}

void Best::finish(Finish finish) const {
  if (finish == Finish::kNone) return;
  visit_real(lists_.distances.dtype(), [&]<class T>(T) {
    cpu::parallel_for(lists_.distances.size(), kGrainEntries, [&](Int64 begin, Int64 end) {
      T* const keys = lists_.distances.mutable_data<T>();
      for (Int64 at = begin; at < end; ++at) keys[at] = distance_of(keys[at], finish);
    });
  });
}

}  // namespace numkiln::neighbors
