#include "program/launch.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "program/arguments.hpp"
#include "program/types.hpp"
#include "runtime/context.hpp"
#include "runtime/opencl/inventory.hpp"
#include "runtime/transfer.hpp"

namespace numkiln::program {
namespace {

using opencl::Module;

template <class... Pieces>
[[noreturn]] void fail(const Pieces&... rule) {
  throw ArgumentError(concat("run: ", rule...));
}

/// One work item for each element, if all arrays agree on how many there are.
Shape default_global_size(const Kernel& kernel, const std::vector<Module::Argument>& arguments) {
  std::optional<std::int64_t> count;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const auto* const array = std::get_if<Array>(&arguments[position]);
    if (array == nullptr) continue;
    const std::int64_t unit =
        kernel.info.parameters.empty() ? 0 : bytes_of(kernel.info.parameters[position]);
    const std::int64_t bytes = array->size() * size_of(array->dtype());
    if (unit == 0)
      fail("the global size must be given, since the type of ", label_of(kernel.info, position),
           " is not known");
    if (bytes % unit != 0 || (count && *count != bytes / unit)) {
      fail(
          "the global size must be given, since the arrays differ in their number of elements, as ",
          label_of(kernel.info, position), " does");
    }
    count = bytes / unit;
  }
  if (!count) fail("the global size must be given, since no argument is an array");
  return {*count};
}

Shape global_size_of(const Kernel& kernel, const std::vector<Module::Argument>& arguments,
                     const Shape& given) {
  if (given.empty()) return default_global_size(kernel, arguments);
  if (given.size() > 3) fail("the global size must have 1 to 3 extents, but is ", given);
  const auto count = checked_bytes(DType::kUInt8, given);
  const int bits = opencl::properties_of(kernel.device).address_bits;
  if (!count || (bits < 64 && *count >> bits != 0))
    fail("the global size ", given, " is negative, or too large for the device");
  return given;
}

Shape local_size_of(const Kernel& kernel, const Shape& global, const Shape& given) {
  const Shape& required = kernel.info.required_work_group;
  const Shape local = given.empty() && !required.empty() ? leading(required, global.size()) : given;
  if (local.empty()) return local;
  if (local.size() != global.size())
    fail("the local size ", local, " must have as many extents as the global size ", global);
  if (!required.empty() && leading(join(local, {1, 1}), 3) != required) {
    fail(kernel.info.name, " requires the local size ", required, ", but it would be ", local);
  }
  const std::vector<std::int64_t>& limits = opencl::properties_of(kernel.device).max_work_items;
  for (int axis = 0; axis < local.size(); ++axis) {
    if (local[axis] < 1 || local[axis] > limits.at(axis)) {
      fail("extent ", axis, " of the local size must be from 1 to ", limits.at(axis), ", but is ",
           local[axis]);
    }
    if (global[axis] % local[axis] != 0) {
      fail("the local size ", local, " must divide the global size ", global,
           "; leave it out, or round the global size up and guard the kernel");
    }
  }
  if (product(local) > kernel.info.max_work_group) {
    fail(kernel.info.name, " takes work groups of up to ", kernel.info.max_work_group,
         " items, but the local size is ", local);
  }
  return local;
}

void check_local_memory(const Kernel& kernel, const std::vector<Module::Argument>& arguments) {
  const std::int64_t limit = opencl::properties_of(kernel.device).local_memory_bytes;
  std::int64_t left = limit - kernel.info.local_memory_bytes;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const auto* const bytes = std::get_if<Module::LocalBytes>(&arguments[position]);
    if (bytes == nullptr) continue;
    if (bytes->count > left) {
      fail(label_of(kernel.info, position), " asks for ", bytes->count,
           " bytes, but of the device's ", limit, " only ", left, " are left");
    }
    left -= bytes->count;
  }
  if (left < 0)
    fail(kernel.info.name, " declares ", kernel.info.local_memory_bytes,
         " bytes of local memory, but the device has ", limit);
}

void check_outputs(const Kernel& kernel, const std::vector<KernelArgument>& arguments) {
  const auto is_output = [](const KernelArgument& argument) {
    return std::holds_alternative<Output>(argument);
  };
  const auto& parameters = kernel.info.parameters;
  const bool writes = parameters.empty()
                          ? !arguments.empty()
                          : std::ranges::count(parameters, opencl::Parameter::Kind::kArray,
                                               &opencl::Parameter::kind) > 0;
  if (writes && std::ranges::none_of(arguments, is_output)) {
    fail("no argument of ", kernel.info.name,
         " is marked as an output, so its results would be lost");
  }
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    for (std::size_t earlier = 0; earlier < position; ++earlier) {
      const auto* const first = std::get_if<Output>(&arguments[earlier]);
      const auto* const second = std::get_if<Output>(&arguments[position]);
      if (first != nullptr && second != nullptr && may_share_memory(first->array, second->array)) {
        fail(label_of(kernel.info, position), " must lie apart from the output that is argument ",
             earlier + 1);
      }
    }
  }
}

/// An input is copied if the kernel could change it, through its own parameter or an output.
bool can_stay(const Kernel& kernel, const std::vector<KernelArgument>& arguments,
              std::size_t position, const Array& array) {
  if (array.device() != kernel.device || !array.is_contiguous() ||
      detail::ArrayAccess::byte_offset(array) != 0)
    return false;
  if (std::holds_alternative<Output>(arguments[position])) return true;
  const auto& parameters = kernel.info.parameters;
  const auto writes_it = [&](const KernelArgument& other) {
    const auto* const output = std::get_if<Output>(&other);
    return output != nullptr && may_share_memory(output->array, array);
  };
  return !parameters.empty() && parameters[position].kind == opencl::Parameter::Kind::kConstArray &&
         std::ranges::none_of(arguments, writes_it);
}

}  // namespace

void launch(const Kernel& kernel, const std::vector<KernelArgument>& arguments,
            const LaunchOptions& options) {
  const int wanted = kernel.info.parameter_count;
  if (std::ssize(arguments) != wanted) {
    fail(signature_of(kernel.info), " takes ", wanted, wanted == 1 ? " argument" : " arguments",
         ", but is given ", arguments.size());
  }
  std::vector<Module::Argument> bound;
  bound.reserve(arguments.size());
  for (const KernelArgument& argument : arguments)
    bound.push_back(check_argument(kernel.info, bound.size(), argument));
  check_local_memory(kernel, bound);
  check_outputs(kernel, arguments);
  const Shape global = global_size_of(kernel, bound, options.global_size);
  const Shape local = local_size_of(kernel, global, options.local_size);
  if (product(global) == 0) return;

  std::vector<std::pair<Array, Array>> deliveries;
  for (std::size_t position = 0; position < bound.size(); ++position) {
    auto* const array = std::get_if<Array>(&bound[position]);
    if (array == nullptr || can_stay(kernel, arguments, position, *array)) continue;
    const Array copy = runtime::copy_to(*array, kernel.device, options.stream);
    if (std::holds_alternative<Output>(arguments[position])) deliveries.emplace_back(copy, *array);
    *array = copy;
  }
  try {
    kernel.module.launch(kernel.index, bound, global, local);
  } catch (const opencl::RefusedArgument& refusal) {
    fail(label_of(kernel.info, refusal.position),
         " is of the wrong kind or size: ", refusal.what());
  }
  // A fault of the kernel then belongs to this call.
  runtime::open_context(kernel.device, nullptr)->wait();
  for (const auto& [copy, destination] : deliveries)
    runtime::transfer(copy, destination, options.stream);
}

}  // namespace numkiln::program
