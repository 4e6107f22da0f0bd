#pragma once

// The patterns in which bytes pass between all ranks. Each takes a number of steps that grows with
// the logarithm of the ranks. Nothing here knows of failures: every rank must make the same call.

#include <cstdint>
#include <memory>
#include <span>

#include "core/function_ref.hpp"
#include "numkiln/communicator.hpp"

namespace numkiln::runtime {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

template <class T>
Bytes bytes_in(T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_writable_bytes(std::span(&value, 1));
}

class Links {
 public:
  using Send = mpi::Transport::Send;
  using Receive = mpi::Transport::Receive;

  struct Traffic {
    std::int64_t bytes_sent = 0;
    std::int64_t exchanges = 0;
  };

  /// Without a transport, the rank is alone.
  explicit Links(std::unique_ptr<mpi::Transport> transport = nullptr);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  /// Whether the transport itself has failed, after which every call does.
  [[nodiscard]] bool is_broken() const { return is_broken_; }

  /// Messages may be empty.
  void exchange(std::span<const Send> sends, std::span<const Receive> receives);

  /// Sends to the rank `distance` after this one, in a ring, and receives from the one before.
  void shift(std::int64_t distance, ConstBytes sent, Bytes received);

  void broadcast(int root, Bytes bytes);

  /// Gives every rank the same merger of all `own`. `merge` adds what is in `spare`, which is of
  /// later ranks, to `own`. The order of merging depends only on the number of ranks.
  void reduce(Bytes own, Bytes spare, FunctionRef<void()> merge);

 private:
  /// The rank so far after this one, in a ring.
  [[nodiscard]] int at(std::int64_t distance) const;
  void send(int to, ConstBytes bytes);
  void receive(int from, Bytes bytes);

  std::unique_ptr<mpi::Transport> transport_;
  int rank_ = 0;
  int size_ = 1;
  Traffic traffic_;
  bool is_broken_ = false;
};

}  // namespace numkiln::runtime
