#include "runtime/opencl/module.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "runtime/aside.hpp"
#include "runtime/opencl/inventory.hpp"
#include "runtime/opencl/queue.hpp"

namespace numkiln::opencl {
namespace {

Parameter describe_parameter(cl_kernel kernel, cl_uint position) {
  const auto info = api().parameter_info;
  Parameter parameter{Parameter::Kind::kValue,
                      query_text(info, kernel, position, CL_KERNEL_ARG_TYPE_NAME),
                      query_text(info, kernel, position, CL_KERNEL_ARG_NAME)};
  const auto qualifiers = query<cl_bitfield>(info, kernel, position, CL_KERNEL_ARG_TYPE_QUALIFIER);
  const auto space = query<cl_uint>(info, kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    parameter.kind = Parameter::Kind::kLocal;
  } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    const bool is_const =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
    parameter.kind = is_const ? Parameter::Kind::kConstArray : Parameter::Kind::kArray;
  }
  return parameter;
}

std::vector<Parameter> describe_parameters(cl_kernel kernel, int count) try {
  std::vector<Parameter> parameters;
  parameters.reserve(count);
  for (int position = 0; position < count; ++position)
    parameters.push_back(describe_parameter(kernel, position));
  return parameters;
} catch (const DeviceError&) {
  return {};
}

KernelInfo describe_kernel(cl_kernel kernel, Device device) {
  const Properties& properties = properties_of(device);
  cl_device_id id = device_id(device.index());
  const auto limit = [&](cl_kernel_work_group_info name) {
    return query<std::int64_t>(api().work_group_info, kernel, id, name);
  };
  KernelInfo info;
  info.name = query_text(api().kernel_info, kernel, CL_KERNEL_FUNCTION_NAME);
  info.parameter_count = query<int>(api().kernel_info, kernel, CL_KERNEL_NUM_ARGS);
  if (properties.standard >= 12 && api().parameter_info != nullptr) {
    info.parameters = describe_parameters(kernel, info.parameter_count);
  }
  info.max_work_group = limit(CL_KERNEL_WORK_GROUP_SIZE);
  info.local_memory_bytes = limit(CL_KERNEL_LOCAL_MEM_SIZE);
  const auto required = query<std::array<std::int64_t, 3>>(api().work_group_info, kernel, id,
                                                           CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required[0] != 0) info.required_work_group = Shape(required);
  return info;
}

/// A build may take long, and from OpenCL 1.1 on it need not hold up other threads.
std::unique_lock<std::mutex> lock_for_build(Device device) {
  return properties_of(device).standard < 11 ? Queue::of(device).lock()
                                             : std::unique_lock<std::mutex>();
}

cl_int set_argument(cl_kernel kernel, cl_uint position, const Module::Argument& argument) {
  if (const auto* const array = std::get_if<Array>(&argument)) {
    cl_mem buffer = buffer_of(*array);
    return api().set_argument(kernel, position, sizeof(cl_mem), static_cast<void*>(&buffer));
  }
  if (const auto* const value = std::get_if<std::string>(&argument)) {
    return api().set_argument(kernel, position, value->size(), value->data());
  }
  return api().set_argument(kernel, position, std::get<Module::LocalBytes>(argument).count,
                            nullptr);
}

}  // namespace

struct Module::Handles {
  Owned<cl_program, &Api::release_program> program;
  std::vector<Owned<cl_kernel, &Api::release_kernel>> kernels;
};

Module Module::from_source(Device device, std::string_view source, const std::string& options) {
  Queue& queue = Queue::of(device);
  if (!properties_of(device).has_compiler) {
    throw DeviceError(concat(device, " has no compiler, so it takes only a binary"));
  }
  return runtime::make_aside([&queue, device, source = std::string(source), options] {
    const auto held = lock_for_build(device);
    const char* text = source.data();
    const std::size_t size = source.size();
    cl_int status = CL_SUCCESS;
    auto handles = std::make_shared<Handles>();
    handles->program.reset(api().program_from_source(queue.context(), 1, &text, &size, &status));
    check(status, "create a program");
    return Module(device, std::move(handles), options);
  });
}

Module Module::from_binary(Device device, std::string_view binary, const std::string& options) {
  Queue& queue = Queue::of(device);
  const auto held = lock_for_build(device);
  cl_device_id id = device_id(device.index());
  // NVIDIA's binaries are text, and its driver reads on to a null character.
  const std::string terminated(binary);
  const auto* bytes = reinterpret_cast<const unsigned char*>(terminated.c_str());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  auto handles = std::make_shared<Handles>();
  handles->program.reset(
      api().program_from_binary(queue.context(), 1, &id, &size, &bytes, nullptr, &status));
  if (status == CL_INVALID_BINARY) {
    throw BuildError(
        concat("the binary is not one for ", device, ", ", properties_of(device).name));
  }
  check(status, "load a binary");
  return {device, std::move(handles), options};
}

Module::Module(Device device, std::shared_ptr<Handles> handles, const std::string& options)
    : device_(device), handles_(std::move(handles)) {
  cl_program program = handles_->program.get();
  cl_device_id id = device_id(device.index());
  const cl_int status = api().build_program(program, 1, &id, options.c_str(), nullptr, nullptr);
  if (status == CL_OUT_OF_HOST_MEMORY) check(status, "build a program");
  log_ = query_text(api().build_info, program, id, CL_PROGRAM_BUILD_LOG);
  if (status != CL_SUCCESS) {
    throw BuildError(concat("the build for ", device, " failed with ", describe(status),
                            log_.empty() ? "" : ":\n", log_));
  }

  cl_uint count = 0;
  check(api().create_kernels(program, 0, nullptr, &count), "count the kernels");
  std::vector<cl_kernel> created(count);
  handles_->kernels.reserve(count);
  if (count > 0)
    check(api().create_kernels(program, count, created.data(), nullptr), "create the kernels");
  for (cl_kernel kernel : created) handles_->kernels.emplace_back(kernel);
  for (cl_kernel kernel : created) kernels_.push_back(describe_kernel(kernel, device));
}

std::string Module::binary() const {
  // PoCL compiles only now.
  return runtime::make_aside([device = device_, handles = handles_] {
    const auto held = Queue::of(device).lock();
    cl_program program = handles->program.get();
    std::string bytes(query<std::size_t>(api().program_info, program, CL_PROGRAM_BINARY_SIZES),
                      '\0');
    char* destination = bytes.data();
    check(api().program_info(program, CL_PROGRAM_BINARIES, sizeof destination,
                             static_cast<void*>(&destination), nullptr),
          "read a program's binary");
    return bytes;
  });
}

void Module::launch(std::size_t kernel, std::span<const Argument> arguments, const Shape& global,
                    const Shape& local) const {
  const std::vector<std::size_t> global_size(global.begin(), global.end());
  const std::vector<std::size_t> local_size(local.begin(), local.end());
  cl_kernel handle = handles_->kernels[kernel].get();
  Queue& queue = Queue::of(device_);
  const auto held = queue.lock();
  for (cl_uint position = 0; position < arguments.size(); ++position) {
    const cl_int status = set_argument(handle, position, arguments[position]);
    if (status != CL_SUCCESS) {
      throw RefusedArgument(concat("the driver refused it with ", describe(status)), position);
    }
  }
  check(api().launch(queue.commands(), handle, global.size(), nullptr, global_size.data(),
                     local.empty() ? nullptr : local_size.data(), 0, nullptr, nullptr),
        "launch a kernel");
  check(api().flush(queue.commands()), "start a kernel");
}

}  // namespace numkiln::opencl
