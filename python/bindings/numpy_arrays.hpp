#pragma once

// NumPy's arrays, through its C interface. DLPack costs as much as a formula on a thousand numbers.

#include <optional>

#include "bindings/dlpack.hpp"

namespace numkiln::python {

/// Must come before the others.
void load_numpy();

/// Subclasses are not: a masked array, say, means more than its elements.
bool is_plain_numpy(nb::handle object);

/// An array without axes for one of NumPy's scalars; any other object itself.
nb::object scalar_as_array(nb::handle object);

/// A view of a plain array of numbers in this machine's byte order; else nothing. It does not keep
/// the array alive.
std::optional<Array> view_plain_numpy(nb::handle object, Access access);

/// A view of an array on the CPU.
nb::object to_numpy(const Array& array);

/// The same for a new array that nothing else holds. A tiny one is copied, which is quicker.
nb::object result_to_numpy(const Array& array);

}  // namespace numkiln::python
