// A communicator whose messages go through Python, so that the module links no MPI.

#include <nanobind/stl/string.h>

#include "bindings/bindings.hpp"
#include "runtime/cluster/failure.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::python {
namespace {

using runtime::Failure;
using runtime::Ranks;

/// Over a Transport of numkiln/_transport.py.
class PythonTransport final : public mpi::Transport {
 public:
  explicit PythonTransport(nb::object own)
      : own_(std::move(own)),
        rank_(nb::cast<int>(own_.attr("rank"))),
        size_(nb::cast<int>(own_.attr("size"))) {}
  PythonTransport(const PythonTransport&) = delete;
  PythonTransport& operator=(const PythonTransport&) = delete;
  ~PythonTransport() override {
    with_gil([&] { own_.reset(); });
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    with_gil([&] {
      own_.attr("exchange")(views_of(sends, PyBUF_READ), views_of(receives, PyBUF_WRITE));
    });
  }

 private:
  template <class Message>
  static nb::list views_of(std::span<const Message> messages, int access) {
    nb::list views;
    for (const auto& [rank, bytes] : messages) {
      auto* const data = reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data()));
      views.append(nb::make_tuple(
          rank, nb::steal(PyMemoryView_FromMemory(data, std::ssize(bytes), access))));
    }
    return views;
  }

  nb::object own_;
  int rank_;
  int size_;
};

/// `work` returns None, or what numkiln/_transport.py makes of its exception.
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
           [](mpi::Communicator* place, const nb::object& transport) {
             auto own = std::make_unique<PythonTransport>(transport);
             without_gil([&] { new (place) mpi::Communicator(std::move(own)); });
           })
      .def("device", &mpi::Communicator::device)
      .def("together", together)
      .def("bytes_sent", [](const mpi::Communicator& communicator) {
        return Ranks::of(communicator).bytes_sent();
      });
}

}  // namespace numkiln::python
