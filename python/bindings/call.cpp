#include "bindings/call.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings/dlpack.hpp"
#include "core/buffer.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"

namespace numkiln::python {
namespace {

/// Subclasses are not: a masked array, say, means more than its elements.
bool is_plain_numpy(nb::handle object) {
  return std::string_view(Py_TYPE(object.ptr())->tp_name) == "numpy.ndarray";
}

}  // namespace

DeviceChoice to_device_choice(nb::handle device) {
  if (device.is_none()) return {};
  // The text of a torch.device is ours too.
  return {nb::cast<std::string>(nb::str(device))};
}

Call::Call(const char* function, std::initializer_list<Argument> inputs, const Keywords& keywords)
    : function_(function), given_out_(keywords.out) {
  execution_.device = to_device_choice(keywords.device);
  if (!keywords.progress.is_none()) {
    if (PyCallable_Check(keywords.progress.ptr()) == 0) {
      throw ArgumentError(concat(function, ": progress must be a function of the share done"));
    }
    execution_.progress = [callback = keywords.progress](double share) {
      return with_gil([&] {
        const nb::object answer = callback(share);
        return answer.is_none() || static_cast<bool>(nb::bool_(answer));
      });
    };
  }
  inputs_.reserve(inputs.size());
  if (!import_plain(inputs)) or_sleep_at_exit([&] { import_through_exchange(inputs); });
  if (out_) known_results_.emplace_back(*out_, nb::borrow(given_out_));
}

Call::~Call() {
  if (!must_wait_) return;
  try {
    const WithoutGil unlocked;
    runtime::open_context(inputs_.front().device(), execution_.stream)->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of the GPU reports it
  }
}

bool Call::import_plain(std::initializer_list<Argument> inputs) {
  for (const Argument& input : inputs) {
    auto array =
        is_plain_numpy(input.value) ? import_array(input.value, Access::kRead) : std::nullopt;
    if (!array) return false;
    inputs_.push_back(*std::move(array));
  }
  if (given_out_.is_none()) return true;
  if (is_plain_numpy(given_out_)) out_ = import_array(given_out_, Access::kWrite);
  return out_.has_value();
}

void Call::import_through_exchange(std::initializer_list<Argument> inputs) {
  nb::list values;
  for (const Argument& input : inputs) values.append(input.value);
  exchange_ =
      nb::module_::import_("numkiln._exchange").attr("Exchange")(function_, values, given_out_);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as an integer
  execution_.stream = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(exchange_.attr("stream")));
  if (nb::cast<bool>(exchange_.attr("allocates"))) {
    execution_.allocate = [this](DType dtype, const Shape& shape, Device device) {
      return with_gil([&] { return allocate(dtype, shape, device); });
    };
  }

  inputs_.clear();
  for (const auto& [name, value] : inputs) {
    auto array = import_array(exchange_.attr("input")(name, value), Access::kRead);
    if (!array) {
      const nb::object type = nb::getattr(value, "dtype", nb::str("another type"));
      throw DTypeError(concat(
          function_, ": ", name, " must hold booleans, or integer, real or complex ",
          "numbers up to double precision, but holds ", nb::cast<std::string>(nb::str(type))));
    }
    inputs_.push_back(*std::move(array));
  }
  if (!given_out_.is_none()) {
    out_ = import_array(exchange_.attr("output")(given_out_), Access::kWrite);
    if (!out_) {
      throw ArgumentError(concat(function_,
                                 ": out must be writable, hold numbers in this machine's ",
                                 "byte order, and have strides of whole elements"));
    }
  }
  must_wait_ = nb::cast<bool>(exchange_.attr("must_wait"));
}

Array Call::allocate(DType dtype, const Shape& shape, Device device) {
  const nb::object made =
      exchange_.attr("allocate")(name_of(dtype), to_tuple(shape), to_string(device));
  const std::optional<Array> array = import_array(made[1], Access::kWrite);
  if (!array)
    throw Error(concat(function_, ": the array library made a result that cannot be written"));
  return known_results_.emplace_back(*array, made[0]).first;
}

nb::object Call::wrap(const Array& result) const {
  for (const auto& [array, object] : known_results_) {
    if (detail::ArrayAccess::buffer(array) == detail::ArrayAccess::buffer(result)) return object;
  }
  return or_sleep_at_exit(
      [&] { return exchange_.is_valid() ? exchange_.attr("wrap")(result) : to_numpy(result); });
}

}  // namespace numkiln::python
