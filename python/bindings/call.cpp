#include "bindings/call.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "bindings/numpy_arrays.hpp"
#include "bindings/torch_tensors.hpp"
#include "core/buffer.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"

namespace numkiln::python {

DeviceChoice to_device_choice(nb::handle device) {
  if (device.is_none()) return {};
  // The text of a torch.device is ours too.
  const auto text_of = [](nb::handle one) { return nb::cast<std::string>(nb::str(one)); };
  if (!nb::isinstance<nb::list>(device) && !nb::isinstance<nb::tuple>(device))
    return {text_of(device)};
  std::vector<Device> devices;
  for (const nb::handle listed : device) devices.push_back(Device::parse(text_of(listed)));
  return devices;
}

Call::Call(const char* function, std::vector<Argument> arguments, const Keywords& keywords)
    : function_(function), arguments_(std::move(arguments)), has_out_(!keywords.out.is_none()) {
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
  if (has_out_) arguments_.emplace_back("out", keywords.out, Access::kWrite);
  arrays_.reserve(arguments_.size());
  or_sleep_at_exit([&] {
    if (import_ordinary(keywords.keeps_arrays)) return;
    is_left_to_torch_ = keywords.is_differentiable && has_tracked_input();
    if (!is_left_to_torch_) import_through_exchange(keywords.is_search);
  });
  if (has_out_ && !is_left_to_torch_)
    known_results_.emplace_back(arrays_.back(), arguments_.back().value);
}

Call::~Call() {
  if (!must_wait_for_) return;
  try {
    const WithoutGil unlocked;
    runtime::open_context(*must_wait_for_, execution_.stream)->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of the GPU reports it
  }
}

bool Call::import_ordinary(bool keeps_arrays) {
  std::optional<std::size_t> torch_leader;
  for (const auto& [name, value, access] : arguments_) {
    std::optional<Array> array;
    if (is_plain_numpy(value)) {
      array = keeps_arrays ? import_array(value, access) : view_plain_numpy(value, access);
    } else if (nb::isinstance<Array>(value)) {
      array = import_array(value, access);
      returns_own_arrays_ = true;
    } else if (access == Access::kRead && !keeps_arrays) {
      array = view_plain_tensor(value);
      if (!torch_leader || arrays_[*torch_leader].device() == Device::cpu())
        torch_leader = arrays_.size();
    }
    if (!array || (torch_leader && returns_own_arrays_)) return false;
    arrays_.push_back(*std::move(array));
  }
  if (torch_leader) follow_torch(*torch_leader);
  return true;
}

bool Call::has_tracked_input() const {
  return std::ranges::any_of(arguments_, [](const Argument& argument) {
    return argument.access == Access::kRead && is_tracked_tensor(argument.value);
  });
}

void Call::follow_torch(std::size_t leader) {
  const Device device = arrays_[leader].device();
  if (device != Device::cpu()) execution_.stream = current_torch_stream(device);
  execution_.allocate = [this, leader](DType dtype, const Shape& shape, Device /*device*/) {
    return with_gil([&] {
      return known_results_
          .emplace_back(new_tensor(arguments_[leader].value, arrays_[leader], dtype, shape))
          .first;
    });
  };
}

void Call::import_through_exchange(bool is_search) {
  nb::list values;
  for (const Argument& argument : arguments_) values.append(argument.value);
  exchange_ =
      nb::module_::import_("numkiln._exchange").attr("Exchange")(function_, values, is_search);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as an integer
  execution_.stream = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(exchange_.attr("stream")));
  if (nb::cast<bool>(exchange_.attr("allocates"))) {
    execution_.allocate = [this](DType dtype, const Shape& shape, Device device) {
      return with_gil([&] { return allocate(dtype, shape, device); });
    };
  }

  arrays_.clear();
  for (const auto& [name, value, access] : arguments_) {
    auto array = import_array(
        exchange_.attr(access == Access::kRead ? "input" : "output")(name, value), access);
    if (!array && access == Access::kWrite) {
      throw ArgumentError(concat(function_, ": ", name,
                                 " must be writable, hold numbers in this machine's ",
                                 "byte order, and have strides of whole elements"));
    }
    if (!array) {
      const nb::object type = nb::getattr(value, "dtype", nb::inst_name(value));
      throw DTypeError(concat(
          function_, ": ", name, " must hold booleans, or integer, real or complex ",
          "numbers up to double precision, but holds ", nb::cast<std::string>(nb::str(type))));
    }
    arrays_.push_back(*std::move(array));
  }
  if (const nb::object gpu = exchange_.attr("must_wait_for"); !gpu.is_none())
    must_wait_for_ = Device::cuda(nb::cast<int>(gpu));
}

Array Call::allocate(DType dtype, const Shape& shape, Device device) {
  const nb::object made =
      exchange_.attr("allocate")(name_of(dtype), to_tuple(shape), to_string(device));
  const std::optional<Array> array = import_array(made[1], Access::kWrite);
  if (!array)
    throw Error(concat(function_, ": the array library made a result that cannot be written"));
  return known_results_.emplace_back(*array, made[0]).first;
}

nb::object Call::stand_in() {
  const Device home = arrays_.front().device();
  return run([&] {
    return execution_.allocate
               ? execution_.allocate(DType::kInt32, {1}, home)
               : runtime::open_context(home, execution_.stream)->allocate(DType::kInt32, {1});
  });
}

nb::object Call::wrap(const Array& result) const {
  for (const auto& [array, object] : known_results_) {
    if (detail::ArrayAccess::buffer(array) == detail::ArrayAccess::buffer(result)) return object;
  }
  return or_sleep_at_exit([&]() -> nb::object {
    if (exchange_.is_valid()) return exchange_.attr("wrap")(result);
    return returns_own_arrays_ ? nb::cast(result) : result_to_numpy(result);
  });
}

}  // namespace numkiln::python
