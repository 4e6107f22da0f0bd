#pragma once

// Joins the library to the MPI that a program is built with.

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

#include "numkiln/cluster.hpp"
#include "numkiln/error.hpp"

namespace numkiln::mpi {

/// It works on a duplicate of the communicator, so that no message meets one of the program's.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) {
    if (!is_running()) throw ArgumentError("mpi: call MPI_Init before making a communicator");
    if (communicator == MPI_COMM_NULL) throw ArgumentError("mpi: the communicator is null");
    int joins_two_groups = 0;
    check(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups != 0) throw ArgumentError("mpi: the communicator must be of one group");
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
    check(MPI_Comm_dup(communicator, &own_));
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    if (is_running()) MPI_Comm_free(&own_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    if (!is_running()) throw ArgumentError("mpi: this call comes after MPI_Finalize");
    std::vector<MPI_Request> requests;
    const auto start = [&](const auto& messages, auto function) {
      for (const auto& [rank, bytes] : messages) {
        check(function(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, 0, own_,
                       &requests.emplace_back()));
      }
    };
    start(receives, MPI_Irecv);
    start(sends, MPI_Isend);
    check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

 private:
  static bool is_running() {
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started != 0 && has_ended == 0;
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, ' ');
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw DeviceError("mpi: " + text.substr(0, static_cast<std::size_t>(length)));
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

/// Every rank of `ranks` calls it.
inline Communicator communicator(MPI_Comm ranks) {
  return Communicator(std::make_unique<MpiTransport>(ranks));
}

}  // namespace numkiln::mpi
