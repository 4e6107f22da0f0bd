#include "runtime/cluster/links.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::runtime {
namespace {

/// MPI counts in an int.
constexpr std::size_t kMostBytes = std::size_t{1} << 30;

/// None is empty.
template <class Message>
std::vector<Message> in_pieces(std::span<const Message> messages) {
  std::vector<Message> pieces;
  for (const auto& [rank, bytes] : messages) {
    for (std::size_t done = 0; done < bytes.size(); done += kMostBytes)
      pieces.push_back({rank, bytes.subspan(done, std::min(bytes.size() - done, kMostBytes))});
  }
  return pieces;
}

}  // namespace

Links::Links(std::unique_ptr<mpi::Transport> transport) : transport_(std::move(transport)) {
  if (!transport_) return;
  rank_ = transport_->rank();
  size_ = transport_->size();
  if (rank_ >= 0 && rank_ < size_) return;
  throw ArgumentError(concat("mpi: there is no rank ", rank_, " of ", size_));
}

void Links::exchange(std::span<const Send> sends, std::span<const Receive> receives) {
  if (is_broken_) throw DeviceError("mpi: the communicator has failed, and cannot be used again");
  const std::vector<Send> sent = in_pieces(sends);
  const std::vector<Receive> received = in_pieces(receives);
  if (sent.empty() && received.empty()) return;
  for (const Send& message : sent) traffic_.bytes_sent += std::ssize(message.bytes);
  ++traffic_.exchanges;
  is_broken_ = true;
  transport_->exchange(sent, received);
  is_broken_ = false;
}

int Links::at(std::int64_t distance) const {
  return static_cast<int>((rank_ + distance % size_ + size_) % size_);
}

void Links::send(int to, ConstBytes bytes) { exchange(std::array{Send{to, bytes}}, {}); }

void Links::receive(int from, Bytes bytes) { exchange({}, std::array{Receive{from, bytes}}); }

void Links::shift(std::int64_t distance, ConstBytes sent, Bytes received) {
  exchange(std::array{Send{at(distance), sent}}, std::array{Receive{at(-distance), received}});
}

// Both go along a binomial tree, in which a rank's parent is its place without the lowest bit.

void Links::broadcast(int root, Bytes bytes) {
  const std::int64_t place = at(-root);
  const auto whole = static_cast<std::int64_t>(std::bit_ceil(static_cast<unsigned>(size_)));
  const std::int64_t span = place == 0 ? whole : place & -place;
  if (place != 0) receive(at(-span), bytes);
  for (std::int64_t step = span / 2; step > 0; step /= 2) {
    if (place + step < size_) send(at(step), bytes);
  }
}

void Links::reduce(Bytes own, Bytes spare, FunctionRef<void()> merge) {
  for (std::int64_t step = 1; step < size_; step *= 2) {
    if ((rank_ & step) != 0) {
      send(at(-step), own);
      break;
    }
    if (rank_ + step >= size_) continue;
    receive(at(step), spare);
    merge();
  }
  broadcast(0, own);
}

}  // namespace numkiln::runtime
