#pragma once

// OpenCL's C interface, from the loader, which is opened on first use.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace numkiln::opencl {

/// All of these are in OpenCL 1.0, but for the last.
struct Api {
  decltype(&clGetPlatformIDs) platform_ids;
  decltype(&clGetPlatformInfo) platform_info;
  decltype(&clGetDeviceIDs) device_ids;
  decltype(&clGetDeviceInfo) device_info;
  decltype(&clCreateContext) create_context;
  decltype(&clReleaseContext) release_context;
  decltype(&clCreateCommandQueue) create_queue;
  decltype(&clFlush) flush;
  decltype(&clFinish) finish;
  decltype(&clCreateBuffer) create_buffer;
  decltype(&clReleaseMemObject) release_buffer;
  decltype(&clEnqueueReadBuffer) read_buffer;
  decltype(&clEnqueueWriteBuffer) write_buffer;
  decltype(&clEnqueueCopyBuffer) copy_buffer;
  decltype(&clCreateProgramWithSource) program_from_source;
  decltype(&clCreateProgramWithBinary) program_from_binary;
  decltype(&clBuildProgram) build_program;
  decltype(&clGetProgramInfo) program_info;
  decltype(&clGetProgramBuildInfo) build_info;
  decltype(&clReleaseProgram) release_program;
  decltype(&clCreateKernelsInProgram) create_kernels;
  decltype(&clGetKernelInfo) kernel_info;
  decltype(&clGetKernelWorkGroupInfo) work_group_info;
  decltype(&clSetKernelArg) set_argument;
  decltype(&clEnqueueNDRangeKernel) launch;
  decltype(&clReleaseKernel) release_kernel;
  /// Null before OpenCL 1.2.
  decltype(&clGetKernelArgInfo) parameter_info;
};

/// Throws DeviceError if there is no loader.
const Api& api();

/// Such as "CL_INVALID_BINARY".
std::string describe(cl_int status);

/// Throws OutOfMemoryError or DeviceError unless `status` is success. `action` follows "cannot".
void check(cl_int status, std::string_view action);

/// Whether this process was forked after OpenCL started. The driver's threads are gone then, and
/// any call into it could hang.
bool is_forked();

/// Answers from one of the `..._info` functions, which is called with `subject` first.
template <class T, class Function, class... Subject>
T query(Function function, Subject... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  check(function(subject..., sizeof value, static_cast<void*>(&value), nullptr), "read a property");
  return value;
}

template <class T, class Function, class... Subject>
std::vector<T> query_list(Function function, Subject... subject) {
  std::size_t bytes = 0;
  check(function(subject..., 0, nullptr, &bytes), "read a property");
  std::vector<T> values(bytes / sizeof(T));
  if (bytes > 0) check(function(subject..., bytes, values.data(), nullptr), "read a property");
  return values;
}

/// Without the null character, and the blanks with which some drivers pad.
std::string trimmed(const std::vector<char>& characters);

template <class Function, class... Subject>
std::string query_text(Function function, Subject... subject) {
  return trimmed(query_list<char>(function, subject...));
}

template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    if (!is_forked()) (api().*Release)(handle);
  }
};

/// Owns an object of the driver.
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

/// The driver's name for a device of the inventory.
cl_device_id device_id(int index);

}  // namespace numkiln::opencl
