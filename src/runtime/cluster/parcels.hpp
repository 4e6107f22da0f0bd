#pragma once

// Arrays between ranks. All are contiguous, on the CPU, and have at most three axes.

#include <cstring>
#include <span>
#include <vector>

#include "numkiln/array.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::runtime {

struct Parcel {
  /// The rank that it goes to, or that it came from.
  int peer;
  std::vector<Array> arrays;
};

/// Sends at most one parcel to each rank, and returns those that come, by their senders. A rank
/// need not know who sends to it, and has no traffic in arrays with the others. One for the rank
/// itself is not copied.
std::vector<Parcel> route(const Ranks& ranks, const std::vector<Parcel>& parcels);

/// The arrays of `root`, on every rank.
std::vector<Array> broadcast(const Ranks& ranks, int root, std::vector<Array> arrays);

/// The arrays at one place of each parcel, end to end. `none` is the result if there is no parcel.
Array join_rows(std::span<const Parcel> parcels, std::size_t place, const Array& none);

/// A copy of plain structs.
template <class Record>
Array as_array(const std::vector<Record>& records) {
  static_assert(std::is_trivially_copyable_v<Record>);
  Array bytes = Array::empty(DType::kUInt8, {std::ssize(records), sizeof(Record)});
  if (!records.empty())
    std::memcpy(bytes.mutable_data(), records.data(), records.size() * sizeof(Record));
  return bytes;
}

/// The way back. It lasts as long as the array.
template <class Record>
std::span<const Record> records_in(const Array& bytes) {
  return {static_cast<const Record*>(bytes.data()), static_cast<std::size_t>(bytes.shape()[0])};
}

}  // namespace numkiln::runtime
