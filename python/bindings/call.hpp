#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "bindings/bindings.hpp"
#include "bindings/dlpack.hpp"
#include "numkiln/execution.hpp"

namespace numkiln::python {

/// One call from Python: brings its arrays in, runs it without the GIL, and hands its results back
/// as the kind of array that came. Ordinary arrays of NumPy, PyTorch and numkiln never leave C++;
/// for all others, numkiln/_exchange.py knows each library's streams and allocator.
class Call {
 public:
  struct Argument {
    Argument(const char* label, nb::handle array, Access use = Access::kRead)
        : name(label), value(nb::borrow(array)), access(use) {}

    const char* name;
    nb::object value;
    Access access;
  };

  /// The keywords that functions share. Each may be None, or left out.
  struct Keywords {
    nb::handle device = nb::none();
    nb::handle progress = nb::none();
    nb::handle out = nb::none();
    /// Whether the arrays must stay valid after the call.
    bool keeps_arrays = false;
    /// A neighbour search takes a tensor without its gradient, and its int64 results are indices.
    bool is_search = false;
    /// Whether numkiln/_autograd.py can take the call over.
    bool is_differentiable = false;
  };

  Call(const char* function, std::vector<Argument> arguments, const Keywords& keywords);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Whether PyTorch must see this differentiable call, for a gradient or a trace. If so, no array
  /// has been brought in.
  [[nodiscard]] bool is_left_to_torch() const { return is_left_to_torch_; }

  const Array& operator[](std::size_t input) const { return arrays_[input]; }
  [[nodiscard]] std::optional<Array> out() const {
    return has_out_ ? std::optional(arrays_.back()) : std::nullopt;
  }
  [[nodiscard]] const Execution& execution() const { return execution_; }

  /// Returns the results of `work` as Python objects: one, or a tuple.
  template <class Work>
  nb::object run(const Work& work) {
    const auto results = without_gil(work);
    if constexpr (std::is_same_v<decltype(results), const Array>) {
      return wrap(results);
    } else {
      return std::apply([&](const auto&... arrays) { return nb::make_tuple(wrap(arrays)...); },
                        results);
    }
  }

  [[nodiscard]] nb::object wrap(const Array& result) const;

  /// A tiny array of the kind and on the device of the results. In a later call without arrays, it
  /// makes the results the same.
  nb::object stand_in();

 private:
  bool import_ordinary(bool keeps_arrays);
  [[nodiscard]] bool has_tracked_input() const;
  void follow_torch(std::size_t leader);
  void import_through_exchange(bool is_search);
  Array allocate(DType dtype, const Shape& shape, Device device);

  const char* function_;
  /// `out` comes last.
  std::vector<Argument> arguments_;
  std::vector<Array> arrays_;
  bool has_out_;
  bool is_left_to_torch_ = false;
  Execution execution_;
  /// Invalid if every array is an ordinary one.
  nb::object exchange_;
  bool returns_own_arrays_ = false;
  /// The GPU whose work must end before the arguments are let go.
  std::optional<Device> must_wait_for_;
  /// Results that are Python objects already.
  std::vector<std::pair<Array, nb::object>> known_results_;
};

/// From None, a string, a numkiln.Device, or a list or tuple of those two.
DeviceChoice to_device_choice(nb::handle device);

}  // namespace numkiln::python
