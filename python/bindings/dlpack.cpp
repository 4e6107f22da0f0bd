#include "bindings/dlpack.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>

#include "core/dtypes.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr std::array<std::pair<DTypeKind, Code>, 5> kCodes{{{DTypeKind::kReal, Code::Float},
                                                            {DTypeKind::kComplex, Code::Complex},
                                                            {DTypeKind::kSigned, Code::Int},
                                                            {DTypeKind::kUnsigned, Code::UInt},
                                                            {DTypeKind::kBool, Code::Bool}}};

std::optional<DType> from_dlpack(nb::dlpack::dtype type) {
  for (const auto& [kind, code] : kCodes) {
    if (static_cast<Code>(type.code) == code && type.lanes == 1)
      return find_dtype(kind, type.bits / 8);
  }
  return std::nullopt;
}

nb::dlpack::dtype to_dlpack(DType dtype) {
  const Code code =
      std::ranges::find(kCodes, kind_of(dtype), &std::pair<DTypeKind, Code>::first)->second;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

Device device_of(int type, int index) {
  switch (type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return Device::cuda(index);
    default:
      throw DeviceError(
          concat("arrays must be on the CPU or a CUDA GPU, but one is on a device of ",
                 "DLPack type ", type));
  }
}

/// CuPy divides a negative stride in bytes as if it had no sign. Multiplying back restores it.
Strides signed_strides(std::span<const std::int64_t> given, DType dtype) {
  const std::int64_t size = size_of(dtype);
  Strides strides;
  for (const std::int64_t stride : given) {
    const auto bytes = static_cast<std::uint64_t>(stride) * static_cast<std::uint64_t>(size);
    strides.push_back(static_cast<std::int64_t>(bytes) / size);
  }
  return strides;
}

template <class Tensor>
std::optional<Array> import_as(nb::handle object) {
  const auto tensor = std::make_shared<Tensor>();
  if (!nb::try_cast(object, *tensor, false)) return std::nullopt;
  const auto dtype = from_dlpack(tensor->dtype());
  if (!dtype) return std::nullopt;
  return Array::borrow(tensor->data(), *dtype,
                       Shape(std::span(tensor->shape_ptr(), tensor->ndim())),
                       {.strides = signed_strides({tensor->stride_ptr(), tensor->ndim()}, *dtype),
                        .device = device_of(tensor->device_type(), tensor->device_id()),
                        .owner = tensor});
}

template <class Tensor>
nb::object export_as(const Array& array) {
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });

  std::array<std::size_t, Shape::kMaxRank> shape{};
  std::ranges::copy(array.shape(), shape.begin());
  const bool on_cpu = array.device() == Device::cpu();
  return Tensor(const_cast<void*>(array.data()), static_cast<std::size_t>(array.rank()),
                shape.data(), owner, array.strides().begin(), to_dlpack(array.dtype()),
                on_cpu ? nb::device::cpu::value : nb::device::cuda::value, array.device().index())
      .cast();
}

}  // namespace

std::optional<Array> import_array(nb::handle object, Access access) {
  if (nb::isinstance<Array>(object)) {
    const auto& array = nb::cast<const Array&>(object);
    if (access == Access::kWrite && array.is_read_only()) return std::nullopt;
    return array;
  }
  return access == Access::kRead ? import_as<nb::ndarray<nb::ro>>(object)
                                 : import_as<nb::ndarray<>>(object);
}

nb::object to_dlpack_producer(const Array& array) {
  return array.is_read_only() ? export_as<nb::ndarray<nb::array_api, nb::ro>>(array)
                              : export_as<nb::ndarray<nb::array_api>>(array);
}

nb::tuple to_tuple(const Shape& shape) {
  nb::list extents;
  for (const std::int64_t extent : shape) extents.append(extent);
  return nb::tuple(extents);
}

}  // namespace numkiln::python
