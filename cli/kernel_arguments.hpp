#pragma once

#include <span>
#include <string>
#include <vector>

#include "numkiln/program.hpp"

namespace numkiln::cli {

struct KernelOutput {
  Array array;
  /// Empty if it goes to no file.
  std::string path;
};

struct KernelArguments {
  std::vector<KernelArgument> arguments;
  std::vector<KernelOutput> outputs;
};

/// Reads the files that the words name. `expected` has the values of the first outputs.
KernelArguments read_kernel_arguments(std::span<const std::string> words,
                                      std::span<const Array> expected);

}  // namespace numkiln::cli
