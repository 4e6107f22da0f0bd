#include "runtime/results.hpp"

#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"

namespace numkiln::runtime {
namespace {

void check_destination(const Job& job, const Output& output, Device home, std::string_view name,
                       const Array& array) {
  const auto message = [&](const auto&... rule) { return concat(job.name, ": ", name, rule...); };
  if (array.dtype() != output.dtype) {
    throw DTypeError(message(" must hold ", output.dtype, ", but holds ", array.dtype()));
  }
  if (array.shape() != output.shape) {
    throw ArgumentError(message(" must have shape ", output.shape, ", but has ", array.shape()));
  }
  if (array.device() != home) {
    throw DeviceError(
        message(" must be on ", home, " with the inputs, but is on ", array.device()));
  }
  if (array.is_read_only()) throw ArgumentError(message(" must be writable, but is read-only"));
  if (may_overlap_itself(array)) {
    throw ArgumentError(message(" must not overlap itself, but has shape ", array.shape(),
                                " and strides ", array.strides()));
  }
  for (const Input& input : job.inputs) {
    if (!may_share_memory(array, input.array)) continue;
    if (job.works_in_place && is_same_view(array, input.array)) continue;
    throw ArgumentError(message(job.works_in_place ? " must be an input itself, or" : " must",
                                " lie apart from the inputs, but may share memory with ",
                                input.name));
  }
}

}  // namespace

Array prepare_result(const Job& job, const Output& output, const Execution& execution,
                     Context& home) {
  if (!checked_bytes(output.dtype, output.shape)) {
    throw OutOfMemoryError(
        concat(job.name, ": a result of shape ", output.shape, " is larger than any memory"));
  }
  if (!output.destination && !execution.allocate) return home.allocate(output.dtype, output.shape);
  Array given = output.destination ? *output.destination
                                   : execution.allocate(output.dtype, output.shape, home.device());
  check_destination(job, output, home.device(),
                    output.destination ? "out" : "what allocate returns", given);
  home.adopt(given);
  return given;
}

}  // namespace numkiln::runtime
