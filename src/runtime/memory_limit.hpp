#pragma once

// How much of an accelerator's memory the library may take.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "numkiln/device.hpp"

namespace numkiln::runtime {

/// For each accelerator, from NUMKILN_DEVICE_MEMORY. Without that, it is beyond any memory.
std::int64_t memory_limit();

/// Takes the place of the variable, and 0 goes back to that. With `binds_cpu`, work on the CPU is
/// cut up as well, which lets tests do so without a GPU.
void set_memory_limit(std::int64_t bytes, bool binds_cpu = false);

/// Reads a size such as "4096", "512M" or "1.5 GiB". Every unit is a power of 1024.
std::optional<std::int64_t> parse_bytes(std::string_view text);

/// What one call may plan to hold on a device. It does not depend on what is free just then, so the
/// same call is always cut up alike.
std::int64_t budget_of(Device device);

/// False for the CPU, which works on host arrays where they lie.
bool has_budget(Device device);

/// `wanted`, or as much as the limit allows for one piece of scratch.
std::int64_t scratch_bytes(std::int64_t wanted);

/// The message for an allocation that failed.
std::string out_of_memory_on(Device device, std::int64_t bytes);

}  // namespace numkiln::runtime
