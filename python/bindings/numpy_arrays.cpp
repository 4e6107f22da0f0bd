#include "bindings/numpy_arrays.hpp"

#include <algorithm>
#include <array>

#include "core/dtypes.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

namespace numkiln::python {
namespace {

/// In the order of DType.
constexpr std::array<int, 14> kTypeNumbers{
    NPY_BOOL,   NPY_INT8,   NPY_INT16,   NPY_INT32,   NPY_INT64,   NPY_UINT8,     NPY_UINT16,
    NPY_UINT32, NPY_UINT64, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

}  // namespace

void load_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool is_plain_numpy(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

nb::object scalar_as_array(nb::handle object) {
  return PyArray_IsScalar(object.ptr(), Generic)
             ? checked(PyArray_FromScalar(object.ptr(), nullptr))
             : nb::borrow(object);
}

std::optional<Array> view_plain_numpy(nb::handle object, Access access) {
  auto* const array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const bool holds_native_numbers = PyArray_ISNUMBER(array) && PyArray_ISNOTSWAPPED(array);
  if (!holds_native_numbers) return std::nullopt;
  if (access == Access::kWrite && !PyArray_ISWRITEABLE(array)) return std::nullopt;
  const std::int64_t size = PyArray_ITEMSIZE(array);
  const auto dtype = find_dtype(static_cast<DTypeKind>(PyArray_DESCR(array)->kind), size);
  if (!dtype) return std::nullopt;
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
  BorrowOptions options{.read_only = access == Access::kRead};
  for (const npy_intp bytes : std::span(PyArray_STRIDES(array), rank)) {
    if (bytes % size != 0) return std::nullopt;
    options.strides.push_back(bytes / size);
  }
  return Array::borrow(PyArray_DATA(array), *dtype, Shape(std::span(PyArray_DIMS(array), rank)),
                       std::move(options));
}

nb::object to_numpy(const Array& array) {
  Strides bytes;
  for (int axis = 0; axis < array.rank(); ++axis) {
    bytes.push_back(array.shape()[axis] > 1 ? array.strides()[axis] * size_of(array.dtype()) : 0);
  }
  nb::capsule owner(new Array(array),
                    [](void* held) noexcept { delete static_cast<Array*>(held); });
  nb::object view = checked(PyArray_New(&PyArray_Type, array.rank(), array.shape().begin(),
                                        kTypeNumbers.at(static_cast<std::size_t>(array.dtype())),
                                        array.is_contiguous() ? nullptr : bytes.begin(),
                                        const_cast<void*>(array.data()), 0,
                                        array.is_read_only() ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(view.ptr()), owner.release().ptr()) <
      0)
    throw nb::python_error();
  return view;
}

nb::object result_to_numpy(const Array& array) {
  constexpr std::int64_t kMostCopiedBytes = 256;
  const std::int64_t bytes = array.size() * size_of(array.dtype());
  if (bytes > kMostCopiedBytes || !array.is_contiguous()) return to_numpy(array);
  nb::object copy =
      checked(PyArray_SimpleNew(array.rank(), array.shape().begin(),
                                kTypeNumbers.at(static_cast<std::size_t>(array.dtype()))));
  std::copy_n(static_cast<const char*>(array.data()), bytes,
              PyArray_BYTES(reinterpret_cast<PyArrayObject*>(copy.ptr())));
  return copy;
}

}  // namespace numkiln::python
