#pragma once

// The OpenCL devices. Like context.hpp and module.hpp, this header names no OpenCL type.

#include <cstdint>
#include <string>
#include <vector>

#include "numkiln/device.hpp"

namespace numkiln::opencl {

struct Platform {
  std::string name;
  std::string vendor;
  std::string version;
  std::string profile;
};

struct Properties {
  Platform platform;
  std::string name;
  std::string vendor;
  /// "gpu", "accelerator", "cpu" or "other".
  std::string type;
  std::string version;
  std::string driver_version;
  std::string profile;
  /// 12 for OpenCL 1.2.
  int standard = 0;
  bool available = false;
  bool has_compiler = false;
  bool has_double = false;
  /// Whether float32 division and square root can be rounded correctly.
  bool rounds_division = false;
  int compute_units = 0;
  int address_bits = 0;
  /// The largest extent of a work group along each dimension.
  std::vector<std::int64_t> max_work_items;
  std::int64_t max_work_group = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t max_buffer_bytes = 0;
  std::int64_t local_memory_bytes = 0;

  [[nodiscard]] bool runs_generated_kernels() const {
    return available && standard >= 12 && has_compiler;
  }
};

struct Inventory {
  /// GPUs first and CPUs last, so that "opencl" names the likely choice.
  std::vector<Properties> devices;
  /// What to do about it, if there is no device.
  std::string why_none;
};

/// Looks once, on the first call.
const Inventory& inventory();

/// The device must be in the inventory.
const Properties& properties_of(Device device);

}  // namespace numkiln::opencl
