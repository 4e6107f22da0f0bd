#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace numkiln::runtime {

/// A kernel that the library wrote at run time, in the C that CUDA and OpenCL share. What differs
/// between them has its names from device/dialect.cuh and device/dialect.cl.
///
/// Its parameters are the start of each array's buffer, and then one struct of 64-bit words. Its
/// threads never cooperate, so a device may group them as it likes.
struct GeneratedKernel {
  static constexpr std::string_view kEntry = "generated";
  /// In each block.
  static constexpr int kThreads = 256;
  /// Together these fit the 1,024 bytes of parameters that every OpenCL 1.2 device takes.
  static constexpr std::size_t kMaxArrays = 72;
  static constexpr std::size_t kMaxWords = 56;

  /// The one object with this text. It stays, so its address identifies the kernel.
  static const GeneratedKernel& intern(const std::string& text, bool needs_double);

  /// The whole source, after the embedded file `dialect`.
  [[nodiscard]] std::string in_dialect(std::string_view dialect) const;

  std::string text;
  bool needs_double;
};

}  // namespace numkiln::runtime
