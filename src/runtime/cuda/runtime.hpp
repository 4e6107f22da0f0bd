#pragma once

// The way into CUDA. Headers in this folder that name no CUDA type, like this one, also compile in
// a build without CUDA, where absent.cpp stands in for the rest.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "numkiln/array.hpp"
#include "runtime/context.hpp"

namespace numkiln::cuda {

struct Properties {
  std::string name;
  /// 90 for sm_90.
  int capability = 0;
  int multiprocessors = 0;
  /// The most that one block can ask for.
  int shared_bytes_per_block = 0;
  std::int64_t memory_bytes = 0;
};

struct Inventory {
  std::vector<Properties> gpus;
  /// What to do about it, if there is no GPU.
  std::string why_none;
};

/// Looks once, on the first call.
const Inventory& inventory();

/// `index` must be that of a GPU in the inventory.
std::unique_ptr<runtime::Context> open_context(int index, void* stream);
std::unique_ptr<runtime::Context> open_side_context(int index);

/// Prepares an array, last used on the default stream, for another library: `consumer` waits for
/// that work, and the memory is not reused until the whole device is idle.
void hand_over(const Array& array, void* consumer);

/// Adds a folder of Python packages in which NVIDIA's wheels may lie.
void add_package_directory(const std::filesystem::path& directory);

}  // namespace numkiln::cuda
