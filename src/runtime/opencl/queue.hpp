#pragma once

#include <cstdint>
#include <mutex>

#include "numkiln/array.hpp"
#include "runtime/block_pool.hpp"
#include "runtime/opencl/api.hpp"

namespace numkiln::opencl {

/// The one context, in-order queue and pool of memory of a device. They stay until the process
/// ends. With one queue, a buffer can be reused as soon as it is dropped.
class Queue {
 public:
  /// Throws DeviceError if the device cannot be used.
  static Queue& of(Device device);

  explicit Queue(Device device);

  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue commands() const { return commands_; }

  /// To be held around commands: a kernel's arguments are shared state, and OpenCL 1.0 does not
  /// promise that anything else is safe from several threads either.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  Array allocate(DType dtype, const Shape& shape);
  /// These two return when they are done.
  void read(cl_mem buffer, std::int64_t offset, std::int64_t bytes, void* to);
  void write(cl_mem buffer, std::int64_t offset, std::int64_t bytes, const void* from);
  void wait();

 private:
  void* create_buffer(std::int64_t bytes);

  Device device_;
  Owned<cl_context, &Api::release_context> context_;
  cl_command_queue commands_ = nullptr;
  std::mutex mutex_;
  runtime::BlockPool pool_;
};

/// The buffer of an array on an OpenCL device.
cl_mem buffer_of(const Array& array);

}  // namespace numkiln::opencl
