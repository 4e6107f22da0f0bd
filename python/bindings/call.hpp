#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "bindings/bindings.hpp"
#include "numkiln/execution.hpp"

namespace numkiln::python {

/// One call from Python: brings its arrays in, runs it without the GIL, and hands its results back
/// as the kind of array that came. Plain NumPy arrays never leave C++; for all others,
/// numkiln/_exchange.py knows each library's streams and allocator.
class Call {
 public:
  struct Argument {
    const char* name;
    nb::handle value;
  };

  /// The keywords that functions share. Each may be None, or left out.
  struct Keywords {
    nb::handle device = nb::none();
    nb::handle progress = nb::none();
    nb::handle out = nb::none();
  };

  Call(const char* function, std::initializer_list<Argument> inputs, const Keywords& keywords);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  const Array& operator[](std::size_t input) const { return inputs_[input]; }
  [[nodiscard]] const std::optional<Array>& out() const { return out_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }

  /// Returns the results of `work` as Python objects: one, or a tuple.
  template <class Work>
  nb::object run(const Work& work) {
    const auto results = [&] {
      const WithoutGil unlocked;
      return work();
    }();
    if constexpr (std::is_same_v<decltype(results), const Array>) {
      return wrap(results);
    } else {
      return std::apply([&](const auto&... arrays) { return nb::make_tuple(wrap(arrays)...); },
                        results);
    }
  }

 private:
  bool import_plain(std::initializer_list<Argument> inputs);
  void import_through_exchange(std::initializer_list<Argument> inputs);
  Array allocate(DType dtype, const Shape& shape, Device device);
  [[nodiscard]] nb::object wrap(const Array& result) const;

  const char* function_;
  nb::handle given_out_;
  std::vector<Array> inputs_;
  std::optional<Array> out_;
  Execution execution_;
  /// Invalid if every array is a plain NumPy array.
  nb::object exchange_;
  bool must_wait_ = false;
  /// Results that are Python objects already.
  std::vector<std::pair<Array, nb::object>> known_results_;
};

/// From None, a string or a numkiln.Device.
DeviceChoice to_device_choice(nb::handle device);

}  // namespace numkiln::python
