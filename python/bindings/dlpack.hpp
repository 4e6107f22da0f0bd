#pragma once

// The one importer and the one exporter of arrays. Neither copies, and neither orders streams.

#include <optional>

#include "bindings/bindings.hpp"
#include "numkiln/array.hpp"

namespace numkiln::python {

enum class Access : std::uint8_t { kRead, kWrite };

/// Views a numkiln.Array, a NumPy array or a DLPack capsule. Nothing if DLPack cannot describe the
/// object, or if it is read-only and `access` is kWrite.
std::optional<Array> import_array(nb::handle object, Access access);

/// The array must be on the CPU.

/// An object with `__dlpack__` and `__dlpack_device__`.
nb::object to_dlpack_producer(const Array& array);

nb::tuple to_tuple(const Shape& shape);

}  // namespace numkiln::python
