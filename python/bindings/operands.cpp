#include "bindings/operands.hpp"

#include "bindings/numpy_arrays.hpp"

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {

std::optional<Number> to_number(const char* function, const char* name, nb::handle value) {
  PyObject* const object = value.ptr();
  if (PyBool_Check(object)) return Number(object == Py_True);
  if (PyFloat_CheckExact(object)) return Number(PyFloat_AS_DOUBLE(object));
  if (PyComplex_CheckExact(object))
    return Number(std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
  if (!PyLong_CheckExact(object)) return std::nullopt;
  if (std::int64_t number = 0; nb::try_cast(value, number)) return Number(number);
  if (std::uint64_t number = 0; nb::try_cast(value, number)) return Number(number);
  throw ArgumentError(
      concat(function, ": ", name, " is an integer of more than 64 bits; pass it as a float"));
}

void Operands::add(const char* name, nb::handle value) {
  if (const auto number = to_number(function_, name, value)) return add_number(*number);
  add_array(name, value);
}

void Operands::add_array(const char* name, nb::handle value, Access access) {
  numbers_.emplace_back();
  arrays_.emplace_back(name, access == Access::kRead ? scalar_as_array(value) : nb::borrow(value),
                       access);
}

std::vector<Operand> Operands::resolve(const Call& call) const {
  std::vector<Operand> operands;
  operands.reserve(numbers_.size());
  std::size_t array = 0;
  for (const std::optional<Number>& number : numbers_) {
    if (number) {
      operands.emplace_back(*number);
    } else {
      operands.emplace_back(call[array++]);
    }
  }
  return operands;
}

}  // namespace numkiln::python
