#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "numkiln/array.hpp"
#include "numkiln/error.hpp"

namespace numkiln::opencl {

/// A parameter of a kernel, as it was declared.
struct Parameter {
  /// The letters are stored in saved programs.
  enum class Kind : char { kValue = 'v', kArray = 'a', kConstArray = 'c', kLocal = 'l' };

  Kind kind;
  /// Such as "float4*", without qualifiers.
  std::string type;
  std::string name;
  /// The size of a type that is not built in, if it is known.
  std::int64_t struct_bytes = 0;
};

struct KernelInfo {
  std::string name;
  int parameter_count = 0;
  /// Empty if the driver does not tell, as many do not for a binary.
  std::vector<Parameter> parameters;
  std::int64_t max_work_group = 0;
  /// What the kernel declares, before any parameter adds to it.
  std::int64_t local_memory_bytes = 0;
  /// Three extents if the kernel has `reqd_work_group_size`, else none.
  Shape required_work_group;
};

/// The compiler or the driver refused a program. The message holds the log.
class BuildError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// The driver refused an argument of a kernel.
class RefusedArgument : public ArgumentError {
 public:
  RefusedArgument(const std::string& message, std::size_t refused)
      : ArgumentError(message), position(refused) {}

  std::size_t position;
};

/// An OpenCL program, built for one device. Safe from several threads.
class Module {
 public:
  struct LocalBytes {
    std::int64_t count;
  };
  /// An array stands for the start of its buffer, and a string for the bytes of a value.
  using Argument = std::variant<Array, std::string, LocalBytes>;

  static Module from_source(Device device, std::string_view source, const std::string& options);
  /// Some drivers crash on a damaged binary, so check it first.
  static Module from_binary(Device device, std::string_view binary, const std::string& options);

  [[nodiscard]] const std::vector<KernelInfo>& kernels() const { return kernels_; }
  /// The compiler's warnings.
  [[nodiscard]] const std::string& log() const { return log_; }
  [[nodiscard]] std::string binary() const;

  /// Queues one of `kernels()`. Without a `local` size, the driver chooses.
  void launch(std::size_t kernel, std::span<const Argument> arguments, const Shape& global,
              const Shape& local) const;

 private:
  struct Handles;

  Module(Device device, std::shared_ptr<Handles> handles, const std::string& options);

  Device device_;
  std::shared_ptr<Handles> handles_;
  std::vector<KernelInfo> kernels_;
  std::string log_;
};

}  // namespace numkiln::opencl
