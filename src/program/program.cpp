#include "numkiln/program.hpp"

#include <algorithm>
#include <random>

#include "core/text.hpp"
#include "core/whole_file.hpp"
#include "program/launch.hpp"
#include "program/saved_program.hpp"
#include "program/types.hpp"
#include "runtime/context.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln {
namespace {

void check_options(const ProgramOptions& options) {
  if (options.device.kind() != DeviceKind::kOpenCl) {
    throw DeviceError(concat("Program: the device must be one of OpenCL, but is ", options.device));
  }
  if (options.options.find('\0') != std::string::npos)
    throw ArgumentError("Program: the options must hold no null character");
  runtime::open_context(options.device, nullptr);
}

/// The source as the compiler is to see it.
std::string prepared(std::string_view source, const ProgramOptions& options) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  if (source.empty()) throw ArgumentError("Program: the source is empty");
  if (source.find('\0') != std::string_view::npos) {
    throw ArgumentError(
        "Program: the source must be UTF-8 text, but holds null bytes, as UTF-16 or a binary does");
  }
  if (source.ends_with(".cl") && source.find('\n') == std::string_view::npos) {
    throw ArgumentError(concat("Program: the source must be OpenCL C, but is the name '", source,
                               "'; pass a Path, or in C++ call from_source_file"));
  }
  // A driver's own cache may not notice that an included file has changed.
  if (source.find("include") == std::string_view::npos &&
      options.options.find("-include") == std::string::npos)
    return std::string(source);
  std::random_device random;
  return concat(source, "\n\n// ", random(), random(), "\n");
}

void restore_parameters(const program::SavedProgram& saved,
                        std::vector<opencl::KernelInfo>& kernels) {
  for (opencl::KernelInfo& kernel : kernels) {
    const auto known = saved.parameters.find(kernel.name);
    if (known != saved.parameters.end() && std::ssize(known->second) == kernel.parameter_count) {
      kernel.parameters = known->second;
    }
  }
}

}  // namespace

struct Program::State {
  State(Device place, opencl::Module built)
      : device(place), module(std::move(built)), kernels(module.kernels()) {}

  /// Its ArgumentErrors have a bare complaint.
  static Program from_binary(std::string_view bytes, const ProgramOptions& options) {
    const std::optional<program::SavedProgram> saved = program::decode(bytes);
    const std::string& platform = opencl::properties_of(options.device).platform.name;
    if (saved && saved->platform != platform) {
      throw ArgumentError(concat("the binary was built for ", saved->device, " by '",
                                 saved->platform, "', but ", options.device, " belongs to '",
                                 platform, "'"));
    }
    auto state = std::make_shared<State>(
        options.device, opencl::Module::from_binary(options.device, saved ? saved->binary : bytes,
                                                    options.options));
    if (saved) restore_parameters(*saved, state->kernels);
    return Program(std::move(state));
  }

  Device device;
  opencl::Module module;
  std::vector<opencl::KernelInfo> kernels;
};

Program Program::from_source(std::string_view source, const ProgramOptions& options) {
  check_options(options);
  const bool can_describe = opencl::properties_of(options.device).standard >= 12;
  const std::string text = prepared(source, options);
  try {
    const std::string flags = concat(can_describe ? "-cl-kernel-arg-info " : "", options.options);
    auto state = std::make_shared<State>(options.device,
                                         opencl::Module::from_source(options.device, text, flags));
    program::resolve_types(state->kernels, options.device, text, flags);
    return Program(std::move(state));
  } catch (const ArgumentError& error) {
    throw ArgumentError(concat("Program: ", error.what()));
  }
}

Program Program::from_source_file(const std::filesystem::path& path,
                                  const ProgramOptions& options) {
  const std::string source = read_whole_file(path);
  const std::string folder = absolute(path).parent_path().string();
  // Drivers disagree on quoting, and a blank would make the rest of the name an option.
  if (folder.find_first_of(" \t\n\r\v\f\"'\\") != std::string::npos)
    return from_source(source, options);
  return from_source(source, {concat(options.options, " -I ", folder), options.device});
}

Program Program::from_binary(std::string_view bytes, const ProgramOptions& options) {
  check_options(options);
  try {
    return State::from_binary(bytes, options);
  } catch (const ArgumentError& error) {
    throw ArgumentError(concat("Program: ", error.what()));
  }
}

Program Program::load(const std::filesystem::path& path, const ProgramOptions& options) {
  check_options(options);
  try {
    return State::from_binary(read_whole_file(path), options);
  } catch (const ArgumentError& error) {
    throw FileError(concat("cannot load ", path.string(), ": ", error.what()));
  }
}

Device Program::device() const { return state_->device; }

std::vector<std::string> Program::kernels() const {
  std::vector<std::string> names;
  names.reserve(state_->kernels.size());
  for (const opencl::KernelInfo& kernel : state_->kernels) names.push_back(kernel.name);
  std::ranges::sort(names);
  return names;
}

std::string Program::log() const { return state_->module.log(); }

std::string Program::binary() const {
  std::string bytes = state_->module.binary();
  if (bytes.empty())
    throw DeviceError(concat("Program: the driver of ", device(), " gives no binary"));
  return bytes;
}

void Program::save(const std::filesystem::path& path) const {
  const opencl::Properties& maker = opencl::properties_of(device());
  program::SavedProgram saved{maker.platform.name, maker.name, maker.driver_version, {}, binary()};
  for (const opencl::KernelInfo& kernel : state_->kernels)
    saved.parameters[kernel.name] = kernel.parameters;
  write_whole_file(path, program::encode(saved));
}

void Program::run(std::string_view kernel, const std::vector<KernelArgument>& arguments,
                  const LaunchOptions& options) const {
  const auto found = std::ranges::find(state_->kernels, kernel, &opencl::KernelInfo::name);
  if (found == state_->kernels.end()) {
    std::string known;
    for (const std::string& name : kernels()) known += concat(known.empty() ? "" : ", ", name);
    throw ArgumentError(concat("run: there is no kernel '", kernel, "'; the program has ",
                               known.empty() ? "none" : known));
  }
  const auto index = static_cast<std::size_t>(found - state_->kernels.begin());
  program::launch({state_->module, index, *found, device()}, arguments, options);
}

}  // namespace numkiln
