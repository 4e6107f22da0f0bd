#pragma once

#include <optional>
#include <vector>

#include "bindings/call.hpp"
#include "numkiln/operand.hpp"

namespace numkiln::python {

/// A bool, int, float or complex of Python. NumPy's scalars are none: they have a precision.
std::optional<Number> to_number(const char* function, const char* name, nb::handle value);

/// Arguments that may each be a number or an array. The arrays go through a Call.
class Operands {
 public:
  Operands(const char* function, std::size_t expected) : function_(function) {
    numbers_.reserve(expected);
    arrays_.reserve(expected + 1);
  }

  /// `name` must outlive the call.
  void add(const char* name, nb::handle value);
  void add_array(const char* name, nb::handle value, Access access = Access::kRead);
  void add_number(Number number) { numbers_.emplace_back(number); }

  std::vector<Call::Argument> take_arrays() { return std::move(arrays_); }
  /// All of them, in the order in which they were added, from the Call that took the arrays.
  [[nodiscard]] std::vector<Operand> resolve(const Call& call) const;

 private:
  const char* function_;
  std::vector<std::optional<Number>> numbers_;
  std::vector<Call::Argument> arrays_;
};

}  // namespace numkiln::python
