#pragma once

// A user's own OpenCL kernels, and a check of what they give.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "numkiln/export.hpp"
#include "numkiln/operand.hpp"

namespace numkiln {

/// An array that a kernel writes, and may read first.
struct Output {
  Array array;
};
inline Output output(Array array) { return {std::move(array)}; }

/// Memory for a `__local` pointer.
struct LocalMemory {
  std::int64_t bytes;
};
inline LocalMemory local_memory(std::int64_t bytes) { return {bytes}; }

/// An array reaches a kernel in row-major order. A number takes the type of its parameter. Where
/// that is not known, pass an array without axes, whose type is then used.
using KernelArgument = std::variant<Array, Number, Output, LocalMemory>;

struct ProgramOptions {
  /// For the OpenCL compiler, such as "-D N=4".
  std::string options{};
  Device device = Device::opencl();
};

struct LaunchOptions {
  /// One to three extents. By default, the number of elements that every array has.
  Shape global_size{};
  /// It must divide the global size. By default, the kernel or the driver chooses.
  Shape local_size{};
  /// The `cudaStream_t` on which arguments on a CUDA GPU are read and written.
  void* stream = nullptr;
};

/// An OpenCL program, built for one device. A failed build is an ArgumentError that holds the
/// compiler's log. Copies share the program, and may be used from several threads.
class NUMKILN_API Program {
 public:
  static Program from_source(std::string_view source, const ProgramOptions& options = {});
  /// The same from a file, whose folder is searched for included files.
  static Program from_source_file(const std::filesystem::path& path,
                                  const ProgramOptions& options = {});
  /// From what `save` wrote, or from a binary of the device's own tools.
  static Program from_binary(std::string_view bytes, const ProgramOptions& options = {});
  /// The same from a file.
  static Program load(const std::filesystem::path& path, const ProgramOptions& options = {});

  [[nodiscard]] Device device() const;
  /// The names of the kernels, sorted.
  [[nodiscard]] std::vector<std::string> kernels() const;
  /// The compiler's warnings.
  [[nodiscard]] std::string log() const;
  /// The driver's binary alone, for other OpenCL software.
  [[nodiscard]] std::string binary() const;
  /// Writes the binary with a checksum and the kernels' parameters, whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// Runs a kernel. Arrays on other devices are copied over, and outputs copied back.
  void run(std::string_view kernel, const std::vector<KernelArgument>& arguments,
           const LaunchOptions& options = {}) const;

 private:
  struct State;

  explicit Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// An element passes if |actual - expected| <= atol + rtol |expected|. A NaN never does.
struct CompareOptions {
  double atol = 0;
  double rtol = 0;
  /// The `cudaStream_t` on which arrays on a CUDA GPU are read.
  void* stream = nullptr;
};

struct Comparison {
  std::int64_t mismatches = 0;
  /// The row-major position of the first, or -1.
  std::int64_t first = -1;
  /// The largest |actual - expected|; NaN if there is a NaN.
  double largest_error = 0;

  [[nodiscard]] bool passed() const { return mismatches == 0; }
};

/// Compares every element of two arrays of one shape, of any types and on any devices.
NUMKILN_API Comparison compare(const Array& actual, const Array& expected,
                               const CompareOptions& options = {});

}  // namespace numkiln
