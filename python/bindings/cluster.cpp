// A communicator whose messages go through mpi4py, so that the module links no MPI.

#include <nanobind/stl/string.h>

#include "bindings/bindings.hpp"
#include "numkiln/error.hpp"
#include "runtime/cluster/failure.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::python {
namespace {

using runtime::Failure;
using runtime::Ranks;

/// Over a duplicate of a communicator of mpi4py, so that no message meets one of the program's. It
/// runs no Python code, in which a signal handler could raise and leave the other ranks waiting.
class PythonTransport final : public mpi::Transport {
 public:
  explicit PythonTransport(nb::handle comm)
      : mpi_(nb::module_::import_("mpi4py.MPI")),
        own_(comm.attr("Dup")()),
        rank_(nb::cast<int>(comm.attr("Get_rank")())),
        size_(nb::cast<int>(comm.attr("Get_size")())) {}
  PythonTransport(const PythonTransport&) = delete;
  PythonTransport& operator=(const PythonTransport&) = delete;
  ~PythonTransport() override {
    with_gil([&] {
      const nb::error_scope pending;
      try {
        if (!has_ended()) own_.attr("Free")();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): MPI frees it when it ends
      }
      own_.reset();
      mpi_.reset();
    });
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    with_gil([&] {
      if (has_ended()) throw ArgumentError("mpi: this call comes after MPI.Finalize");
      nb::list requests;
      start("Irecv", receives, PyBUF_WRITE, requests);
      start("Isend", sends, PyBUF_READ, requests);
      mpi_.attr("Request").attr("Waitall")(requests);
    });
  }

 private:
  [[nodiscard]] bool has_ended() const { return nb::cast<bool>(mpi_.attr("Is_finalized")()); }

  template <class Message>
  void start(const char* method, std::span<const Message> messages, int access,
             nb::list& requests) const {
    for (const auto& [rank, bytes] : messages) {
      auto* const data = reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data()));
      const nb::object view = nb::steal(PyMemoryView_FromMemory(data, std::ssize(bytes), access));
      requests.append(own_.attr(method)(nb::make_tuple(view, mpi_.attr("BYTE")), rank, 0));
    }
  }

  nb::object mpi_;
  nb::object own_;
  int rank_;
  int size_;
};

/// `work` returns None, or what numkiln/_ranks.py makes of its exception.
void together(const mpi::Communicator& communicator, const nb::callable& work) {
  without_gil([&] {
    Ranks::of(communicator).together([&] {
      with_gil([&] {
        const nb::object failed = work();
        if (failed.is_none()) return;
        const auto kind = static_cast<Failure::Kind>(nb::cast<int>(failed[0]));
        Failure{{kind, nb::cast<int>(failed[2]), nb::cast<std::int64_t>(failed[3]), 0},
                nb::cast<std::string>(failed[1])}
            .raise();
      });
    });
  });
}

}  // namespace

void bind_cluster(nb::module_& module) {
  nb::class_<mpi::Communicator>(module, "Communicator")
      .def("__init__",
           [](mpi::Communicator* place, const nb::object& comm) {
             auto own = std::make_unique<PythonTransport>(comm);
             without_gil([&] { new (place) mpi::Communicator(std::move(own)); });
           })
      .def("device", &mpi::Communicator::device)
      .def("together", together)
      .def("traffic", [](const mpi::Communicator& communicator) {
        const runtime::Links::Traffic& traffic = Ranks::of(communicator).traffic();
        return nb::make_tuple(traffic.bytes_sent, traffic.exchanges);
      });
}

}  // namespace numkiln::python
