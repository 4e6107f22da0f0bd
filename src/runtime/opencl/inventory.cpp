#include "runtime/opencl/inventory.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/opencl/api.hpp"

namespace numkiln::opencl {
namespace {

constexpr std::array<std::string_view, 4> kTypesInOrder{"gpu", "accelerator", "other", "cpu"};

std::string type_name(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
  if ((type & CL_DEVICE_TYPE_ACCELERATOR) != 0) return "accelerator";
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "other";
}

/// A version starts with "OpenCL 1.2 ". One that does not counts as the oldest.
int standard_of(std::string_view version) {
  if (version.size() < 10) return 10;
  return parse_integer<int>(concat(version[7], version[9])).value_or(10);
}

Platform describe_platform(cl_platform_id platform) {
  const auto text = [&](cl_platform_info name) {
    return query_text(api().platform_info, platform, name);
  };
  return {text(CL_PLATFORM_NAME), text(CL_PLATFORM_VENDOR), text(CL_PLATFORM_VERSION),
          text(CL_PLATFORM_PROFILE)};
}

Properties describe_device(const Platform& platform, cl_device_id device) {
  const auto text = [&](cl_device_info name) {
    return query_text(api().device_info, device, name);
  };
  const auto small = [&](cl_device_info name) {
    return static_cast<int>(query<cl_uint>(api().device_info, device, name));
  };
  const auto large = [&](cl_device_info name) {
    return static_cast<std::int64_t>(query<cl_ulong>(api().device_info, device, name));
  };
  const auto extents =
      query_list<std::size_t>(api().device_info, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const std::string version = text(CL_DEVICE_VERSION);
  return {.platform = platform,
          .name = text(CL_DEVICE_NAME),
          .vendor = text(CL_DEVICE_VENDOR),
          .type = type_name(large(CL_DEVICE_TYPE)),
          .version = version,
          .driver_version = text(CL_DRIVER_VERSION),
          .profile = text(CL_DEVICE_PROFILE),
          .standard = standard_of(version),
          .available = small(CL_DEVICE_AVAILABLE) != 0,
          .has_compiler = small(CL_DEVICE_COMPILER_AVAILABLE) != 0,
          .has_double = text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
          .rounds_division =
              (large(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .compute_units = small(CL_DEVICE_MAX_COMPUTE_UNITS),
          .address_bits = small(CL_DEVICE_ADDRESS_BITS),
          .max_work_items = {extents.begin(), extents.end()},
          .max_work_group = large(CL_DEVICE_MAX_WORK_GROUP_SIZE),
          .memory_bytes = large(CL_DEVICE_GLOBAL_MEM_SIZE),
          .max_buffer_bytes = large(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .local_memory_bytes = large(CL_DEVICE_LOCAL_MEM_SIZE)};
}

/// To OpenCL, having none is an error.
template <class Id, class Function, class... Subject>
std::vector<Id> list_ids(Function function, Subject... subject) {
  cl_uint count = 0;
  if (function(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check(function(subject..., count, ids.data(), nullptr), "list the devices");
  return ids;
}

struct Found {
  Inventory inventory;
  std::vector<cl_device_id> ids;

  void add(Properties device, cl_device_id id) {
    const auto rank = [](const Properties& of) {
      return std::ranges::find(kTypesInOrder, of.type);
    };
    const auto place = std::ranges::upper_bound(inventory.devices, rank(device), {}, rank);
    ids.insert(ids.begin() + (place - inventory.devices.begin()), id);
    inventory.devices.insert(place, std::move(device));
  }

  /// One broken driver must not hide the others.
  void add_platform(cl_platform_id id) try {
    const Platform platform = describe_platform(id);
    inventory.why_none = concat("the OpenCL platform '", platform.name, "' has no device");
    for (cl_device_id device : list_ids<cl_device_id>(api().device_ids, id, CL_DEVICE_TYPE_ALL)) {
      add(describe_device(platform, device), device);
    }
  } catch (const Error& error) {
    inventory.why_none = error.what();
  }
};

/// Some loaders cut this variable up where it lies, and child processes would then lose drivers.
std::vector<cl_platform_id> list_platforms() {
  constexpr const char* kDriverList = "OCL_ICD_FILENAMES";
  // NOLINTBEGIN(concurrency-mt-unsafe)
  char* const list = std::getenv(kDriverList);
  const std::string whole = list != nullptr ? list : "";
  std::vector<cl_platform_id> platforms = list_ids<cl_platform_id>(api().platform_ids);
  if (list != nullptr && list == std::getenv(kDriverList) && whole != list)
    whole.copy(list, whole.size());
  // NOLINTEND(concurrency-mt-unsafe)
  return platforms;
}

Found look() {
  Found found;
  found.inventory.why_none =
      "no OpenCL driver is installed; install that of the device's maker, or PoCL for the CPU (on "
      "Debian and Ubuntu, pocl-opencl-icd)";
  try {
    for (cl_platform_id platform : list_platforms()) found.add_platform(platform);
  } catch (const Error& error) {
    found.inventory.why_none = error.what();
  }
  if (!found.ids.empty()) found.inventory.why_none.clear();
  return found;
}

const Found& found() {
  static const Found& kFound = *new Found(look());  // outlives every thread
  return kFound;
}

}  // namespace

const Inventory& inventory() { return found().inventory; }

const Properties& properties_of(Device device) {
  return inventory().devices.at(static_cast<std::size_t>(device.index()));
}

cl_device_id device_id(int index) { return found().ids.at(static_cast<std::size_t>(index)); }

}  // namespace numkiln::opencl
