#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "numkiln/device.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

namespace runtime {
class Ranks;
}

namespace mpi {

/// All that the library asks of MPI, which it does not link. numkiln/mpi.hpp implements it.
class NUMKILN_API Transport {
 public:
  struct Send {
    int rank;
    std::span<const std::byte> bytes;
  };
  struct Receive {
    int rank;
    std::span<std::byte> bytes;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Starts every message, and returns when all have ended. Those from one rank to another match in
  /// their order, and have the same size at both ends. None is empty, over 1 GiB, or to the rank
  /// itself.
  virtual void exchange(std::span<const Send> sends, std::span<const Receive> receives) = 0;
};

/// The processes that work together. All of them make the same calls in the same order, each from
/// one thread at a time. If a call fails on one, it throws the same error on all. Copies share the
/// connection.
class NUMKILN_API Communicator {
 public:
  /// Every rank calls it.
  explicit Communicator(std::unique_ptr<Transport> transport);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  /// This rank's own: the ranks on a machine take its CUDA GPUs in turn, or else its CPU.
  [[nodiscard]] Device device() const;

 private:
  friend class runtime::Ranks;

  std::shared_ptr<const runtime::Ranks> ranks_;
};

}  // namespace mpi
}  // namespace numkiln
