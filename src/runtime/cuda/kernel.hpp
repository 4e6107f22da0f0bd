#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace numkiln::cuda {

/// Becomes `constexpr int name = value;` in namespace `constants`, ahead of the kernel's file.
/// Only integers specialise a kernel, so no text from outside can reach the compiler.
struct Constant {
  std::string_view name;
  int value;
};

/// One specialisation of an embedded kernel.
struct KernelSpec {
  std::string_view file;
  /// An `extern "C" __global__` function of one parameter.
  std::string_view entry;
  /// The type of that parameter, and its size on the host.
  std::string_view argument_type;
  std::size_t argument_size;
  std::vector<Constant> constants;
};

/// A kernel that takes `Arguments`, a struct in a header that host and device share. The compiler
/// checks on the host that a launch passes this type, and on the device that the kernel takes it.
template <class Arguments>
struct Kernel {
  Kernel(std::string_view file, std::string_view entry, std::vector<Constant> constants)
      : spec{file, entry, Arguments::kTypeName, sizeof(Arguments), std::move(constants)} {}

  KernelSpec spec;
};

struct Grid {
  std::int64_t blocks = 1;
  int threads = 1;
  /// Dynamic shared memory.
  int shared_bytes = 0;
};

/// The translation unit that is compiled for `spec`.
std::string source_of(const KernelSpec& spec);

}  // namespace numkiln::cuda
