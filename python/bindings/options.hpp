#pragma once

// The values of keywords. An error names the function and the option.

#include <nanobind/stl/string_view.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bindings/bindings.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {

inline std::string repr_of(nb::handle value) { return nb::repr(value).c_str(); }

inline std::string_view to_name(const char* function, const char* option, nb::handle value) {
  std::string_view name;
  if (nb::try_cast(value, name)) return name;
  throw ArgumentError(concat(function, ": ", option, " must be a string, but is ", repr_of(value)));
}

inline std::int64_t to_count(const char* function, const char* option, nb::handle value) {
  // Out of range, it saturates.
  const Py_ssize_t count = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (PyErr_Occurred() == nullptr) return count;
  PyErr_Clear();
  throw ArgumentError(
      concat(function, ": ", option, " must be an integer, but is ", repr_of(value)));
}

inline double to_real(const char* function, const char* option, nb::handle value) {
  const double real = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() == nullptr) return real;
  PyErr_Clear();
  throw ArgumentError(concat(function, ": ", option, " must be a number, but is ", repr_of(value)));
}

inline std::optional<double> to_optional_real(const char* function, const char* option,
                                              nb::handle value) {
  return value.is_none() ? std::nullopt : std::optional(to_real(function, option, value));
}

}  // namespace numkiln::python
