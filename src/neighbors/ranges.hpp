#pragma once

// Both host and device compile this file.

namespace numkiln::neighbors {

/// std::int64_t, which a kernel cannot name.
using Int64 = long;

/// Rows cut into consecutive ranges: the clouds of the points, or the runs of queries.
///
/// Kernels take a range in blocks of 2^shift rows, and keep each block in a slot. Range i starts at
/// slot (start >> shift) + i. That wastes at most one slot for each range, and needs no table.
struct Ranges {
  /// The first row of each range, then the number of rows. Null if all have `each` rows.
  const Int64* starts = nullptr;
  Int64 each = 0;
  Int64 count = 0;

  [[nodiscard]] constexpr Int64 start(Int64 range) const {
    return starts != nullptr ? starts[range] : range * each;
  }
  [[nodiscard]] constexpr Int64 size(Int64 range) const { return start(range + 1) - start(range); }
  [[nodiscard]] constexpr Int64 rows() const { return start(count); }

  [[nodiscard]] constexpr Int64 first_slot(Int64 range, int shift) const {
    return (start(range) >> shift) + range;
  }
  [[nodiscard]] constexpr Int64 slots(int shift) const { return first_slot(count, shift); }

  [[nodiscard]] constexpr Int64 range_of_row(Int64 row) const {
    return last_where([&](Int64 range) { return start(range) <= row; });
  }
  [[nodiscard]] constexpr Int64 range_of_slot(Int64 slot, int shift) const {
    return last_where([&](Int64 range) { return first_slot(range, shift) <= slot; });
  }
  [[nodiscard]] constexpr Int64 slot_of_row(Int64 row, int shift) const {
    const Int64 range = range_of_row(row);
    return first_slot(range, shift) + ((row - start(range)) >> shift);
  }

 private:
  template <class Condition>
  [[nodiscard]] constexpr Int64 last_where(const Condition& holds) const {
    Int64 low = 0;
    for (Int64 high = count; high - low > 1;) {
      const Int64 middle = (low + high) / 2;
      if (holds(middle)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

}  // namespace numkiln::neighbors
