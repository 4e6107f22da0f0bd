#include "runtime/opencl/api.hpp"

#include <pthread.h>

#include <atomic>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/shared_library.hpp"

namespace numkiln::opencl {
namespace {

std::atomic<bool> forked{false};

Api load() {
  auto library = runtime::SharedLibrary::open("libOpenCL.so.1");
  if (!library) library = runtime::SharedLibrary::open("libOpenCL.so");
  if (!library) {
    throw DeviceError(
        "the OpenCL loader, libOpenCL.so.1, is not installed; on Debian and Ubuntu the package is "
        "ocl-icd-libopencl1");
  }
  Api loaded{};
  library->bind(loaded.platform_ids, "clGetPlatformIDs");
  library->bind(loaded.platform_info, "clGetPlatformInfo");
  library->bind(loaded.device_ids, "clGetDeviceIDs");
  library->bind(loaded.device_info, "clGetDeviceInfo");
  library->bind(loaded.create_context, "clCreateContext");
  library->bind(loaded.release_context, "clReleaseContext");
  library->bind(loaded.create_queue, "clCreateCommandQueue");
  library->bind(loaded.flush, "clFlush");
  library->bind(loaded.finish, "clFinish");
  library->bind(loaded.create_buffer, "clCreateBuffer");
  library->bind(loaded.release_buffer, "clReleaseMemObject");
  library->bind(loaded.read_buffer, "clEnqueueReadBuffer");
  library->bind(loaded.write_buffer, "clEnqueueWriteBuffer");
  library->bind(loaded.copy_buffer, "clEnqueueCopyBuffer");
  library->bind(loaded.program_from_source, "clCreateProgramWithSource");
  library->bind(loaded.program_from_binary, "clCreateProgramWithBinary");
  library->bind(loaded.build_program, "clBuildProgram");
  library->bind(loaded.program_info, "clGetProgramInfo");
  library->bind(loaded.build_info, "clGetProgramBuildInfo");
  library->bind(loaded.release_program, "clReleaseProgram");
  library->bind(loaded.create_kernels, "clCreateKernelsInProgram");
  library->bind(loaded.kernel_info, "clGetKernelInfo");
  library->bind(loaded.work_group_info, "clGetKernelWorkGroupInfo");
  library->bind(loaded.set_argument, "clSetKernelArg");
  library->bind(loaded.launch, "clEnqueueNDRangeKernel");
  library->bind(loaded.release_kernel, "clReleaseKernel");
  library->bind_if_present(loaded.parameter_info, "clGetKernelArgInfo");
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return loaded;
}

}  // namespace

const Api& api() {
  static const Api kApi = load();
  return kApi;
}

bool is_forked() { return forked; }

std::string describe(cl_int status) {
#define NUMKILN_NAMED(code) \
  case code: return #code
  switch (status) {
    NUMKILN_NAMED(CL_DEVICE_NOT_AVAILABLE);
    NUMKILN_NAMED(CL_COMPILER_NOT_AVAILABLE);
    NUMKILN_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NUMKILN_NAMED(CL_OUT_OF_RESOURCES);
    NUMKILN_NAMED(CL_OUT_OF_HOST_MEMORY);
    NUMKILN_NAMED(CL_BUILD_PROGRAM_FAILURE);
    NUMKILN_NAMED(CL_INVALID_VALUE);
    NUMKILN_NAMED(CL_INVALID_COMMAND_QUEUE);
    NUMKILN_NAMED(CL_INVALID_MEM_OBJECT);
    NUMKILN_NAMED(CL_INVALID_SAMPLER);
    NUMKILN_NAMED(CL_INVALID_BINARY);
    NUMKILN_NAMED(CL_INVALID_BUILD_OPTIONS);
    NUMKILN_NAMED(CL_INVALID_PROGRAM_EXECUTABLE);
    NUMKILN_NAMED(CL_INVALID_ARG_VALUE);
    NUMKILN_NAMED(CL_INVALID_ARG_SIZE);
    NUMKILN_NAMED(CL_INVALID_KERNEL_ARGS);
    NUMKILN_NAMED(CL_INVALID_WORK_DIMENSION);
    NUMKILN_NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NUMKILN_NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NUMKILN_NAMED(CL_INVALID_OPERATION);
    NUMKILN_NAMED(CL_INVALID_BUFFER_SIZE);
    NUMKILN_NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    default: return concat("OpenCL error ", status);
  }
#undef NUMKILN_NAMED
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const std::string message = concat("opencl: cannot ", action, ": ", describe(status));
  // Most drivers allocate a buffer only when a command first uses it.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw OutOfMemoryError(message);
  }
  throw DeviceError(message);
}

std::string trimmed(const std::vector<char>& characters) {
  constexpr std::string_view kPadding(" \t\r\n\0", 5);
  std::string text(characters.begin(), characters.end());
  text.erase(text.find_last_not_of(kPadding) + 1);
  return text.erase(0, text.find_first_not_of(kPadding));
}

}  // namespace numkiln::opencl
