#include "program/types.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/text.hpp"
#include "numkiln/execution.hpp"
#include "runtime/context.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln::program {
namespace {

using opencl::Parameter;

constexpr std::pair<std::string_view, DType> kNumbers[] = {
    {"char", DType::kInt8},     {"short", DType::kInt16},   {"int", DType::kInt32},
    {"long", DType::kInt64},    {"uchar", DType::kUInt8},   {"ushort", DType::kUInt16},
    {"uint", DType::kUInt32},   {"ulong", DType::kUInt64},  {"half", DType::kFloat16},
    {"float", DType::kFloat32}, {"double", DType::kFloat64}};
constexpr unsigned kLanes[] = {1, 2, 3, 4, 8, 16};
constexpr std::string_view kProbe = "numkiln_describe_types";

std::string spelled(std::string_view number, unsigned lanes) {
  return lanes == 1 ? std::string(number) : concat(number, lanes);
}

std::string without_pointer(const Parameter& parameter) {
  return parameter.type.substr(0, parameter.type.find('*'));
}

bool needs_resolving(const Parameter& parameter) {
  return !builtin_type(parameter) && !is_image_or_sampler(parameter) &&
         parameter.kind != Parameter::Kind::kLocal && without_pointer(parameter) != "void";
}

/// Those that every compiler for the device can name.
std::vector<std::string> builtin_names(Device device) {
  std::vector<std::string> names;
  for (const auto& [number, dtype] : kNumbers) {
    if (dtype == DType::kFloat16 ||
        (dtype == DType::kFloat64 && !opencl::properties_of(device).has_double))
      continue;
    for (const unsigned lanes : kLanes) names.push_back(spelled(number, lanes));
  }
  return names;
}

/// For each parameter it writes the size, and the number from 1 of the builtin that it is.
std::string probe_source(const std::vector<Parameter*>& unknown,
                         const std::vector<std::string>& builtins) {
  std::string source = concat("\n\n__kernel void ", kProbe, "(__global int* numkiln_facts) {\n");
  for (const Parameter* const parameter : unknown) {
    const std::string type = without_pointer(*parameter);
    source += concat("*numkiln_facts++ = sizeof(", type, ");\n*numkiln_facts++ = 0");
    for (std::size_t at = 0; at < builtins.size(); ++at) {
      source +=
          concat(" + ", at + 1, " * __builtin_types_compatible_p(", type, ", ", builtins[at], ")");
    }
    source += ";\n";
  }
  return source + "}\n";
}

}  // namespace

std::optional<BuiltinType> builtin_type(const Parameter& parameter) {
  std::string name = without_pointer(parameter);
  std::erase(name, ' ');
  if (name.starts_with("unsigned")) name.replace(0, std::string_view("unsigned").size(), "u");
  for (const auto& [number, dtype] : kNumbers) {
    for (const unsigned lanes : kLanes) {
      if (name.starts_with(number) && name == spelled(number, lanes))
        return BuiltinType{dtype, lanes};
    }
  }
  return std::nullopt;
}

bool is_image_or_sampler(const Parameter& parameter) {
  // An image lies in global memory, but is no pointer.
  const bool is_image =
      parameter.kind != Parameter::Kind::kValue && parameter.type.find('*') == std::string::npos;
  return is_image || parameter.type == "sampler_t";
}

std::int64_t bytes_of(const Parameter& parameter) {
  const auto type = builtin_type(parameter);
  // A vector of three is as large as one of four.
  return type ? std::bit_ceil(type->lanes) * size_of(type->dtype) : parameter.struct_bytes;
}

void resolve_types(std::vector<opencl::KernelInfo>& kernels, Device device, std::string_view source,
                   const std::string& options) try {
  std::vector<Parameter*> unknown;
  for (opencl::KernelInfo& kernel : kernels) {
    for (Parameter& parameter : kernel.parameters) {
      if (needs_resolving(parameter)) unknown.push_back(&parameter);
    }
  }
  if (unknown.empty()) return;
  const std::vector<std::string> builtins = builtin_names(device);
  const auto module =
      opencl::Module::from_source(device, concat(source, probe_source(unknown, builtins)), options);
  const auto probe = std::ranges::find(module.kernels(), kProbe, &opencl::KernelInfo::name);
  const Array facts =
      runtime::open_context(device, nullptr)->allocate(DType::kInt32, {std::ssize(unknown), 2});
  module.launch(probe - module.kernels().begin(), std::vector<opencl::Module::Argument>{facts}, {1},
                {1});

  const Array on_host = asarray(facts, Device::cpu());
  const auto* fact = on_host.data<std::int32_t>();
  for (Parameter* const parameter : unknown) {
    const int bytes = *fact++;
    if (const int builtin = *fact++; builtin > 0 && builtin <= std::ssize(builtins)) {
      parameter->type =
          builtins[builtin - 1] + (parameter->kind == Parameter::Kind::kValue ? "" : "*");
    } else {
      parameter->struct_bytes = bytes;
    }
  }
} catch (const opencl::BuildError&) {  // NOLINT(bugprone-empty-catch): fewer checks are possible
}

}  // namespace numkiln::program
