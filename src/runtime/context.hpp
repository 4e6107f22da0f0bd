#pragma once

#include <memory>

#include "numkiln/array.hpp"

namespace numkiln::runtime {

/// One queue of work on one device, used by one thread for one call. Each back end extends it with
/// its way of running code: cpu::Context, cuda::Context and opencl::Context.
class Context {
 public:
  explicit Context(Device device) : device_(device) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  [[nodiscard]] Device device() const { return device_; }

  /// For a public call whose work is to join this queue.
  [[nodiscard]] virtual void* stream() const { return nullptr; }

  /// Whether the work is being recorded in a CUDA graph, to run later. Nothing can wait for it.
  [[nodiscard]] virtual bool is_captured() const { return false; }

  /// A row-major array on the device. It may be dropped while queued work still uses it.
  virtual Array allocate(DType dtype, const Shape& shape) = 0;

  /// Declares that this queue will use an array that came from outside.
  virtual void adopt(const Array& array) = 0;

  /// Whether the array is aligned well enough for a kernel.
  [[nodiscard]] virtual bool can_address(const Array& array) const = 0;

  /// Copies between arrays of one shape on the device, with any strides and alignment. The type may
  /// change to a real or complex one that is no narrower in kind, or between integers and int32.
  virtual void copy(const Array& from, const Array& to) = 0;

  /// Fills a contiguous array with zero bytes.
  virtual void zero(const Array& array) = 0;

  /// The elements of a host array, on the device, as `dtype`.
  virtual Array send(const Array& host, DType dtype) = 0;

  /// The elements of an array on the device, on the host. They are there after `wait`.
  virtual Array fetch(const Array& resident) = 0;

  /// Whether a host array travels as it lies, which needs pinned memory and no gaps.
  [[nodiscard]] virtual bool reaches(const Array& /*host*/) const { return false; }

  /// As `fetch`, into an array of the same shape and type that the context reaches.
  virtual void fetch_into(const Array& resident, const Array& host) { copy(resident, host); }

  /// Returns when all queued work is done.
  virtual void wait() = 0;

 private:
  Device device_;
};

/// A context on the caller's stream. Throws DeviceError, with the reason, if the device is absent.
std::unique_ptr<Context> open_context(Device device, void* stream);

/// A context on a queue of the library's own, which on CUDA runs beside all others.
std::unique_ptr<Context> open_side_context(Device device);

}  // namespace numkiln::runtime
