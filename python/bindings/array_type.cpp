// numkiln.Array and numkiln.Device.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/call.hpp"
#include "bindings/dlpack.hpp"
#include "bindings/numpy_arrays.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::python {
namespace {

using nb::literals::operator""_a;

/// Work on a numkiln.Array is on the default stream, and the library that lent its memory does not
/// know of it. So the memory goes back only when that work is done.
Array lend_until_idle(const Array& array, bool writable) {
  const std::shared_ptr<const Array> owner(new Array(array), [](const Array* lent) {
    try {
      runtime::open_context(lent->device(), nullptr)->wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, and so is the work
    }
    delete lent;
  });
  return Array::borrow(const_cast<void*>(array.data()), array.dtype(), array.shape(),
                       {array.strides(), array.device(), owner, !writable});
}

Array as_array(nb::handle object, nb::handle device, bool writable) {
  const Call call("asarray", {{"array", object}}, {.keeps_arrays = true});
  const Array& given = call[0];
  const Device target =
      device.is_none() ? given.device() : Device::parse(nb::cast<std::string>(nb::str(device)));
  if (target == given.device() && nb::isinstance<Array>(object)) return given;
  const WithoutGil unlocked;
  if (target != given.device()) return asarray(given, target, call.execution().stream);
  runtime::open_context(target, call.execution().stream)->wait();
  return lend_until_idle(given, writable);
}

nb::object numpy_of(const Array& array) {
  Array host;
  {
    const WithoutGil unlocked;
    host = asarray(array, Device::cpu());
  }
  return to_numpy(host);
}

nb::object dlpack_of(const Array& array, nb::handle stream, const nb::kwargs& options) {
  if (array.device().kind() == DeviceKind::kOpenCl) {
    throw nb::buffer_error("an array on an OpenCL device cannot be shared; copy it with .numpy()");
  }
  if (array.device() != Device::cpu()) {
    // -1 asks for no ordering, and 1 is the default stream's handle.
    const auto consumer = stream.is_none() ? 1 : nb::cast<std::intptr_t>(stream);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as an integer
    cuda::hand_over(array, consumer == -1 ? nullptr : reinterpret_cast<void*>(consumer));
  }
  return to_dlpack_producer(array).attr("__dlpack__")(**options);
}

nb::object dlpack_device_of(const Array& array) {
  constexpr int kDlpackOpenCl = 4;
  if (array.device().kind() == DeviceKind::kOpenCl)
    return nb::make_tuple(kDlpackOpenCl, array.device().index());
  return to_dlpack_producer(array).attr("__dlpack_device__")();
}

nb::object implicit_numpy_of(const Array& array, nb::handle dtype, nb::handle copy) {
  if (array.device() != Device::cpu()) {
    throw DeviceError(
        concat("the array is on ", array.device(), "; copy it to NumPy with .numpy()"));
  }
  const nb::module_ numpy = nb::module_::import_("numpy");
  if (copy.is_none()) return numpy.attr("asarray")(to_numpy(array), dtype);
  return numpy.attr("array")(to_numpy(array), dtype, "copy"_a = copy);
}

/// Python's defaults, truth and identity, would pass for answers about the elements.
bool refuse_test(const Array& /*array*/, const nb::args& /*other*/) {
  throw DTypeError("a numkiln.Array has no truth value and no ==; test its .numpy()");
}

void bind_device(nb::module_& module) {
  nb::class_<Device>(module, "Device",
                     "A device, such as Device(\"cuda:0\"). Its text names it in `device=`.")
      .def(
          "__init__",
          [](Device* device, std::string_view text) { new (device) Device(Device::parse(text)); },
          nb::arg())
      .def_prop_ro(
          "name", [](Device device) { return name_of(device); }, "The maker's name for it.")
      .def("__str__", [](Device device) { return to_string(device); })
      .def("__repr__", [](Device device) { return concat("<numkiln.Device ", device, ">"); })
      .def(
          "__eq__", [](Device left, Device right) { return left == right; }, nb::is_operator())
      .def("__hash__", [](Device device) { return nb::hash(nb::cast(to_string(device))); })
      .def("__reduce__", [](Device device) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(to_string(device)));
      });
  module.def("devices", devices);
}

}  // namespace

void bind_array_type(nb::module_& module) {
  bind_device(module);
  nb::class_<Array>(module, "Array", "An array that stays on its device. `asarray` makes one.")
      .def_prop_ro("shape", [](const Array& array) { return to_tuple(array.shape()); })
      .def_prop_ro("ndim", &Array::rank)
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("dtype",
                   [](const Array& array) {
                     return nb::module_::import_("numpy").attr("dtype")(name_of(array.dtype()));
                   })
      .def("numpy", numpy_of, "The elements as a NumPy array: a view on the CPU, else a copy.")
      .def("__array__", implicit_numpy_of, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", dlpack_of, nb::kw_only(), "stream"_a = nb::none(), "options"_a)
      .def("__dlpack_device__", dlpack_device_of)
      .def("__bool__", refuse_test)
      .def("__eq__", refuse_test)
      .def("__repr__", [](const Array& array) {
        return concat("<numkiln.Array ", array.shape(), " of ", array.dtype(), " on ",
                      array.device(), ">");
      });
  module.def("asarray", as_array, nb::arg().none(), nb::arg().none(), nb::arg());
}

}  // namespace numkiln::python
