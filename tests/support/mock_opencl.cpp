// Stands in for the OpenCL loader, and makes the real devices pass for poorer ones.
//
// REAL_OPENCL is the path of the real loader. MOCK_OPENCL is "board" (OpenCL 1.0 without a
// compiler), "single" (no double precision), "update" (another driver), "busy" (unavailable) or
// "none" (no platform). Only functions of OpenCL 1.0 are exported.

#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "core/environment.hpp"

namespace {

using Word = std::intptr_t;

// From the OpenCL specification.
constexpr Word kAvailable = 0x1027;
constexpr Word kCompilerAvailable = 0x1028;
constexpr Word kDriverVersion = 0x102D;
constexpr Word kDeviceVersion = 0x102F;
constexpr Word kExtensions = 0x1030;
constexpr int kNoPlatform = -1001;

bool mocks(const char* kind) { return numkiln::environment("MOCK_OPENCL") == kind; }

template <class... Arguments>
Word forward(const char* name, Arguments... arguments) {
  static void* const kLoader =
      dlopen(numkiln::environment("REAL_OPENCL").value_or("").c_str(), RTLD_NOW | RTLD_DEEPBIND);
  return reinterpret_cast<Word (*)(Arguments...)>(dlsym(kLoader, name))(arguments...);
}

int answer(const std::string& bytes, void* value, std::size_t* size) {
  if (value != nullptr) std::memcpy(value, bytes.data(), bytes.size());
  if (size != nullptr) *size = bytes.size();
  return 0;
}

}  // namespace

// Every argument in OpenCL is an integer or a pointer, and no function has more than nine.
#define FORWARD(name)                                                                            \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) { \
    return forward(#name, a, b, c, d, e, f, g, h, i);                                            \
  }

// NOLINTBEGIN(readability-identifier-naming)
FORWARD(clGetPlatformInfo)
FORWARD(clGetDeviceIDs)
FORWARD(clCreateContext)
FORWARD(clReleaseContext)
FORWARD(clCreateCommandQueue)
FORWARD(clFlush)
FORWARD(clFinish)
FORWARD(clCreateBuffer)
FORWARD(clReleaseMemObject)
FORWARD(clEnqueueReadBuffer)
FORWARD(clEnqueueWriteBuffer)
FORWARD(clEnqueueCopyBuffer)
FORWARD(clCreateProgramWithSource)
FORWARD(clCreateProgramWithBinary)
FORWARD(clBuildProgram)
FORWARD(clGetProgramInfo)
FORWARD(clGetProgramBuildInfo)
FORWARD(clReleaseProgram)
FORWARD(clCreateKernelsInProgram)
FORWARD(clGetKernelInfo)
FORWARD(clGetKernelWorkGroupInfo)
FORWARD(clSetKernelArg)
FORWARD(clEnqueueNDRangeKernel)
FORWARD(clReleaseKernel)

extern "C" Word clGetPlatformIDs(Word capacity, void* platforms, void* count) {
  return mocks("none") ? kNoPlatform : forward("clGetPlatformIDs", capacity, platforms, count);
}

extern "C" Word clGetDeviceInfo(void* device, unsigned name, std::size_t capacity, void* value,
                                std::size_t* size) {
  const std::string no(4, '\0');
  if (mocks("board") && name == kDeviceVersion) return answer("OpenCL 1.0 board", value, size);
  if (mocks("board") && name == kCompilerAvailable) return answer(no, value, size);
  if (mocks("busy") && name == kAvailable) return answer(no, value, size);
  if (mocks("single") && name == kExtensions) return answer(" ", value, size);
  if (mocks("update") && name == kDriverVersion) return answer("next", value, size);
  return forward("clGetDeviceInfo", device, name, capacity, value, size);
}
// NOLINTEND(readability-identifier-naming)
