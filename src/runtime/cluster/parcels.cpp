#include "runtime/cluster/parcels.hpp"

#include <algorithm>
#include <array>

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "runtime/cpu/copy.hpp"

namespace numkiln::runtime {
namespace {

/// Announces an array.
struct Notice {
  int from;
  int to;
  /// In its parcel.
  int place;
  DType dtype;
  int axes;
  std::array<std::int64_t, 3> extents;

  static Notice of(int from, int to, std::size_t place, const Array& array) {
    Notice notice{from, to, static_cast<int>(place), array.dtype(), array.rank(), {}};
    for (int axis = 0; axis < array.rank(); ++axis) notice.extents.at(axis) = array.shape()[axis];
    return notice;
  }

  [[nodiscard]] Array allocate() const {
    return Array::empty(dtype, Shape(std::span(extents).first(axes)));
  }
};

/// MPI does not write to what it sends, though it may be read-only.
Bytes bytes_within(const Array& array) {
  return {static_cast<std::byte*>(const_cast<void*>(array.data())),
          static_cast<std::size_t>(bytes_of(array.dtype(), array.shape()))};
}

/// Bruck's way: each round moves on the notices that have one bit in the distance left to go.
void deliver(Links& links, std::vector<Notice>& notices) {
  for (std::int64_t bit = 1; bit < links.size(); bit *= 2) {
    const auto moving = std::ranges::partition(notices, [&](const Notice& notice) {
      return ((notice.to - links.rank() + links.size()) % links.size() & bit) == 0;
    });
    const std::vector<Notice> sent(moving.begin(), moving.end());
    const std::size_t staying = notices.size() - sent.size();
    std::size_t going = sent.size();
    std::size_t coming = 0;
    links.shift(bit, bytes_in(going), bytes_in(coming));
    notices.resize(staying + coming);
    links.shift(bit, std::as_bytes(std::span(sent)),
                std::as_writable_bytes(std::span(notices).subspan(staying)));
  }
  std::ranges::sort(notices, {}, [](const Notice& at) { return std::pair(at.from, at.place); });
}

}  // namespace

std::vector<Parcel> route(const Ranks& ranks, const std::vector<Parcel>& parcels) {
  std::vector<Notice> notices;
  std::vector<Links::Send> sends;
  std::vector<Parcel> arrived;
  for (const auto& [peer, arrays] : parcels) {
    if (peer == ranks.rank()) {
      arrived.push_back({peer, arrays});
      continue;
    }
    for (std::size_t place = 0; place < arrays.size(); ++place) {
      notices.push_back(Notice::of(ranks.rank(), peer, place, arrays[place]));
      sends.push_back({peer, bytes_within(arrays[place])});
    }
  }
  deliver(ranks.meet(Ranks::Step::kRoute), notices);
  std::vector<Links::Receive> receives;
  for (const Notice& notice : notices) {
    if (notice.place == 0) arrived.push_back({notice.from, {}});
    receives.push_back(
        {notice.from, bytes_within(arrived.back().arrays.emplace_back(notice.allocate()))});
  }
  // A rank may have had no room.
  ranks.meet(Ranks::Step::kRoute, 1).exchange(sends, receives);
  std::ranges::sort(arrived, {}, &Parcel::peer);
  return arrived;
}

std::vector<Array> broadcast(const Ranks& ranks, int root, std::vector<Array> arrays) {
  std::vector<Notice> notices;
  notices.reserve(arrays.size());
  for (const Array& array : arrays) notices.push_back(Notice::of(root, root, 0, array));
  std::size_t count = notices.size();
  Links& links = ranks.meet(Ranks::Step::kBroadcast);
  links.broadcast(root, bytes_in(count));
  notices.resize(count);
  links.broadcast(root, std::as_writable_bytes(std::span(notices)));
  if (ranks.rank() != root) {
    arrays.resize(count);
    std::ranges::transform(notices, arrays.begin(), &Notice::allocate);
  }
  ranks.meet(Ranks::Step::kBroadcast, 1);
  for (const Array& array : arrays) links.broadcast(root, bytes_within(array));
  return arrays;
}

Array join_rows(std::span<const Parcel> parcels, std::size_t place, const Array& none) {
  if (parcels.size() <= 1) return parcels.empty() ? none : parcels[0].arrays[place];
  Shape shape = none.shape();
  for (const Parcel& parcel : parcels) shape[0] += parcel.arrays[place].shape()[0];
  Array joined = Array::empty(none.dtype(), shape);
  for (std::int64_t row = 0; const Parcel& parcel : parcels) {
    const Array& rows = parcel.arrays[place];
    cpu::copy(rows, slice(joined, 0, row, row + rows.shape()[0]));
    row += rows.shape()[0];
  }
  return joined;
}

}  // namespace numkiln::runtime
