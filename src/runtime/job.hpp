#pragma once

// How an operation describes its work to placement.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "numkiln/array.hpp"

namespace numkiln::cpu {
class Context;
}
namespace numkiln::cuda {
class Context;
}

namespace numkiln::opencl {
class Context;
}

namespace numkiln::runtime {

/// No part has more items, so a kernel may count them in 32 bits.
inline constexpr std::int64_t kMaxItemsPerPart = std::int64_t{1} << 30;

struct Input {
  std::string_view name;
  /// Already broadcast: its leading axes are the job's `items`.
  Array array;
  /// The type in which the back end wants it.
  DType dtype;
};

struct Output {
  DType dtype;
  /// Starts with the job's `items`.
  Shape shape;
  /// The caller's `out=`.
  std::optional<Array> destination{};
};

/// Some of the items, on the back end's device, aligned and in the types that the job asked for.
struct Part {
  /// The leading axes of every input and output. It has at least one item.
  Shape items;
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  /// int64, zero at the start. Empty unless the job has a Summary.
  Array summary;
};

/// A few numbers from each part that the host must read, which makes the call wait.
struct Summary {
  std::int64_t size = 0;
  /// Called for each part in order, with the row-major position of its first item.
  std::function<void(std::span<const std::int64_t> values, std::int64_t first_item)> merge{};
};

/// A back end that an operation lacks stays empty.
struct Backends {
  std::function<void(cpu::Context&, const Part&)> cpu{};
  std::function<void(cuda::Context&, const Part&)> cuda{};
  std::function<void(opencl::Context&, const Part&)> opencl{};
};

/// Work on independent items, such as the systems of a batch.
struct Job {
  /// The public function, for messages.
  std::string_view name;
  /// The axes that split.
  Shape items;
  /// Without any, the results go to the CPU.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  double flops_per_item = 0;
  Backends backends{};
  Summary summary{};
  /// Whether an item's inputs are read before its outputs are written, so that `out=` may be one.
  bool works_in_place = false;
};

}  // namespace numkiln::runtime
